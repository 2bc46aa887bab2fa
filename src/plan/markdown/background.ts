import { posix } from 'node:path';
import { faultOfPath, patternsOf } from '../patterns';
import { faultOfSyntax } from '../validate';
import {
  codeSpans,
  LIST_MARK,
  plain,
  sourceOf,
  splitBefore,
  valuesUnder,
  type Block,
  type MarkdownDocument,
} from './blocks';
import { HAND_OFF, isBanner } from './directions';
import { PARTITION_HEADING } from './partition-map';

const CONSTRAINTS = /^(global constraints|cross-cutting requirements)\b/i;
const CRITERIA = /^(acceptance criteria|success criteria|definition of done)\b/i;
const SCHEDULE = /^(task dependenc|dependency graph|dispatch dag|execution order)/i;
const DROPPED = [HAND_OFF, SCHEDULE, PARTITION_HEADING];

/** Reads what a plan says outside its tasks. */
export function readBackground(document: MarkdownDocument, blocks: readonly Block[], file: string) {
  const [first] = blocks.filter((block) => block.kind === 'heading');
  const isOnTop = blocks.every(
    (block) => block === first || block.kind !== 'heading' || block.depth >= (first?.depth ?? 0),
  );
  const isSection = [CONSTRAINTS, CRITERIA].some((name) => name.test(plain(first?.text ?? '')));
  const title =
    first && isOnTop && !isSection && (first.depth === 1 || first === blocks[0]) ? first : undefined;

  const [context, constraints, criteria]: [Block[], Block[], Block[]] = [[], [], []];
  let part = context;
  let level = Infinity;
  for (const block of blocks) {
    if (block === title || block.kind === 'rule' || isBanner(block)) continue;
    if (block.kind === 'heading' && block.depth <= level) {
      const name = plain(block.text).replace(/^[\d.]+ /, '');
      if (CONSTRAINTS.test(name)) part = constraints;
      else if (CRITERIA.test(name)) part = criteria;
      else part = DROPPED.some((it) => it.test(name)) ? [] : context;
      level = part === context ? Infinity : block.depth;
    }
    part.push(block);
  }
  const filled = context.filter((block, at, all) => {
    const next = all[at + 1];
    return block.kind !== 'heading' || (next && (next.kind !== 'heading' || next.depth > block.depth));
  });

  const audits = documentsUnder(/^audits?\b/i, blocks, file);
  const names = audits.map((path) => posix.basename(posix.dirname(path)));
  return {
    title: title && plain(title.text).replace(/[\s:—–-]+(implementation )?plan$/i, ''),
    spec_path: documentsUnder(/^(design )?(spec|design|prd)(ification| doc(ument)?)?$/i, blocks, file)[0],
    audits: Object.fromEntries(
      audits.map((path, n) => [new Set(names).size === names.length ? (names[n] ?? path) : path, path]),
    ),
    context: sourceOf(document, filled),
    global_constraints: statements(document, constraints),
    acceptance_criteria: statements(document, criteria),
  };
}

/** One text for each paragraph or top list item, with all that stands below it. */
export function statements(document: MarkdownDocument, blocks: readonly Block[]): string[] {
  const body = blocks.filter(({ kind }) => kind !== 'heading');
  const groups = splitBefore(body, (it) => it.kind === 'paragraph' && it.depth <= (it.opensItem ? 1 : 0));
  return groups.map((group) => sourceOf(document, group).replace(LIST_MARK, ''));
}

/** The documents of the repository that a field such as `**Spec:**` names. */
function documentsUnder(name: RegExp, blocks: readonly Block[], file: string): string[] {
  return valuesUnder(name, blocks)
    .flatMap((text) => {
      const link = /\]\(([^()\s#:]+)/.exec(text)?.[1];
      const path = link ?? codeSpans(text)[0] ?? text.split(/\s/)[0] ?? '';
      const isRelative = /^\.\.?\//.test(path) || (link !== undefined && !link.includes('/'));
      return isRelative ? posix.join(posix.dirname(file), path) : path;
    })
    .flatMap((glob) => (faultOfSyntax(glob) ? [] : patternsOf(glob).map(({ text }) => text)))
    .filter((path) => /^[^\s*]+\.\w+$/.test(path) && !faultOfPath(path));
}
