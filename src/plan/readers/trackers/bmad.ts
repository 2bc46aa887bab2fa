import { oneLine } from '../../../base/text';
import {
  parseMarkdown,
  plain,
  sourceOf,
  splitBefore,
  withoutSections,
  type Block,
  type MarkdownDocument,
} from '../../markdown/blocks';
import { warning, type Reader } from '../reader';
import { readBacklog, stateOf, type Item } from './items';

const TASKS = /^\W*tasks( ?(\/|&|and) ?sub-?tasks)?\W*$/i;
const CRITERIA = /^\W*acceptance criteria/i;
/** What BMAD's own agents fill in after the work. */
const RECORDS = /^\W*(status|dev agent record|change log|qa results|(senior developer|code) review)\b/i;
const LABEL = /^(?:task\s*(\d+(?:\.\d+)*[a-z]?)\b|t?(\d+)[.:)](?!\d))[\s.:)—–-]*/i;
const CITED = /\s*\(ACs?\b:?([^)]*)\)/i;

/** A story of BMAD's. Each box at the top of "Tasks / Subtasks" is a job. */
export const bmad: Reader = {
  format: 'bmad',
  recognizes(text, file) {
    const titles = parseMarkdown(text).blocks.flatMap((it) => (it.kind === 'heading' ? plain(it.text) : []));
    const isStory = titles.some((it) => /^story \d+[.-]\d/i.test(it)) || /(^|\/)_bmad-output\//i.test(file);
    return titles.some(
      (it) => TASKS.test(it) && (isStory || (/sub/i.test(it) && titles.some((it) => CRITERIA.test(it)))),
    );
  },
  read(text, file, tracked) {
    const document = parseMarkdown(text);
    const { blocks } = document;
    const criteria = criteriaOf(document, under(blocks, CRITERIA));
    const { tasks, loose, rest } = splitTasks(under(blocks, TASKS));
    const status = /^[\s#*_>-]*status[*_]*[:\n][\s*_`:]*(?:[^\w\s]+ )?([\w-]+)/im.exec(text)?.[1] ?? 'open';
    const isDone = stateOf(status) === 'done';
    const starts = Array.from(text.matchAll(/(?<![^\n])/g), ({ index }) => index);
    const ids = new Set<string>();
    const items = tasks.map((task, at): Item => {
      const [head] = task;
      const name = plain(head.text.split('\n')[0] ?? '');
      const [label = '', named, numbered] = LABEL.exec(name) ?? [];
      let id = `task-${named ?? numbered ?? at + 1}`;
      if (ids.has(id)) id += `-${at + 1}`;
      ids.add(id);
      const boxes = task.filter(({ ticked }) => ticked !== undefined);
      const isTicked = head.ticked ?? (boxes.length > 0 && boxes.every(({ ticked }) => ticked));
      const edits = boxes.flatMap(({ ticked, start: line }) => {
        const box = ticked ? null : /\[[ ~-]?\]/.exec(document.lines[line] ?? '');
        const start = (starts[line] ?? 0) + (box?.index ?? 0);
        return box ? { start, end: start + box[0].length, text: '[x]' } : [];
      });
      const body = sourceOf(document, task);
      return {
        id,
        title: name.slice(label.length).replace(CITED, ''),
        line: head.start + 1,
        status: isDone || isTicked ? 'done' : 'open',
        body,
        prose: body,
        acceptance: cited(name, criteria),
        tick: { edits },
      };
    });
    const left = isDone ? [] : loose.filter(({ ticked }) => !ticked);
    const message =
      'These boxes belong to no numbered task, so they are on your checklist. To have them built, put them under a "- [ ] Task N:" box.';
    const notes = left.slice(0, 1).map(({ start }) => warning(start + 1, message));
    const background = withoutSections(blocks, (title) =>
      [TASKS, CRITERIA, RECORDS].some((it) => it.test(title)),
    );
    const backlog = {
      feature: plain(blocks.find(({ kind }) => kind === 'heading')?.text ?? ''),
      context: sourceOf(document, [...background, ...rest]),
      acceptance_criteria: criteria,
      checklist: left.map((box) => oneLine(box.text)),
      items,
      inOrder: true,
      notes,
    };
    return readBacklog(backlog, file, tracked);
  },
};

function under(blocks: Block[], title: RegExp): Block[] {
  const start = blocks.findIndex(({ kind, text }) => kind === 'heading' && title.test(plain(text)));
  const rest = start < 0 ? [] : blocks.slice(start + 1);
  const end = rest.findIndex(({ kind, depth }) => kind === 'heading' && depth <= (blocks[start]?.depth ?? 0));
  return end < 0 ? rest : rest.slice(0, end);
}

/** Where tasks are numbered, the boxes under a heading with no such task are `loose`. */
function splitTasks(blocks: Block[]) {
  const isNumbered = ({ text }: Block) => LABEL.test(plain(text));
  const isTopBox = (it: Block) => it.kind !== 'heading' && it.ticked !== undefined && it.depth <= 1;
  const byHeading =
    !blocks.some((it) => isTopBox(it) && /^task/i.test(plain(it.text))) &&
    blocks.some((it) => it.kind === 'heading' && isNumbered(it));
  const hasNumbers = byHeading || blocks.some((it) => isTopBox(it) && isNumbered(it));
  const tasks: [Block, ...Block[]][] = [];
  const [loose, rest]: [Block[], Block[]] = [[], []];
  let task: Block[] | undefined;
  let isAside = false;
  for (const block of blocks) {
    const isHeading = block.kind === 'heading';
    const opens = byHeading
      ? isHeading && isNumbered(block)
      : isTopBox(block) && (!isAside || isNumbered(block));
    if (opens) {
      tasks.push([block]);
      [task, isAside] = [tasks.at(-1), false];
      continue;
    }
    if (isHeading && !(byHeading && block.depth > (task?.[0]?.depth ?? Infinity)))
      [task, isAside] = [undefined, hasNumbers];
    (task ?? (block.ticked === undefined ? rest : loose)).push(block);
  }
  return { tasks, loose, rest };
}

/** A criterion is a heading's section where there are headings, and else an item of the list. */
function criteriaOf(document: MarkdownDocument, blocks: Block[]): string[] {
  const byHeading = blocks.some(({ kind, text }) => kind === 'heading' && /^\W*(AC|\d)/i.test(text));
  const groups = splitBefore(blocks, (it) =>
    byHeading ? it.kind === 'heading' : it.opensItem && it.depth === 1,
  );
  return groups.map((group) => oneLine(sourceOf(document, group).replace(/^#+|^\s*[-*+] /, '')));
}

/** The criteria that "(AC: #1, 3-5)" points to, by the numbers that they carry. */
function cited(name: string, criteria: string[]): string[] {
  const ranges = Array.from(CITED.exec(name)?.[1]?.matchAll(/(\d+)(?:\s*[-–]\s*#?(\d+))?/g) ?? []);
  return criteria.filter((criterion) => {
    const number = Number(/^\W*(?:AC\W*)?(\d+)/i.exec(criterion)?.[1]);
    return ranges.some(([, first, last = first]) => number >= Number(first) && number <= Number(last));
  });
}
