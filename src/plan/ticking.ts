import { isError, SetupError } from '../base/errors';
import { cleanText } from '../base/text';
import { parseYaml } from '../base/yaml-file';
import { checkPlan, type CheckedPlan, type PlanContext } from './check';
import { applyEdits } from './edits-in-file';
import type { Job } from './manifest';
import { parseMarkdown, plain, type Block } from './markdown/blocks';
import { readPartitionMap } from './markdown/partition-map';
import { splitTasks } from './markdown/task-sections';
import { setWord } from './readers/yaml-edits';
import { differsOnlyInTicks } from './markdown/ticks';
import { TrackedFiles } from './tracked-files';

/** A run's jobs, as they were dispatched. */
interface Progress {
  finished: Job[];
  open: Job[];
}

const BOX = /^([\s>]*(?:(?:[-*+]|\d+[.)]|#+)\s+)*)\[[ xX~-]?\]/;
const TASK_START = /^\s*(?:#+\s+|(?:(?:[-*+]|\d+[.)])\s+)?(?=\*\*))/;
const NUMBER = /^(?:task\s+)?(t?\d+(?:\.\d+)*)/i;

/**
 * The text of a plan with the finished tasks ticked, and no other byte changed. Tasks are found by their words,
 * since the plan may have been edited after dispatch; one that was reworded stays open.
 */
export function tickPlan(text: string, file: string, context: PlanContext, progress: Progress): string {
  const plan = checkPlan(text, file, context);
  if (plan.format === 'work-packages') return text;
  if (plan.format === 'manifest') return markDone(text, file, plan, progress);
  const lines = text.split(/(?<=\n|\r(?!\n))/);
  if (plan.format === 'exact') {
    for (const { line = 1 } of plan.manifest.jobs.filter((job) => !job.done && isFinished(job, progress)))
      lines[line - 1] = lines[line - 1]?.replace(/(#\s+)(\[ \]\s+)?/, '$1[x] ') ?? '';
    return lines.join('');
  }
  const { blocks } = parseMarkdown(text);
  const sections = plan.format === 'superpowers' ? finishedSections(blocks, plan, context, progress) : [];
  for (const { start, ticked } of sections.length > 0 ? sections : finishedBoxes(text, plan, progress)) {
    const line = lines[start] ?? '';
    // A task with no box gets one before its name. A table's row has no place for one.
    lines[start] = ticked === undefined ? line.replace(TASK_START, '$&[x] ') : line.replace(BOX, '$1[x]');
  }
  return lines.join('');
}

function isFinished(now: Job, { finished }: Progress): boolean {
  return finished.some(({ id, title, body }) =>
    body === undefined
      ? title === now.title
      : id === now.id && title === now.title && differsOnlyInTicks(body, now.body ?? ''),
  );
}

function markDone(text: string, file: string, { manifest, problems }: CheckedPlan, progress: Progress) {
  if (problems.some(isError)) throw new SetupError(problems.filter(isError));
  const yaml = parseYaml(cleanText(text), file);
  const ids = new Set(progress.finished.map((job) => job.id));
  const edits = manifest.jobs.flatMap((job, n) =>
    !job.done && ids.has(job.id) && isFinished(job, progress)
      ? (setWord(yaml, ['jobs', n, 'done'], 'true') ?? [])
      : [],
  );
  return applyEdits(text, edits);
}

/** In a plan with a section for each task: its boxes, but for steps that were left to the user. */
function finishedSections(
  blocks: Block[],
  { manifest }: CheckedPlan,
  context: PlanContext,
  progress: Progress,
) {
  const jobs = new Map(manifest.jobs.map((job) => [job.line, job]));
  const { tasks } = splitTasks(blocks, readPartitionMap(blocks, new TrackedFiles(context.trackedFiles)));
  return tasks.flatMap((task) => {
    const job = jobs.get(task.head.start + 1);
    if (!job || job.done || !isFinished(job, progress)) return [];
    const isLeftOver = ({ text }: Block) =>
      manifest.checklist?.some((it) => it.startsWith(`Task ${task.label}: ${text.split('\n')[0] ?? ''}`));
    const boxes = [task.head, ...task.blocks].filter((it) => it.ticked !== undefined);
    return boxes.length > 0 ? boxes.filter((it) => !it.ticked && !isLeftOver(it)) : task.head;
  });
}

const wordsOf = (line = '') => line.replace(BOX, '').trim();

function tally(lines: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const words of lines.filter((it) => BOX.test(it)).map(wordsOf))
    counts.set(words, (counts.get(words) ?? 0) + 1);
  return counts;
}

/** Each box with the one that it is part of, by indentation or by number, as 2.1 is of 2. */
function withParents(blocks: Block[]): Map<Block, Block | undefined> {
  const parents = new Map<Block, Block | undefined>();
  const byNumber = new Map<string, Block>();
  let around: Block[] = [];
  for (const block of blocks) {
    const isHeading = block.kind === 'heading';
    if (isHeading || block.opensItem)
      around = around.filter((it) =>
        it.kind === 'heading' ? !isHeading || it.depth < block.depth : !isHeading && it.depth < block.depth,
      );
    if (block.ticked === undefined) continue;
    const number = NUMBER.exec(plain(block.text))?.[1]?.toLowerCase();
    const above = number?.includes('.') ? byNumber.get(number.replace(/\.\d+$/, '')) : undefined;
    parents.set(block, around.at(-1) ?? above);
    if (number) byNumber.set(number, block);
    around.push(block);
  }
  return parents;
}

/** In a task list, whose lines stand word for word in the jobs' bodies. */
function finishedBoxes(text: string, { manifest }: CheckedPlan, { finished, open }: Progress): Block[] {
  const { lines, blocks } = parseMarkdown(text);
  const parents = withParents(blocks);
  const bodies = (jobs: Job[]) => tally(jobs.flatMap((job) => job.body?.split('\n') ?? []));
  const [done, undone] = [bodies(finished), bodies(open)];
  const copies = tally([...parents.keys()].map((box) => lines[box.start] ?? ''));
  const [taskLines, finishedLines] = [manifest.jobs, finished].map(
    (jobs) => new Set(jobs.flatMap((job) => job.task_lines ?? [])),
  );
  const claimed = new Set<Block | undefined>();
  for (const [box, parent] of parents) {
    const words = wordsOf(lines[box.start]);
    const times = done.get(words) ?? 0;
    // A body also has the notes on its phase, where a box is no task.
    const isTask = !finishedLines?.size || taskLines?.has(box.start + 1);
    const isCertain =
      finishedLines?.has(box.start + 1) || (!undone.has(words) && times >= (copies.get(words) ?? 0));
    if (times > 0 && (claimed.has(parent) || (isTask && isCertain))) claimed.add(box);
  }
  // A task is not finished while a part of it is open.
  for (const [box, parent] of [...parents].reverse())
    if (!box.ticked && !claimed.has(box)) claimed.delete(parent);
  return [...parents.keys()].filter((box) => !box.ticked && claimed.has(box));
}
