import * as vscode from 'vscode';
import { formatProblem, isError } from '../../base/errors';
import { stampOf } from '../../base/files';
import { nameOf, readPlanFile, Timeline, type PlanFile } from '../../run';
import type { FollowedRun } from '../workspace/followed-run';
import { lineRange } from '../messages';
import type { Project } from '../workspace/project';
import { facts } from '../workspace/run-facts';
import { awaitsUser, planPicture, runPicture, type Picture } from './picture';
import type { Address } from './protocol';

/** A plan or a run, as the graph needs it. */
export interface Source {
  address: Address;
  /** Changes whenever the picture may have changed. */
  stamp(): string;
  picture(): Promise<Picture>;
  select(job: string): Thenable<unknown>;
  /** What to show in its place from now on. */
  successor?(): Source | undefined;
}

export function planSource(project: Project, plan: string): Source {
  const file = project.fileOf(plan);
  const name = nameOf(project.repo, file);
  let read: PlanFile | undefined;
  return {
    address: { root: project.repo.workTree, kind: 'plan', name },
    stamp: () => stampOf(file),
    async picture() {
      read = readPlanFile(project.repo, file, await project.trackedFiles());
      const error = read.problems.find(isError);
      return planPicture(name, read.manifest, error && formatProblem(error));
    },
    select: (id) =>
      vscode.window.showTextDocument(vscode.Uri.file(file), {
        selection: lineRange(read?.manifest.jobs.find((job) => job.id === id)?.line),
        viewColumn: vscode.ViewColumn.Beside,
        preserveFocus: true,
      }),
    successor() {
      const followed = project.runs.find((it) => it.live && it.state?.spec?.source?.file === name);
      return followed && runSource(project, followed);
    },
  };
}

export function runSource(project: Project, followed: FollowedRun): Source {
  const { run } = followed;
  const timeline = new Timeline(run);
  return {
    address: { root: project.repo.workTree, kind: 'run', name: run.id },
    stamp() {
      const { version, live } = followed;
      const second = (live || awaitsUser(facts.next(followed)?.situation)) && Math.floor(Date.now() / 1000);
      return String([version, second]);
    },
    async picture() {
      await timeline.catchUp();
      const [state, next] = [timeline.state ?? followed.state, facts.next(followed)];
      if (!state || !next) throw new Error(followed.fault);
      return runPicture(state, timeline, {
        now: Date.now(),
        live: followed.live,
        stall: facts.stall(followed),
        situation: next.situation,
        text: facts.text(followed),
        blockers: facts.blockers(followed),
      });
    },
    select: (id) => vscode.commands.executeCommand('shardyard.revealJob', run.id, id, run.repo.workTree),
  };
}
