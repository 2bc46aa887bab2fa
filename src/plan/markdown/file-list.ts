import { posix } from 'node:path';
import { escapeGlob, globMatcher } from '../../base/glob';
import type { TrackedFiles } from '../tracked-files';
import { fieldsOf, itemsAfter, labelled, plain, valuesUnder, type Block } from './blocks';

type Access = 'create' | 'write' | 'read';

/** A file, folder or glob as a plan names it, not yet escaped. */
export interface NamedPath {
  path: string;
  access: Access;
  /** From 1. */
  line: number;
}

const CREATES = /^(creat|new|add|generat|scaffold)/i;
const WRITE_VERBS =
  'create|new|add|modify|modified|edit|update|change|rewrite|replace|extend|append|write|test|delete|remove|rename|move|regenerate|generate';
const READS =
  /\b(ref|references?|referenced|read(-only)?|check|verify|inspect|review|see|consult|context|run|uses?|reuse|keep|unchanged|untouched|no (code )?(changes?|edits?)|(do not|don't|never) (modify|edit|touch|change)|not (modified|changed))\b/i;
const WRITES = new RegExp(String.raw`(?<!\b(?:no|not|n't|never) (?:code )?)\b(${WRITE_VERBS})\b`, 'i');
export const READ_NOTE =
  /^[\s(—–:,-]*(read[- ]only|(read )?for (context|reference)\b|(reference|context|(existing )?(pattern|example) to follow)( only)?\s*(\)|$|[,;—])|unchanged\s*(\)|$|[,;—])|no (changes?|edits?)( needed| required)?\s*(\)|$|[,;—.])|(do not|don't) (modify|edit|touch|change)\s*(\)|$|[,;.])|owned by)/i;
const COPIED = /^ ?(→|->|=>|to|into) ?`/;
/** Whole labels: in a sentence these words say nothing about access. */
const CITES = /^(patterns?( to follow)?|follows?|mirrors?|based on|depends( on)?)$/i;
const NOTHING = /^(none|nothing|n\/a|no\b)/i;
const NO_FILES =
  /^\W*(none|nothing|n\/a|no (?!new\b)(\w+ ){0,2}(files?|edits?|changes?))\b(?! (yet|known|new))/i;
const SCRATCH = /\b(temp|temporary|scratch|not committed)\b/i;

export const FILES_LABEL =
  /^((new|modified|changed|affected|target|key|test|reference|read-only) )?files?\b(\(s\))?( (to|for|changed|touched|modified|created|affected|involved)\b[\w /]{0,25})?( ?\(.*\))?:?$/i;
const NAMES_WITHOUT_DOT = /^(\w*file|LICEN[CS]E|README|CHANGELOG|NOTICE|CODEOWNERS|VERSION|BUILD|WORKSPACE)$/;

const IN_A_CHECKOUT = /^(?:~|(?:[a-z]:)?\/(?:users|home)\/[^/]+)\/(.{1,500})$/i;

/** Plans spell paths from the author's home. The part below their checkout starts with something tracked here. */
function withinRepository(belowHome: string, tracked: TrackedFiles): string | undefined {
  const names = belowHome.split('/');
  if (names[0]?.startsWith('.')) return undefined;
  const endings = names.slice(1).map((_, at) => names.slice(at + 1).join('/'));
  return (
    endings.find((it) => tracked.has(it) || tracked.hasFolder(posix.dirname(it))) ??
    endings.findLast((it) => tracked.hasFolder(it.split('/')[0] ?? ''))
  );
}

/** The path that a word or code span spells, without line numbers; undefined when it is something else. */
export function toPath(word: string, tracked: TrackedFiles): string | undefined {
  if (tracked.has(word)) return word;
  const path = word
    .replaceAll('\\', '/')
    .replace(/(?<=..)(:[^/]*|#L\d.*| \(.*\)| ~?L?\d[\d\s,–-]*)$/, '')
    .replace(/^(\.\/)+/, '')
    .replace(/\{[^{}]*\}/g, (options) => options.replaceAll(', ', ','))
    .replace(IN_A_CHECKOUT, (whole, below: string) => withinRepository(below, tracked) ?? whole)
    // Parts that are filled in later, as in the name of a migration.
    .replace(/<[^<>/]+>|\{(timestamp|date)\}|YYYY[-_MDHS]*[DS]|X{3,}|N{3,}/gi, (part) =>
      /^[xn]/.test(part) ? part : '*',
    )
    .replace(/(?<=\/)(\.\.\.|…)(?=\/|$)/g, '**');
  if (tracked.hasFolder(path)) return `${path}/`;
  const hasExtension = /\.[a-z\d*{},]*[a-z*}]\w*$/i.test(path);
  const isSpaced = /\s/.test(path) && !(hasExtension && /^[^\s/]+\//.test(path) && !/ -|[,;]/.test(path));
  if (isSpaced || /^[$!@-]|^\w+:\/\/|["'=|;]|\w\(.*\)$|^[*/.]*$/.test(path)) return undefined;
  return path.includes('/') || hasExtension || NAMES_WITHOUT_DOT.test(path) || tracked.has(path)
    ? path
    : undefined;
}

function accessOf(words: string): Access | undefined {
  if (WRITES.test(words)) return CREATES.test(plain(words).replace(/^\W+/, '')) ? 'create' : 'write';
  return READS.test(words) ? 'read' : undefined;
}

const PIECE = /`([^`]+)`|\((?:`[^`]*`|\([^()]*\)|[^()`])*\)(?![/\w])|(?:\{[^{}`\n]{1,200}\}|[^\s`,;])+|[,;]/g;
const JOINS = /^(([,;·+&/→]|->|=>|and|or|to|plus)( |$))*$/i;
const NEW_VERB = new RegExp(
  String.raw`(?:^|[;·.,] ?|\b(?:and|then) )(${WRITE_VERBS}|reference|read|check):?$`,
  'i',
);

/**
 * The paths of one entry, such as "Modify: `a.ts` (`main`), `b.ts` — as in `c.ts`".
 * Those that the description only mentions are there to be read.
 */
export function pathsOfEntry(
  text: string,
  line: number,
  inherited: Access,
  tracked: TrackedFiles,
): NamedPath[] {
  const field = labelled(text);
  if (field && SCRATCH.test(field.label)) return [];
  let access = CITES.test(field?.label ?? '') ? 'read' : (accessOf(field?.label ?? '') ?? inherited);
  const entry = (field?.value ?? text).replace(/\[([^[\]]+)\]\([^()\s]*\)(?!\/)/g, '$1').slice(0, 10_000);
  const found: NamedPath[] = [];
  let gap: string[] = [];
  let listing = true;
  for (const { 0: piece, 1: span, index } of entry.matchAll(PIECE)) {
    if (/^\(.*\)$/s.test(piece)) continue;
    const word = span?.trim() ?? piece.replace(/^\*\*(?!\/)|(?<!\/)\*\*$/g, '').replace(/[.:]$/, '');
    // "Create: `gradlew`"
    const isNewName =
      access === 'create' && piece === entry && /^\w[\w-]*$/.test(span ?? '') && !NOTHING.test(word);
    const path = isNewName ? word : toPath(word, tracked);
    const before = plain(gap.join(' ')).replaceAll(' ,', ',');
    const verb = NEW_VERB.exec(before)?.[1];
    const follows: boolean = verb !== undefined || (listing && JOINS.test(before));
    const isBareWord =
      span === undefined && !(follows && (/\.\w|\/$|\/.*\//.test(word) || !word.includes('/')));
    if (path === undefined || isBareWord || (!follows && !/^[^/].*\/|\.\w{1,5}$/.test(path))) {
      gap.push(piece);
      continue;
    }
    if (verb) access = accessOf(verb) ?? access;
    else if (found.length === 0 && !follows) access = accessOf(before) ?? access;
    listing = follows || (found.length === 0 && !NOTHING.test(before));
    const after = entry.slice(index + piece.length, index + piece.length + 80);
    const isNoted = READ_NOTE.test(after) || (/^copy/i.test(field?.label ?? entry) && COPIED.test(after));
    // "Modify all `.cs` files"
    const isKind = !path.includes('/') && /\b(all|every|each)\b/i.test(before) && /^ files?\b/i.test(after);
    const named = isKind ? `**/${path.replace(/^\./, '*.')}` : path;
    const whole = access === 'create' ? named : complete(named, found.at(-1)?.path, tracked);
    found.push({ path: whole, access: listing && !isNoted ? access : 'read', line });
    gap = [];
  }
  return found;
}

/** Plans shorten paths: "`src/a.ts`, `b.ts`". */
function complete(path: string, previous: string | undefined, tracked: TrackedFiles): string {
  const sibling = posix.join(posix.dirname(previous ?? ''), path);
  return !tracked.has(path) && !path.includes('/') && tracked.has(sibling) ? sibling : path;
}

function readItems(items: Block[], access: Access, tracked: TrackedFiles): NamedPath[] {
  const found: NamedPath[] = [];
  const top = items[0]?.depth ?? 0;
  let parent: Access | undefined;
  for (const { kind, text, depth, start, ticked, cells } of items) {
    const label = labelled(text)?.label ?? '';
    const isOtherField = /^(step\b|\d|interfaces?|acceptance|consumes|produces|expected)/i.test(label);
    if (isOtherField || /^\W*step \d/i.test(text) || (ticked !== undefined && items[0]?.ticked === undefined))
      break;
    if (kind === 'code' || (ticked !== undefined && !accessOf(label))) continue;
    if (cells) {
      const stated = cells.map((cell) =>
        cell.split(' ').length <= 3 && !cell.includes('`') ? accessOf(cell) : undefined,
      );
      const paths = cells.map((cell) =>
        pathsOfEntry(cell, start + 1, stated.find(Boolean) ?? access, tracked),
      );
      found.push(...(paths.find((it) => it.length > 0) ?? []));
      continue;
    }
    // Bullets below a path describe it. Those below a bare "Create:" are its paths.
    const inherited = depth === top ? access : parent;
    const paths = readLines(text, start + 1, inherited ?? 'read', tracked);
    if (inherited) found.push(...paths);
    if (depth === top)
      parent = paths.length === 0 && !CITES.test(label) ? (accessOf(text) ?? access) : undefined;
  }
  return found;
}

/** Entries on lines of their own, with no bullets between them. */
const readLines = (text: string, line: number, access: Access, tracked: TrackedFiles) =>
  text.split(/\n(?=\**[\w -]{2,20}\**:\**\s)/).flatMap((entry) => pathsOfEntry(entry, line, access, tracked));

/** "Files: none", or a list that starts with "No source edits". */
export const listsNoFiles = (blocks: readonly Block[]): boolean =>
  valuesUnder(FILES_LABEL, blocks).some((value) => NO_FILES.test(plain(value)));

/** The paths under a task's `**Files:**` label, or under labels such as `**Create:**` when it has none. */
export function readFileList(blocks: readonly Block[], tracked: TrackedFiles): NamedPath[] {
  const listed: NamedPath[][] = [];
  const loose: NamedPath[][] = [];
  let stepsBegan = false;
  for (const [at, block] of blocks.entries()) {
    if (block.kind !== 'paragraph' && block.kind !== 'heading') continue;
    stepsBegan ||= /^\W*step \d/i.test(block.text);
    const fields = fieldsOf(block.text);
    for (const [n, field] of fields.entries()) {
      const { label, value } = labelled(field) ?? { label: plain(field), value: '' };
      const isFiles =
        FILES_LABEL.test(label) && !(stepsBegan && block.depth > 0 && block.kind === 'paragraph');
      const isVerb = !stepsBegan && label.split(' ').length <= 2 && !/^run/i.test(label) && accessOf(label);
      if (!isFiles && !isVerb) continue;
      const access = accessOf(label) ?? 'write';
      const items = n === fields.length - 1 ? itemsAfter(blocks, at) : [];
      const next = blocks[at + 1];
      const isFenced = isFiles && !value && next?.kind === 'code';
      const inline = isFenced ? next.text.split('\n') : [value];
      const paths = [
        ...inline.flatMap((text) => readLines(text, block.start + 1, access, tracked)),
        ...(isFiles || !value
          ? readItems(
              value
                ? items.filter((it) => accessOf(labelled(it.text)?.label ?? '') && it.ticked === undefined)
                : items,
              access,
              tracked,
            )
          : []),
      ];
      (isFiles || block.depth === 0 ? listed : loose).push(paths);
    }
  }
  const stated = listed.flat();
  return stated.some(({ access }) => access !== 'read') ? stated : [...stated, ...loose.flat()];
}

/** A path with a star or alternatives is a glob already. Any other is meant letter for letter. */
export function toGlob(path: string, tracked: TrackedFiles): string {
  return /\*|\{[^{}]*,[^{}]*\}/.test(path) && !tracked.has(path) ? path : escapeGlob(path);
}

/** Never throws: a pattern that cannot be parsed matches nothing here, and the check reports it. */
export function pathMatcher(paths: readonly string[], tracked: TrackedFiles): (path: string) => boolean {
  try {
    return globMatcher(paths.map((path) => toGlob(path, tracked)));
  } catch {
    return () => false;
  }
}
