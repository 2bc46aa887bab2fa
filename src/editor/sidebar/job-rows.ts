import path from 'node:path';
import * as vscode from 'vscode';
import { count, oneLine } from '../../base/text';
import { changedFiles } from '../../git/objects';
import type { Job } from '../../plan/manifest';
import {
  describeJob,
  describeSpending,
  isAdded,
  jobState,
  reviewsOfJob,
  UNWATCHED,
  type JobState,
  type RunState,
  type Spending,
  type Standing,
  type Violation,
} from '../../run';
import { changeOf } from '../documents/changes';
import { revisionUri } from '../documents/revisions';
import type { JobSubject, RunSubject } from '../commands/subjects';
import { jobTraits } from './traits';
import { errorRows, icon, type Row } from './row';
import { jobLook, shortCost, shortId } from './looks';
import { attemptRow, gateRow, reviewerRows } from './attempt-rows';

const MAX_FILE_ROWS = 300;

export const reviewCommand = (subject: JobSubject): vscode.Command => ({
  title: 'Review',
  command: 'shardyard.reviewViolation',
  arguments: [{ subject }],
});

/** A fix's title goes into its prompt, so it has none of a reviewer's words. The subject of its commit names the fault. */
const titleOf = (job: Job) => (isAdded(job) && job.commit_message?.split('\n')[0]) || job.title;

export function jobRow(
  owner: RunSubject,
  state: RunState,
  job: Job,
  standing: Standing,
  spending: Spending | undefined,
  childJobs: (() => Iterable<Row>) | undefined,
): Row {
  const { live, clocks } = owner.followed;
  const progress = jobState(state, job.id);
  const subject = { ...owner, job: job.id, tree: progress.blockedTree };
  const left = standing.is === 'interrupted' || standing.is === 'unwatched' ? standing.is : undefined;
  const detail = left ? (left === 'unwatched' ? UNWATCHED : '') : describeJob(state, job);
  const status = [left ?? progress.status, detail].filter(Boolean).join(', ');
  const agent = agentOf(state, job, progress);
  const facts = [status, clocks.describe(job.id, live), agent, describeSpending(spending)].filter(Boolean);
  const name = `${job.id}: ${titleOf(job)}`;
  // Each figure takes room from the title, so a row has only those that matter in its state.
  const isIdle = ['next', 'waiting', 'sent', 'unwatched', 'needsYou'].includes(standing.is);
  return {
    key: job.id,
    ...jobLook(
      standing,
      isIdle ? '' : clocks.brief(job.id, live),
      isIdle || progress.status === 'running' ? '' : shortCost(spending),
    ),
    description: `· ${shortId(job.id)} ${titleOf(job)}`,
    spoken: `${name}, ${facts.join(' · ')}`,
    tooltip: [name, ...facts].join('\n'),
    traits: jobTraits(state, job.id),
    subject,
    command:
      progress.status === 'blocked' || progress.violations.length > 0 ? reviewCommand(subject) : undefined,
    expanded: !!childJobs,
    *children() {
      yield* childJobs?.() ?? [];
      if (detail) yield { key: 'job detail', label: detail, icon: icon('info') };
      yield* violationRows(subject, progress.violations);
      yield* decidedRows(progress);
      if (agent) yield { key: 'job agent', label: 'Agent', description: agent, icon: icon('hubot') };
      yield* orderRows(job, progress);
      yield* scopeRows(job, progress);
      if (progress.checks) yield gateRow(subject, "The job's own checks", progress.checks);
      for (const attempt of progress.attempts) yield attemptRow(subject, attempt, left);
      yield* reviewerRows(reviewsOfJob(state, job.id));
      yield* changeRows(subject, progress);
    },
  };
}

/** The agent that was last called, which may be a fallback, or else the assigned one. */
function agentOf({ spec }: RunState, job: Job, { attempts }: JobState): string {
  const routed = isAdded(job) ? job.owner : job.id;
  const agent =
    attempts.at(-1) ?? (job.check ? undefined : spec?.assignments.find((it) => it.job === routed));
  return agent ? agent.backend + (agent.model ? ` (${agent.model})` : '') : '';
}

