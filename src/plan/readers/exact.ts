import { SetupError, type Problem } from '../../base/errors';
import { isExactPlan, unquoted } from '../drafting/layout';
import { splitSections, type Entry, type Section, type TaskSection } from '../drafting/sections';
import { findCycle } from '../graph';
import { newJob, type Job } from '../manifest';
import { pathsOfEntry, toGlob } from '../markdown/file-list';
import { NeedLists } from '../markdown/need-lists';
import { checkPartition } from '../partition';
import { addDependency } from '../precedence';
import type { TrackedFiles } from '../tracked-files';
import { checkIds, checkScopes } from '../validate';
import { readingOf, refuseTooMany, type Reader, type Reading } from './reader';

/** The Markdown that `shardyard plan` writes. Only its fields count, so a task's text can say anything. */
export const exactPlan: Reader = { format: 'exact', recognizes: isExactPlan, read };

type Complain = (line: number, message: string) => never[];

const entriesOf = ({ fields }: Section, label: string) =>
  (fields.get(label) ?? []).filter(({ text }) => !/^(none|nothing)?\.?$/i.test(text));

/** The content of an entry that is one code span and nothing else. */
function literalOf({ text }: Entry): string | undefined {
  const [, ticks = '', content] = /^(`+)([^`](?:.*[^`])?)\1$/s.exec(text) ?? [];
  return content?.includes(ticks) ? undefined : content?.trim();
}

function filesOf(task: TaskSection, tracked: TrackedFiles, complain: Complain) {
  if (!task.fields.has('files'))
    complain(
      task.line,
      `Task ${task.label} lists no files. List them under "**Files:**", or write "**Files:** none".`,
    );
  return entriesOf(task, 'files').flatMap((entry) => {
    const glob = literalOf(entry);
    if (glob) return { glob, writes: true, line: entry.line };
    const paths = pathsOfEntry(entry.text, entry.line, 'write', tracked);
    if (paths.length === 0) return complain(entry.line, 'This names no file. Put each path in backticks.');
    return paths.map(({ path, access }) => ({
      glob: toGlob(path, tracked),
      writes: access !== 'read',
      line: entry.line,
    }));
  });
}

/** The labels in "Task 1, Task 3 to 5", whether or not a task has them. */
function labelsIn(text: string, tasks: TaskSection[]): string[] {
  const labels = tasks.map(({ label }) => label);
  const named = text.replace(/\([^()]*\)/g, '').toLowerCase();
  const ranges = [...named.matchAll(/(\d+(?:\.\d+)*[a-z]?)\b(?: ?(?:[-–]|to) ?(?:task )?(\d+)\b)?/g)];
  const all = ranges.flatMap(([, from = '', to = from]) => [
    from,
    ...(labels.includes(from) ? labels.slice(labels.indexOf(from), labels.indexOf(to) + 1) : []),
    to,
  ]);
  return [...new Set(all)];
}

function needsOf(task: TaskSection, tasks: TaskSection[], complain: Complain): string[] {
  const needs = entriesOf(task, 'depends on').flatMap(({ text, line }) => {
    const labels = labelsIn(text, tasks);
    if (labels.length > 0 || /^\W*(none|nothing)\b/i.test(text)) return labels;
    return complain(line, 'This names no task. Write "Task 1, Task 2", or "none".');
  });
  return [...new Set(needs)].map((label) => `task-${label}`);
}

/** Where the needs and paths of `jobs` stand. Each job is made of the task at the same place. */
function placesOf(text: string, tasks: TaskSection[], jobs: Job[], tracked: TrackedFiles) {
  const lists = new NeedLists(text);
  const mentionOf = (job: Job, need: string) => {
    const entries = tasks[jobs.indexOf(job)]?.fields.get('depends on') ?? [];
    return lists.mention(
      lists.inEntries(entries.map(({ line }) => line - 1)),
      { namedIn: (part) => labelsIn(part, tasks), spell: (label) => `Task ${label}` },
      (label) => `task-${label}` === need,
    );
  };
  const lineOf: Reading['lineOf'] = ([field, n], job) => {
    const task = job && tasks[jobs.indexOf(job)];
    if (!task) return undefined;
    if (field === 'depends_on') return mentionOf(job, job.depends_on[Number(n)] ?? '')?.line;
    const files = filesOf(task, tracked, () => []);
    return files.filter(({ writes }) => writes === (field === 'write_allowed'))[Number(n)]?.line;
  };
  return { mentionOf, lineOf };
}

function jobOf(task: TaskSection, tasks: TaskSection[], tracked: TrackedFiles, complain: Complain): Job {
  const files = filesOf(task, tracked, complain);
  const globs = (writes: boolean) => files.flatMap((it) => (it.writes === writes ? it.glob : []));
  const verify = entriesOf(task, 'checks').flatMap((entry) => {
    const command = literalOf(entry);
    if (command) return { command };
    return complain(
      entry.line,
      'A check is one command in backticks, such as "- `npm test`", and nothing else.',
    );
  });
  return newJob({
    id: `task-${task.label}`,
    title: task.title || `Task ${task.label}`,
    line: task.line,
    done: task.done,
    depends_on: needsOf(task, tasks, complain),
    write_allowed: globs(true),
    read_allowed: globs(false),
    body: unquoted(task.text.join('\n').trim()),
    verify,
  });
}

/** A draft has no overlap, but an edit may bring one. Those tasks then run in turn, as in any Markdown plan. */
function orderOverlaps(jobs: Job[], tracked: TrackedFiles): void {
  const faults = [...checkIds(jobs), ...checkScopes(jobs, tracked)];
  if (findCycle(jobs).length > 0 || faults.some(({ severity }) => severity !== 'warning')) return;
  for (const { job, repair } of checkPartition(jobs))
    if (job && repair?.kind === 'depend') addDependency(job, repair.id, 'both can write one file');
}

function read(text: string, file: string, tracked: TrackedFiles): Reading {
  const { title, head, tasks, unclosed, orphans } = splitSections(text);
  const problems: Problem[] = [];
  const complain: Complain = (line, message) => {
    problems.push({ severity: 'error', file, line, message });
    return [];
  };
  if (unclosed) complain(unclosed, 'The block that starts here is never closed, and hides a task. Close it.');
  for (const line of orphans)
    complain(
      line,
      'These files have no task of their own. Put a heading such as "### Task 3: Name" above them.',
    );
  if (tasks.length === 0) {
    complain(1, 'No task is left in this plan. Start each with a heading such as "### Task 1: Name".');
    throw new SetupError(problems);
  }
  refuseTooMany(tasks.length, file);
  const jobs = tasks.map((task) => jobOf(task, tasks, tracked, complain));
  orderOverlaps(jobs, tracked);
  const [closes_issue] = entriesOf(head, 'closes').flatMap(({ text, line }) =>
    /^#?[1-9]\d{0,9}$/.test(text)
      ? Number(text.replace('#', ''))
      : complain(line, 'Name one issue of this repository, such as "**Closes:** #12".'),
  );
  const texts = (label: string) => head.fields.get(label)?.map((it) => it.text) ?? [];
  const background = {
    context: head.text.join('\n').trim(),
    global_constraints: texts('global constraints'),
    acceptance_criteria: texts('acceptance criteria'),
  };
  const reading = readingOf(file, { feature: title, ...background, closes_issue, jobs }, problems);
  return { ...reading, ...placesOf(text, tasks, jobs, tracked) };
}
