import {
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type Node,
} from 'yaml';
import type * as z from 'zod';
import { messageOf, SetupError, type Problem } from './errors';

export type KeyPath = readonly PropertyKey[];

export interface YamlFile {
  text: string;
  value: unknown;
  /** The key and the value at this path, where they are written out. Keys match in any letter case. */
  nodesAt: (path: KeyPath) => { key?: Node; value?: Node };
  /** The line of the key or item at this path, or of its nearest ancestor. */
  lineOf: (path: KeyPath) => number;
  problemAt: (path: KeyPath, message: string, severity?: Problem['severity']) => Problem;
}

const MAX_EXPANSION = 10 * 1024 * 1024;
const NODE_SIZE = 32;

/**
 * The alias at which aliases have added more than 10 MB. The library counts uses instead, which refuses a
 * list that many jobs share.
 */
function findBomb(root: unknown): Node | undefined {
  const sizes = new Map<string, number>();
  let added = 0;
  let bomb: Node | undefined;
  const measure = (node: unknown): number => {
    if (isPair(node)) return measure(node.key) + measure(node.value);
    if (isAlias(node)) {
      const size = sizes.get(node.source) ?? 0;
      if ((added += size) > MAX_EXPANSION) bomb ??= node;
      return size;
    }
    if (!isNode(node)) return 0;
    // An alias inside its own anchor never ends.
    if (node.anchor) sizes.set(node.anchor, Infinity);
    const items: unknown[] = isCollection(node) ? node.items : [];
    const own = NODE_SIZE + (isScalar(node) ? (node.source?.length ?? 0) : 0);
    const size = items.reduce<number>((sum, item) => sum + measure(item), own);
    if (node.anchor) sizes.set(node.anchor, size);
    return size;
  };
  measure(root);
  return bomb;
}

/** Text pasted from a chat or a web page breaks in ways that the parser's message does not name. */
function adviceOn(text: string, offset: number): string {
  if (/^\s*```/.test(text)) return 'Remove the Markdown code fence around it';
  const [line = ''] = text.slice(text.lastIndexOf('\n', offset) + 1).split('\n', 1);
  return line.includes('\u00a0')
    ? 'Replace the no-break space on this line with a plain one'
    : 'Check the indentation and quotes here';
}

function childOf(node: unknown, part: PropertyKey): ReturnType<YamlFile['nodesAt']> {
  const asNode = (it: unknown) => (isNode(it) ? it : undefined);
  if (isSeq(node)) return { value: asNode(node.items[Number(part)]) };
  if (!isMap(node)) return {};
  const names = node.items.map(({ key }) => (isScalar(key) ? String(key.value) : ''));
  const exact = names.indexOf(String(part));
  const pair = node.items[exact < 0 ? names.findIndex((name) => name.toLowerCase() === part) : exact];
  return { key: asNode(pair?.key), value: asNode(pair?.value) };
}

/**
 * Throws a SetupError, with the line, for text that is not YAML. `numbersAsText` keeps numbers as they are
 * written, for files where 1.10 and 1.1, or 007 and 7, are different ids. `itemsAsText` does so for the numbers and
 * booleans of lists, which are the words of commands.
 */
export function parseYaml(
  text: string,
  file: string,
  { numbersAsText = false, itemsAsText = false } = {},
): YamlFile {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const refuse = (message: string, offset = 0) =>
    new SetupError([{ severity: 'error', file, line: lineCounter.linePos(offset).line, message }]);
  const broken = (cause: string, offset: number) =>
    refuse(`This is not valid YAML: ${cause}. ${adviceOn(text, offset)}.`, offset);
  const [error] = document.errors;
  if (error) throw broken(error.message, error.pos[0]);
  const bomb = findBomb(document.contents);
  if (bomb) {
    const message = 'With this alias, the file expands past the limit of 10 MB. Use fewer nested aliases.';
    throw refuse(message, bomb.range?.[0]);
  }
  if (numbersAsText || itemsAsText) {
    visit(document, {
      Scalar(place, node) {
        const isWord = itemsAsText && typeof place === 'number' && node.value !== null;
        if (isWord || (numbersAsText && typeof node.value === 'number')) node.value = node.source;
      },
    });
  }
  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: -1 });
  } catch (cause) {
    throw broken(messageOf(cause), Math.max(0, text.search(/\s\*\w/) + 1));
  }

  const nodesAt: YamlFile['nodesAt'] = (path) =>
    path.reduce<ReturnType<typeof childOf>>((at, part) => childOf(at.value, part), {
      value: document.contents ?? undefined,
    });
  const lineOf = (path: KeyPath): number => {
    const { key, value: node } = nodesAt(path);
    const offset = (key ?? node)?.range?.[0];
    if (offset === undefined && path.length > 0) return lineOf(path.slice(0, -1));
    return Math.max(1, lineCounter.linePos(offset ?? 0).line);
  };
  return {
    text,
    value,
    nodesAt,
    lineOf,
    problemAt: (path, message, severity = 'error') => ({ severity, file, line: lineOf(path), message }),
  };
}

export function formatKeyPath(path: KeyPath): string {
  const parts = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`));
  return parts.join('').replace(/^\./, '');
}

/** Checks the file against a schema. Throws a SetupError with one problem, at its line, for each mismatch. */
export function validateYaml<T>(yaml: YamlFile, schema: z.ZodType<T>, value = yaml.value): T {
  const result = schema.safeParse(value, {
    error: (issue) => (issue.input === undefined ? 'This key is required. Add it' : undefined),
  });
  if (result.success) return result.data;
  throw new SetupError(
    result.error.issues.flatMap((issue) => {
      if (issue.code !== 'unrecognized_keys') {
        const place = formatKeyPath(issue.path) || 'The top level';
        return yaml.problemAt(issue.path, `${place}: ${issue.message}.`);
      }
      const advice = issue.message.split('\n');
      return issue.keys.map((key, n) => {
        const path = [...issue.path, key];
        return yaml.problemAt(path, `Unknown key "${formatKeyPath(path)}". ${advice[n] ?? issue.message}.`);
      });
    }),
  );
}
