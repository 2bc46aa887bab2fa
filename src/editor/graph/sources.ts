import * as vscode from 'vscode';
import { formatProblem, isError } from '../../base/errors';
import { stampOf } from '../../base/files';
import { clip, oneLine } from '../../base/text';
import { needsToOvertake } from '../../plan/early-starts';
import type { Job } from '../../plan/manifest';
import {
  describeJob,
  jobState,
  nameOf,
  readPlanFile,
  selectedJobs,
  Timeline,
  type PlanFile,
} from '../../run';
import type { FollowedRun } from '../workspace/followed-run';
import { lineRange } from '../messages';
import type { Project } from '../workspace/project';
import { facts } from '../workspace/run-facts';
import { eachInSlices } from '../slices';
import type { Address, ShownJob, Update } from './protocol';

const MAX_TEXT = 300;

export type Picture = Pick<Update, 'title' | 'phase' | 'fault'> & { jobs: ShownJob[] };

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

const shown = (text: string) => clip(oneLine(text), MAX_TEXT);

const outline = (job: Job & { parent?: string }) => ({
  id: job.id,
  title: shown(job.title),
  needs: job.depends_on,
  parent: job.parent,
});

const usedBy = (job: Job) => needsToOvertake(job).filter((id) => job.only_uses?.includes(id));

export function planSource(project: Project, plan: string): Source {
  const file = project.fileOf(plan);
  const name = nameOf(project.repo, file);
  let read: PlanFile | undefined;
  return {
    address: { root: project.repo.workTree, kind: 'plan', name },
    stamp: () => stampOf(file),
    async picture() {
      read = readPlanFile(project.repo, file, await project.trackedFiles());
      const { manifest, problems } = read;
      const error = problems.find(isError);
      return {
        title: shown(manifest.feature || name),
        phase: 'plan',
        fault: error && shown(formatProblem(error)),
        jobs: manifest.jobs.map((job) => ({
          ...outline(job),
          onlyUses: usedBy(job),
          status: job.done ? 'done' : 'pending',
          detail: job.done ? 'ticked in the plan' : '',
          open: !job.done,
          spans: [],
        })),
      };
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
      const second = live && Math.floor(Date.now() / 1000);
      return String([version, second]);
    },
    async picture() {
      const { live } = followed;
      await timeline.catchUp();
      const state = timeline.state ?? followed.state;
      if (!state) throw new Error(followed.fault);
      const now = live ? Date.now() : undefined;
      const selected = new Set(selectedJobs(state));
      const jobs: ShownJob[] = [];
      await eachInSlices(state.manifest.jobs, (job) => {
        const { status, attempts, awaited } = jobState(state, job.id);
        // The journal still says "running" after its runner was killed.
        const stopped = status === 'running' && !live;
        jobs.push({
          ...outline(job),
          needs: [...job.depends_on, ...awaited],
          onlyUses: state.spec?.startEarly ? usedBy(job) : [],
          startedEarly: attempts[0]?.early,
          status: stopped ? 'interrupted' : status,
          detail: stopped ? '' : shown(describeJob(state, job)),
          open: selected.has(job) && ['pending', 'running', 'blocked'].includes(status),
          spans: timeline.spansOf(job.id, now),
        });
      });
      return { title: run.id, phase: shown(facts.text(followed)), jobs };
    },
    select: (id) => vscode.commands.executeCommand('shardyard.revealJob', run.id, id, run.repo.workTree),
  };
}
