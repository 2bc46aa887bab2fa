import { posix } from 'node:path';
import type { Problem } from '../../base/errors';
import { count, listSome } from '../../base/text';
import { readBackground } from '../markdown/background';
import { LIST_MARK, parseMarkdown, sourceOf, withoutSections, type Block } from '../markdown/blocks';
import { namedPathsOfEach } from '../markdown/named-paths';
import { newPackageFolders, runsGenerator, scaffoldingNote, STARTS_PROJECT } from '../markdown/scaffolding';
import { MAX_INHERITED, scopeTasksWithoutFiles } from '../ordering/missing-scopes';
import { orderTasks } from '../ordering/order-tasks';
import type { Task } from '../ordering/task';
import { readingOf, refusal, refuseTooMany, warning, type ReadFile, type Reading } from '../readers/reader';
import type { TrackedFiles } from '../tracked-files';
import { orderOfGroups, type GroupTask } from './group-order';
import { allSteps, groupSteps, scopeOfGroup } from './groups';
import { ItemMentions } from './item-mentions';
import { readItemNeeds, type ItemNeeds } from './item-needs';
import { readPhases, type Dialect, type Item, type Phase } from './items';
import { JobMaker } from './jobs';
import { joinFailingTests, toStep, type Step } from './steps';

/** Sections about working through the list, which is Shardyard's part. */
const ABOUT_THE_LIST =
  /^\W*(format\b|execution|(task )?dependenc|parallel|implementation strategy|task (generation|summary)|validation checklist|summary)/i;

const nameOf = ({ label, line }: Item) => label || `the task of line ${line}`;

/** A parent with no text of its own only stands for its children. */
const isDone = ({ ticked, children, blocks }: Item) =>
  ticked || (children.length > 0 && blocks.length === 1 && children.every((child) => child.ticked));

/** Reads a list of checkbox tasks, as Spec Kit, OpenSpec and Kiro write them. */
export function readChecklist(
  dialect: Dialect,
  text: string,
  file: string,
  tracked: TrackedFiles,
  readFile: ReadFile,
): Reading {
  const document = parseMarkdown(text);
  const { phases, rest } = readPhases(document.blocks, dialect);
  const items = phases.flatMap((phase) => phase.items);
  if (items.length === 0) {
    const message = 'This list has no tasks. Start each with a box and a number, such as "- [ ] 1.1".';
    throw refusal(file, 1, message);
  }
  refuseTooMany(items.length, file);

  const folder = posix.dirname(file);
  const paths = namedPathsOfEach(items, folder, tracked);
  const pathsOf = (item: Item) => paths.get(item) ?? { writes: [], reads: [] };
  const needs = readItemNeeds(phases, rest);
  const mentions = new ItemMentions(text, needs);
  const steps = items.filter((item) => !isDone(item)).map((item) => toStep(item, pathsOf(item)));
  const { work, manual } = shareOut(steps);
  const maker = new JobMaker(document, tracked);
  const isNumbered = items.some(({ label }) => label);
  const finished = items
    .filter((item) => isDone(item) && (item.label || !isNumbered))
    .map((item) => maker.finished(item, pathsOf(item).writes));
  const notes = [
    ...hiddenTasks(document.blocks),
    ...unnumberedBoxes(phases, rest),
    ...unmetNeeds(needs, manual, mentions),
  ];

  const byPhase = new Map(phases.map((phase) => [phase, [] as Step[]]));
  for (const step of joinFailingTests(work, needs.declared)) byPhase.get(step.item.phase)?.push(step);
  const verifiers = new Set<Task>();
  const tasks = [...byPhase].flatMap(([phase, own]) => {
    const named = new Map(phase.items.map((item) => [item, pathsOf(item).writes]));
    for (const { item, writes } of own) named.set(item, writes);
    const scopeSources = [...named].filter(([, writes]) => writes.length > 0);
    const storyFiles = new Set<string>();
    return groupSteps(own, needs.declared).map((group): GroupTask => {
      const { writes, guessed } = scopeOfGroup(group, scopeSources);
      const members = allSteps(group);
      const scaffolded = members
        .filter(({ item }) => STARTS_PROJECT.test(item.title) || runsGenerator(item.blocks))
        .flatMap((step) => newPackageFolders(step.writes, tracked));
      const folders = writes.length > 0 ? [...new Set(scaffolded)] : [];
      const job = maker.open(group, [...writes, ...folders]);
      if (folders.length > 0) notes.push(warning(job.line, scaffoldingNote(job.id, folders)));
      // Kept to its own story, a check lets the other stories run beside it.
      if (job.check && phase.story && storyFiles.size <= MAX_INHERITED) job.write_allowed = [...storyFiles];
      for (const glob of job.write_allowed) storyFiles.add(glob);
      if (guessed.length > 0) {
        const names = listSome(guessed.map(({ item }) => nameOf(item)));
        const message = `No file is named in ${names}, which ${job.id} takes on. It may write ${listSome(job.write_allowed, 5)}. To change that, name the files in the task.`;
        notes.push(warning(guessed[0]?.item.line, message));
      }
      const blocks = members.flatMap(({ item }) => item.blocks);
      const reads = members.flatMap((it) => it.reads);
      const task = { job, group, label: job.id, blocks, writes, reads, notes: '' };
      if (group.steps.every(({ kind }) => kind === 'verifies')) verifiers.add(task);
      return task;
    });
  });

  const sorted = orderTasks(tasks, orderOfGroups(tasks, needs, dialect));
  const written = finished.flatMap((job) => job.write_allowed);
  notes.push(...scopeTasksWithoutFiles(sorted, (task) => verifiers.has(task), 'in its text', written));
  if (tasks.length === 0 && manual.length > 0) {
    const message = `Nothing is left for an agent, only ${count(manual.length, 'step')} for you, on the checklist.`;
    notes.push(warning(manual[0]?.item.line, message));
  }

  const { title = '', ...background } = readBackground(document, withoutListNotes(rest), file);
  const references = dialect.documents
    .map((name) => posix.join(folder, name))
    .filter((path) => tracked.has(path) || readFile(path) !== undefined);
  const checklist = manual.map(({ item }) => sourceOf(document, item.blocks).replace(LIST_MARK, ''));
  const name = title.replace(/^(implementation )?(tasks?( list)?|plan)\b[\s:—–-]*|^implementation$/i, '');
  const isTasksFile = /^tasks$/i.test(posix.parse(file).name) && folder !== '.';
  const feature = name || (isTasksFile ? posix.basename(folder) : undefined);
  const jobs = [...finished, ...tasks.map(({ job }) => job)].sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  const itemsOf = (id: string) =>
    tasks.flatMap(({ job, group }) => (job.id === id ? allSteps(group).map(({ item }) => item) : []));
  return {
    ...readingOf(file, { feature, ...background, references, checklist, jobs }, notes),
    mentionOf: (job, need) => mentions.of(itemsOf(job.id), itemsOf(need)),
  };
}

