import { SetupError, type Problem } from '../../base/errors';
import { addToList } from '../../base/values';
import { newJob, unusedId, type Job } from '../manifest';
import { readBackground, statements } from '../markdown/background';
import {
  itemsAfter,
  labelled,
  LIST_MARK,
  parseMarkdown,
  type Block,
  type MarkdownDocument,
} from '../markdown/blocks';
import { producedNames } from '../markdown/code-names';
import { separateDirections, type Instructions } from '../markdown/directions';
import { listsNoFiles, pathMatcher, toGlob, type NamedPath } from '../markdown/file-list';
import { NeedLists } from '../markdown/need-lists';
import { readPartitionMap, type MapEntry } from '../markdown/partition-map';
import { placesOf } from '../markdown/places';
import { scopesOfPlan, type PlannedScope } from '../markdown/plan-scopes';
import { newPackageFolders, runsGenerator, scaffoldingNote } from '../markdown/scaffolding';
import { checkOfSteps, gatesOfTask, spareFromKnownFailures } from '../markdown/task-gates';
import { splitTasks, taskName, type TaskSection } from '../markdown/task-sections';
import { scopeTasksWithoutFiles } from '../ordering/missing-scopes';
import { repeatEarlierGates } from '../markdown/unnamed-gates';
import { orderTasks } from '../ordering/order-tasks';
import { onlyDelivers, onlyVerifies } from '../ordering/roles';
import { readStatedOrder } from '../ordering/stated';
import { TaskNames } from '../ordering/task-names';
import type { Task } from '../ordering/task';
import { faultOfPath } from '../patterns';
import type { TrackedFiles } from '../tracked-files';
import { faultOfSyntax } from '../validate';
import { readingOf, refuseTooMany, warning, type Reader, type Reading } from './reader';

/** A Markdown plan with a `### Task N: Name` section for each job. It takes what no other reader knows. */
export const superpowers: Reader = { format: 'superpowers', recognizes: () => true, read };

function read(text: string, file: string, tracked: TrackedFiles): Reading {
  const document = parseMarkdown(text);
  const map = readPartitionMap(document.blocks, tracked);
  const { tasks: sections, rest } = splitTasks(document.blocks, map);
  const notes = hiddenTasks(document, sections);
  if (sections.length === 0) {
    const message =
      'This plan has no tasks. Start each with a heading such as "### Task 1: Name", and list its files under "**Files:**".';
    throw new SetupError([{ severity: 'error', line: 1, message }, ...notes]);
  }
  refuseTooMany(sections.length, file);

  const entries = new Map<string, MapEntry[]>();
  for (const entry of map) addToList(entries, entry.label, entry);
  const texts = sections.map((section) => {
    const rows = entries.get(section.label.replace(/^t(?=\d)/, '')) ?? [];
    const instructions = separateDirections(document, section.blocks);
    const mapped = rows.flatMap(({ paths }) => paths);
    return { ...section, line: section.head.start + 1, instructions, entries: rows, mapped };
  });
  const { scoped, base } = scopesOfPlan(texts, rest, file, tracked);
  const ids = new Set<string>();
  const writesOf = new Map<Job, NamedPath[]>();
  const checklist: string[] = [];
  const onlyOutside = new Set<Task>();
  const tasks = scoped.map((section) => {
    const { label, writes, outside } = section;
    const id = unusedId(`task-${label}`, ids);
    const { task, folders } = readTask(document, section, id, tracked);
    for (const { path, line } of task.job.done ? [] : outside) {
      const message = `${path} is outside the repository, so ${id} may not write it. That change is on your checklist.`;
      notes.push(warning(line, message));
      checklist.push(`Task ${label}: make its change to \`${path}\``);
    }
    if (outside.length > 0 && writes.length === 0) onlyOutside.add(task);
    const message = `An earlier task has this number too, so this one is called ${id}.`;
    if (id !== `task-${label}`) notes.push(warning(task.job.line, message));
    if (folders.length > 0 && !task.job.done)
      notes.push(warning(task.job.line, scaffoldingNote(id, folders)));
    writesOf.set(task.job, writes);
    return task;
  });

  const planned = tasks.flatMap(({ writes }) => writes);
  const places = placesOf(document.blocks, planned, tracked, base);
  const endFailing = new Set<Job>();
  for (const task of tasks.filter(({ job }) => !job.done)) {
    const { job, blocks, writes } = task;
    const check = writes.length === 0 && onlyVerifies(task) && checkOfSteps(document, blocks, places);
    if (check) {
      job.check = true;
      job.verify = check.verify;
      checklist.push(...check.leftOver.map((step) => `Task ${task.label}: ${step.replace(LIST_MARK, '')}`));
      continue;
    }
    const { verify, endsFailing } = gatesOfTask(blocks, places);
    if (verify.length > 0) job.verify = verify;
    if (endsFailing) endFailing.add(job);
    // Its steps may still make scratch files, which give it a scope of its own.
    if (listsNoFiles(blocks)) job.type = 'verification';
  }

  repeatEarlierGates(tasks);

  const stated = readStatedOrder(tasks, rest);
  const lists = new NeedLists(text);
  const names = new TaskNames(tasks);
  const listsOf = (task: Task) => [
    ...lists.inFields(task.blocks),
    ...(scoped[tasks.indexOf(task)]?.entries ?? []).flatMap(({ block, needs }) =>
      needs ? lists.inCell(block, needs) : [],
    ),
  ];
  for (const [task, name] of stated.unknown) {
    const { job } = task;
    const message = `${job.id} depends on ${name}, which this plan does not have, so nothing waits for it. Check the number.`;
    notes.push(warning(lists.lineOfName(listsOf(task), name) ?? job.line, message));
  }
  const jobs = tasks.map(({ job }) => job);
  const globs = jobs.flatMap((job) => [...job.write_allowed, ...job.deny]);
  // Ordering compares patterns, so it waits until the check has had the faulty ones fixed.
  if (!globs.some((glob) => glob.includes('{') && faultOfSyntax(glob))) {
    const sorted = orderTasks(tasks, stated);
    // Only at the end: no order passes through a job that is not run.
    for (const task of sorted.slice(sorted.findLastIndex((it) => !onlyDelivers(it)) + 1)) {
      const { job, label } = task;
      job.done = true;
      checklist.push(`Task ${label}: ${job.title}`);
      const message = `${job.id} only commits or pushes, so it is not run. Shardyard commits each job; the rest is on your checklist.`;
      notes.push(warning(job.line, message));
    }
    const changesNothing = (task: Task) =>
      onlyVerifies(task) || listsNoFiles(task.blocks) || onlyOutside.has(task);
    notes.push(...scopeTasksWithoutFiles(sorted, changesNothing, 'under "**Files:**"'));
    spareFromKnownFailures(sorted, endFailing);
  }
  const { title, ...background } = readBackground(document, rest, file);
  return {
    ...readingOf(file, { feature: title, ...background, checklist, jobs }, notes),
    mentionOf(job, need) {
      const place = jobs.indexOf(job);
      const task = tasks[place];
      const drawn = lists.inDiagrams(rest, (subject) => names.listed(subject).some((it) => it === task));
      return lists.mention(
        [...(task ? listsOf(task) : []), ...drawn],
        { namedIn: (part) => names.listed(part, place), spell: ({ label }) => `Task ${label}` },
        (other) => other.job.id === need,
      );
    },
    lineOf: ([field, n], job) => {
      const glob = field === 'write_allowed' ? job?.write_allowed[Number(n)] : undefined;
      return job && writesOf.get(job)?.find(({ path }) => toGlob(path, tracked) === glob)?.line;
    },
  };
}

