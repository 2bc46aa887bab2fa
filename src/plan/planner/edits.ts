import { clip, listSome, oneLine } from '../../base/text';
import { addToList } from '../../base/values';
import { dependencyClosure, sortByDependencies } from '../graph';
import { newJob, unusedId, type Job, type Manifest } from '../manifest';
import { addDependency } from '../precedence';
import { quote } from '../validate';
import type { Proposal } from './proposal';

/** A copy of the manifest under edit, with a note for each change and a problem for each refused edit. */
interface Draft {
  manifest: Manifest;
  notes: string[];
  problems: string[];
}

const EVERYTHING = /^(\.\/)*\*\*[*/]*$/;

export const lacksScope = (job: Job): boolean =>
  !job.done && job.write_allowed.some((glob) => EVERYTHING.test(glob));

export const taskZeroId = ({ jobs }: Manifest): string =>
  unusedId('task-0', new Set(jobs.map((job) => job.id.toLowerCase())));

const brief = (reason: string) => clip(oneLine(reason), 300);

function openJob(
  { manifest, problems }: Draft,
  { job: id, reason }: { job: string; reason: string },
): Job | undefined {
  const job = manifest.jobs.find((it) => it.id === id);
  if (!job) problems.push(`There is no job ${quote(id)} to edit.`);
  else if (job.done) problems.push(`Job ${quote(id)} is done and cannot be changed.`);
  else if (!reason) problems.push(`An edit of job ${quote(id)} has no reason.`);
  else return job;
  return undefined;
}

function refuseEverything({ problems }: Draft, id: string, globs: readonly string[]): void {
  if (globs.some((glob) => EVERYTHING.test(glob)))
    problems.push(`Job ${quote(id)} cannot be given every file. Name its files.`);
}

function editScope(draft: Draft, edit: Proposal['scopes'][number]): void {
  const job = openJob(draft, edit);
  if (!job) return;
  const before = job.write_allowed;
  for (const glob of edit.remove.filter((it) => !before.includes(it))) {
    draft.problems.push(`${quote(glob)} is not an entry of write_allowed of job ${quote(job.id)}.`);
  }
  const added = [...new Set(edit.add)].filter((glob) => !before.includes(glob));
  const removed = before.filter((glob) => edit.remove.includes(glob));
  refuseEverything(draft, job.id, added);
  job.write_allowed = [...before.filter((glob) => !removed.includes(glob)), ...added];
  // A read-only job passes on a verdict, so its work would silently go undone.
  if (before.length > 0 && job.write_allowed.length === 0) {
    draft.problems.push(`Job ${quote(job.id)} would be left with nothing to write.`);
  }
  const note = (change: string, globs: string[]) => {
    if (globs.length > 0)
      draft.notes.push(`${job.id} ${change} ${oneLine(listSome(globs))}: ${brief(edit.reason)}`);
  };
  note('may also write', added);
  note('no longer writes', removed);
}

/** Returns the ids that each job was freed from. */
function dropEdges(
  draft: Draft,
  original: readonly Job[],
  edges: Proposal['drop_edges'],
): Map<string, string[]> {
  const dropped = new Map<string, string[]>();
  for (const edge of edges) {
    const job = openJob(draft, edge);
    if (!job) continue;
    if (edge.depends_on === job.id || !dependencyClosure(original, [job.id]).has(edge.depends_on)) {
      draft.problems.push(
        `Job ${quote(job.id)} does not wait for ${quote(edge.depends_on)}, so that cannot be dropped.`,
      );
    }
    job.depends_on = job.depends_on.filter((id) => id !== edge.depends_on);
    Reflect.deleteProperty(job.reasons, edge.depends_on);
    addToList(dropped, job.id, edge.depends_on);
  }
  return dropped;
}

/**
 * A manifest leaves out edges that others imply, so one dropped edge could cut orders that nobody judged.
 * A freed job takes over the dependencies of the job it left, and any other job keeps all that it waited for.
 */
function keepImpliedOrder(
  jobs: readonly Job[],
  original: readonly Job[],
  dropped: Map<string, string[]>,
): void {
  const byId = new Map(jobs.map((job) => [job.id, job]));
  const sorted = sortByDependencies(original).flatMap(({ id }) => byId.get(id) ?? []);
  const open = sorted.filter((job) => !job.done);
  for (const [at, job] of open.entries()) {
    const freed = dropped.get(job.id) ?? [];
    const inherited = freed.flatMap((id) => byId.get(id)?.depends_on ?? []);
    const wanted = freed.length > 0 ? new Set(inherited) : dependencyClosure(original, [job.id]);
    let awaited = dependencyClosure(jobs, [job.id]);
    for (const { id } of open.slice(0, at).reverse()) {
      if (!wanted.has(id) || awaited.has(id) || freed.includes(id)) continue;
      addDependency(job, id, 'it waited for this job through an edge that was dropped');
      awaited = dependencyClosure(jobs, [job.id]);
    }
  }
}

function addTaskZero(draft: Draft, id: string, task: NonNullable<Proposal['task_zero']>): void {
  const { manifest, notes, problems } = draft;
  const { title, body, write_allowed, reason } = task;
  if (!title || !body || !reason || write_allowed.length === 0) {
    problems.push('task_zero needs a title, a body, a reason and at least one path.');
  }
  refuseEverything(draft, id, write_allowed);
  const open = new Set(manifest.jobs.filter((job) => !job.done).map((job) => job.id));
  for (const job of manifest.jobs) {
    const isFirst = !job.done && !job.depends_on.some((other) => open.has(other));
    if (isFirst) addDependency(job, id, `${id} runs alone, first: ${brief(reason)}`);
  }
  manifest.jobs.unshift(newJob({ id, title: brief(title), write_allowed, type: 'shared_foundation', body }));
  // The other jobs' texts stay as written, and may still tell them to make these changes.
  manifest.global_constraints.push(
    `Job ${id} makes the changes to shared files first. Every later job skips a step that ${id} has already carried out.`,
  );
  notes.push(`${id} is new, runs first and writes ${oneLine(listSome(write_allowed))}: ${brief(reason)}`);
}

/** Applies a proposal to a copy of the manifest. Drops are not noted, since the check may restore an order. */
export function applyProposal(original: Manifest, proposal: Proposal): Draft {
  const draft: Draft = { manifest: structuredClone(original), notes: [], problems: [] };
  for (const edit of proposal.scopes) editScope(draft, edit);
  const dropped = dropEdges(draft, original.jobs, proposal.drop_edges);
  for (const edge of proposal.add_edges) {
    const job = openJob(draft, edge);
    if (!job || job.depends_on.includes(edge.depends_on)) continue;
    addDependency(job, edge.depends_on, brief(edge.reason));
    draft.notes.push(`${job.id} now waits for ${edge.depends_on}: ${brief(edge.reason)}`);
  }
  if (dropped.size > 0) keepImpliedOrder(draft.manifest.jobs, original.jobs, dropped);
  if (proposal.task_zero) addTaskZero(draft, taskZeroId(original), proposal.task_zero);
  return draft;
}

/** What became of each dropped edge in the finished manifest. */
export function notesOnDrops({ jobs }: Manifest, { drop_edges }: Proposal): string[] {
  return drop_edges.map(({ job, depends_on, reason }) =>
    dependencyClosure(jobs, [job]).has(depends_on)
      ? `${job} still waits for ${depends_on}, through another job or a lockfile that both may change`
      : `${job} no longer waits for ${depends_on}: ${brief(reason)}`,
  );
}
