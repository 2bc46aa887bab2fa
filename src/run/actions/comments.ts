import { SetupError } from '../../base/errors';
import type { LineRange } from '../../base/finding';
import { scopeMatcher } from '../../base/glob';
import { redact } from '../../base/secrets';
import { cleanText, clip, count } from '../../base/text';
import { readBlobs, unifiedDiff } from '../../git/objects';
import { followLines, readFileDiff } from '../../review/packets/diff';
import { recallSecrets } from '../jobs/secrecy';
import type { Comment } from '../model/rework/comments';
import { isRemoved } from '../model/rework/lineage';
import { whyNoRework } from '../model/rework/rework-jobs';
import { isAdded, isDrop, scopeOf } from '../model/spec';
import { isSync } from '../model/syncs';
import { jobState, landings, type DispatchedState } from '../model/state';
import { requireState } from '../store/requests';
import type { Run } from '../store/run';

/* Finds the job that owns the lines of each of the user's comments. */

const MAX_QUOTE = 2000;
/** How far from a line that no job changed the nearest one that a job did is looked for. */
const REACH = 200;

/** The lines are those of `commit`. With none, they are those of the result or, in a file that it deletes, of the base. */
export type WrittenComment = LineRange & { path: string; text: string; commit?: string };

/** Throws a SetupError for lines that the run does not have. */
export async function placeComments(run: Run, written: WrittenComment[]): Promise<Comment[]> {
  const state = requireState(run);
  // A comment may well be about a secret, and its lines go to the journal and to reviewers.
  await recallSecrets(run.repo, state);
  const placed = [];
  for (const comment of written) placed.push(await place(run, state, comment));
  return placed;
}

async function linesOf({ repo }: Run, state: DispatchedState, { path, start, end, commit }: WrittenComment) {
  const commits = commit ? [commit] : [state.tip, state.spec.change?.parent ?? state.base];
  const blobs = await readBlobs(
    repo,
    commits.map((it) => `${it}:${path}`),
  );
  const at = blobs.findIndex(Boolean);
  if (at < 0) throw new SetupError(`The result of run ${state.id} has no file ${path}.`);
  const all = cleanText(String(blobs[at])).replace(/\n$/, '').split('\n');
  // An editor shows one more line after the last line break.
  if (start < 1 || end < start || end > all.length + Number(!!commit))
    throw new SetupError(
      `${path} has ${count(all.length, 'line')} in the result of run ${state.id}. Name one of them, as in ${path}:1.`,
    );
  const lines = { start: Math.min(start, all.length), end: Math.min(end, all.length) };
  return {
    from: commits[at] ?? '',
    lines,
    quote: all.slice(lines.start - 1, lines.end).join('\n'),
    length: all.length,
  };
}

async function place(run: Run, state: DispatchedState, comment: WrittenComment): Promise<Comment> {
  const { path, text } = comment;
  if (!text.trim()) throw new SetupError(`The comment on ${path} is empty. Say what should change there.`);
  const { from, lines, quote, length } = await linesOf(run, state, comment);
  const hunksTo = async (commit: string) =>
    readFileDiff(await unifiedDiff(run.repo, from, commit, { paths: [path], context: 0 })).hunks;
  const now = followLines(lines, await hunksTo(state.tip));

  // Each commit is compared with the commented one, since after a sync it need be no ancestor of the result.
  const writers = [];
  for (const { id, landed } of writersOf(state, path)) {
    const sides = [await hunksTo(landed.parent), await hunksTo(landed.commit)];
    const changed = (line: number) =>
      sides.filter((it) => followLines({ start: line, end: line }, it)).length === 1;
    writers.push({ id, changed });
  }
  const kept = writers.filter(({ id }) => !isRemoved(jobState(state, id)));
  // Lines that went with a removed job are its own, so that the fix is refused rather than given to another.
  const owners = now ? kept : [...kept, ...writers];
  let job: string | undefined;
  for (const line of nearestFirst(lines, length)) job ??= owners.find((it) => it.changed(line))?.id;
  return {
    text,
    lines: { path, ...(now ?? { ...lines, gone: true }), quote: clip(redact(quote), MAX_QUOTE) },
    job: job ?? kept[0]?.id ?? jobWithScope(state, path),
  };
}

/** The jobs that changed the file, the latest first. What only took work out, put it back or merged it wrote no line. */
function writersOf(state: DispatchedState, path: string) {
  const order = landings(state).map((it) => it.job);
  return state.manifest.jobs
    .flatMap((job) => {
      const { landed } = jobState(state, job.id);
      return landed?.files.includes(path) && !isDrop(job) && !isSync(job) ? { id: job.id, landed } : [];
    })
    .sort((a, b) => order.indexOf(b.id) - order.indexOf(a.id));
}

const jobWithScope = (state: DispatchedState, path: string) =>
  state.manifest.jobs.findLast(
    (job) => !isAdded(job) && !whyNoRework(state, job) && scopeMatcher(scopeOf(job))(path),
  )?.id;

function* nearestFirst({ start, end }: LineRange, length: number): Generator<number> {
  for (let line = start; line <= end; line++) yield line;
  for (let step = 1; step <= REACH; step++)
    yield* [start - step, end + step].filter((line) => line >= 1 && line <= length);
}