function fileLook(file: string, note: string) {
  const { dir, base } = path.posix.parse(file);
  return {
    key: `file ${file}`,
    label: base,
    description: [dir, note].filter(Boolean).join(' · '),
    tooltip: `${file}\n${note}`,
    icon: vscode.ThemeIcon.File,
    // Only the name counts. With a scheme that is served, the editor would read each file to decorate its row.
    resource: vscode.Uri.from({ scheme: 'shardyard-row', path: `/${file}` }),
  };
}

function violationRows(subject: JobSubject, violations: Violation[]): Row[] {
  return violations.map(({ path: file, change, reason }) => ({
    ...fileLook(file, `${change}, ${reason.replace(/^is /, '')}`),
    traits: ['stray'],
    subject: { ...subject, path: file },
    command: reviewCommand(subject),
  }));
}

function decidedRows({ approved, excused, granted, dropped }: JobState): Row[] {
  const kept = new Set([...[...approved, ...excused].map((it) => it.path), ...granted]);
  const row = (file: string, label: string, mark: vscode.ThemeIcon): Row => ({
    key: `decided ${file}`,
    label,
    description: file,
    icon: mark,
  });
  return [
    ...[...kept]
      .filter((it) => !dropped.includes(it))
      .map((it) => row(it, 'Approved', icon('check', 'testing.iconPassed'))),
    ...[...new Set(dropped)].map((it) => row(it, 'Dropped', icon('trash'))),
  ].slice(0, MAX_FILE_ROWS);
}

function orderRows({ depends_on, reasons }: Job, { after }: JobState): Row[] {
  return [...new Set([...depends_on, ...after.keys()])].map((id) => ({
    key: `after ${id}`,
    label: `After ${id}`,
    description: Object.hasOwn(reasons, id) ? reasons[id] : after.get(id),
    icon: icon('arrow-small-up'),
  }));
}

function scopeRows({ write_allowed, deny }: Job, { granted }: JobState): Row[] {
  const row = (label: string, globs: string[], name: string): Row => ({
    key: label,
    label,
    description: globs.join(', ') || 'nothing',
    tooltip: [label, ...globs].join('\n'),
    icon: icon(name),
  });
  return [
    row('May write', [...write_allowed, ...granted], 'edit'),
    ...(deny.length > 0 ? [row('May not write', deny, 'lock')] : []),
  ];
}

/** Rows are asked for at every event, and git only once for each snapshot. */
const listed = new WeakMap<object, Promise<Row[]>>();

function changeRows(subject: JobSubject, progress: JobState): Row[] {
  const snapshot = progress.landed ?? progress.work;
  const change = changeOf(progress);
  if (!snapshot || !change) return [];
  return [
    {
      key: 'job changes',
      label: 'Changed files',
      description: progress.landed ? count(progress.landed.files.length, 'file') : 'not landed',
      icon: icon('diff-multiple'),
      traits: ['changed'],
      subject,
      children() {
        const rows = listed.get(snapshot) ?? fileRows(subject, ...change).catch(errorRows);
        listed.set(snapshot, rows);
        return rows;
      },
    },
  ];
}

async function fileRows({ project: { repo }, job }: JobSubject, from: string, to: string): Promise<Row[]> {
  const files = await changedFiles(repo, from, to);
  const rows = files.slice(0, MAX_FILE_ROWS).map(({ path: file, before, after }): Row => {
    const [left, right] = [revisionUri(repo, from, file), revisionUri(repo, to, file)];
    const opening =
      before && after
        ? {
            command: 'vscode.diff',
            arguments: [left, right, oneLine(`${path.posix.basename(file)} (${job})`)],
          }
        : { command: 'vscode.open', arguments: [after ? right : left] };
    const change = before ? (after ? 'modified' : 'deleted') : 'added';
    return { ...fileLook(file, change), command: { title: 'Open', ...opening } };
  });
  const more = files.length - rows.length;
  return more > 0 ? [...rows, { key: 'more', label: `${more} more are in "Open changes"` }] : rows;
}