/** Parts an agent's steps from the user's. A parent goes with its first child that an agent takes. */
function shareOut(steps: readonly Step[]): { work: Step[]; manual: Step[] } {
  const work = steps.filter(({ kind }) => kind !== 'manual' && kind !== 'parent');
  const byItem = new Map(work.map((step) => [step.item, step]));
  const manual = steps.filter((step) => {
    if (step.kind !== 'parent') return step.kind === 'manual';
    return !step.item.children
      .map((child) => byItem.get(child))
      .find(Boolean)
      ?.riders.push(step);
  });
  return { work, manual };
}

const withoutListNotes = (blocks: readonly Block[]) =>
  withoutSections(blocks, (title, at) => at > 0 && ABOUT_THE_LIST.test(title));

function hiddenTasks(blocks: readonly Block[]): Problem[] {
  const message = 'The code block that starts here is never closed, and hides the tasks below it. Close it.';
  return blocks
    .filter(({ unclosed, text }) => unclosed && /^\s*[-*+] \[ \]/m.test(text))
    .map(({ start }) => ({ severity: 'error', line: start + 1, message }));
}

function unnumberedBoxes(phases: readonly Phase[], rest: readonly Block[]): Problem[] {
  const boxes = [...phases.flatMap(({ notes }) => notes), ...rest].filter(({ ticked }) => ticked === false);
  const message = `${count(boxes.length, 'open box', 'open boxes')} with no task number, away from the tasks, will not be run. Number any that is a task.`;
  return boxes.slice(0, 1).map(({ start }) => warning(start + 1, message));
}

function unmetNeeds(
  { unknown, declared }: ItemNeeds,
  manual: readonly Step[],
  mentions: ItemMentions,
): Problem[] {
  const byHand = new Set(manual.map(({ item }) => item));
  const unmet = (item: Item, line: number | undefined, need: string) =>
    warning(line ?? item.line, `${nameOf(item)} depends on ${need}`);
  const missing = unknown
    .filter(([item]) => !item.ticked)
    .map(([item, name]) =>
      unmet(
        item,
        mentions.lineOfName(item, name),
        `${name}, which this list does not have, so nothing waits for it. Check the number.`,
      ),
    );
  const waiting = [...declared].flatMap(([item, needed]) => {
    const step = item.ticked || byHand.has(item) ? undefined : needed.find((it) => byHand.has(it));
    return step
      ? unmet(
          item,
          mentions.of([item], [step])?.line,
          `${nameOf(step)}, a step for you that no job waits for. Do it before you dispatch.`,
        )
      : [];
  });
  return [...missing, ...waiting];
}