function readTask(
  document: MarkdownDocument,
  section: TaskSection & PlannedScope & { line: number; instructions: Instructions; entries: MapEntry[] },
  id: string,
  tracked: TrackedFiles,
) {
  const { label, line, blocks, instructions, entries, writes, reads } = section;
  const paths = [...new Set(writes.map(({ path }) => path))];
  const folders = runsGenerator(blocks) ? newPackageFolders(paths, tracked) : [];
  const globs = (some: string[]) => some.map((path) => toGlob(path, tracked));
  const inside = reads.filter((path) => !faultOfPath(path.replace(/\/$/, '')));
  const isWritable = pathMatcher([...paths, ...folders], tracked);

  const job = newJob({
    id,
    title: section.title || `Task ${label}`,
    line,
    done: isDone(section),
    write_allowed: globs([...paths, ...folders]),
    // A file to be read stays so inside a folder that the task writes.
    deny: globs(inside.filter((path) => !/\/$|\*/.test(path) && isWritable(path))),
    read_allowed: globs(inside),
    acceptance: acceptanceOf(document, blocks),
    body: instructions.body,
    produces: producedNames(blocks),
    commit_message: instructions.commitMessage,
  });
  const task: Task = {
    job,
    label,
    blocks: instructions.work,
    writes: paths,
    reads,
    readOnly: job.read_allowed,
    notes: entries.map(({ notes }) => notes).join(' | '),
    needs: entries.find(({ needs }) => needs !== undefined)?.needs,
    batch: (section.batch ?? entries.find(({ batch }) => batch)?.batch)?.toLowerCase(),
  };
  return { task, folders };
}

/** A check mark before the name or after it. In "Show ✅ on success" it is what the task is about. */
const MARKED_DONE = [
  /^[^\p{L}\d]*(task[\s#-]*)?([a-z]{0,3}[\d.]+[a-z]?|[a-z])?[\s*:.)[(—–-]*✅/iu,
  /(?<!(`|\b(a|the|and|or|with|to|as|of|show|print|display) ))✅\W*($|\d|done|complete|finished|merged|shipped|implemented)|✅\uFE0F? *[([—–]/iu,
  /[([](done|completed?)[)\]]\W*$/i,
];

function isDone({ head, blocks }: TaskSection): boolean {
  const boxes = blocks.filter(({ ticked }) => ticked !== undefined);
  if (head.ticked ?? MARKED_DONE.some((mark) => mark.test(head.text))) return true;
  return boxes.length > 0 && boxes.every(({ ticked }) => ticked);
}

function acceptanceOf(document: MarkdownDocument, blocks: Block[]): string[] {
  return blocks.flatMap(({ kind, text }, at) => {
    const field = kind === 'heading' ? { label: text, value: '' } : labelled(text);
    if (kind === 'code' || !field || !/^(acceptance( criteria)?|done when):?$/i.test(field.label)) return [];
    return field.value ? [field.value] : statements(document, itemsAfter(blocks, at));
  });
}

/** A fence that was never closed can swallow tasks, which must not vanish without a word. */
function hiddenTasks({ blocks }: MarkdownDocument, sections: TaskSection[]): Problem[] {
  const labels = new Set(sections.map(({ label }) => label));
  return blocks.flatMap(({ kind, text, language, unclosed, start }): Problem[] => {
    if (kind !== 'code' || (!unclosed && /^(markdown|md)$/.test(language ?? ''))) return [];
    const headings = text.match(/^#{2,6} .*/gm) ?? [];
    const lost = headings.map(taskName).find((name) => name && !labels.has(name.label));
    if (!lost) return [];
    const message = `Task ${lost.label} is inside the code block that starts here, so it is not a task. If it should be, close the block before it.`;
    return [{ severity: unclosed ? 'error' : 'warning', line: start + 1, message }];
  });
}
