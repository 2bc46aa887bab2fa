import { isAlias, isMap, isNode, isScalar, isSeq, type Node, type YAMLMap, type YAMLSeq } from 'yaml';
import type { Fix } from '../../base/errors';
import type { KeyPath, YamlFile } from '../../base/yaml-file';
import type { Mention } from './reader';

/* Small edits to the text, which leave its layout and comments alone. Each is undefined when it is not safe. */

type Edits = Fix['edits'] | undefined;

const startOf = (node: Node) => node.range?.[0] ?? 0;
const endOf = (node: Node) => node.range?.[1] ?? 0;
const insert = (at: number, text: string) => [{ start: at, end: at, text }];
const replace = (node: Node, text: string) => [{ start: startOf(node), end: endOf(node), text }];
const lineStart = (text: string, at: number) => text.lastIndexOf('\n', at - 1) + 1;

function lineEnd(text: string, at: number): number {
  const end = text.indexOf('\n', at - 1);
  return end < 0 ? text.length : end;
}

/** Quoted in JSON, and wherever YAML could read it as something else. */
function spell({ text }: YamlFile, value: string): string {
  const isPlain = /^[a-z][\w./*-]*$/i.test(value) && !/^(true|false|null)$/i.test(value);
  return isPlain && !/^\s*\{/.test(text) ? value : JSON.stringify(value);
}

const spellList = (yaml: YamlFile, values: string[]) => `[${values.map((it) => spell(yaml, it)).join(', ')}]`;

/** A change below an anchor would also change every place that refers to it. */
const isShared = (yaml: YamlFile, path: KeyPath) =>
  path.some((_, n) => yaml.nodesAt(path.slice(0, n + 1)).value?.anchor !== undefined);

export function renameKey(yaml: YamlFile, path: KeyPath, name: string): Edits {
  const { key } = yaml.nodesAt(path);
  return key && replace(key, spell(yaml, name));
}

export function replaceItem(yaml: YamlFile, path: KeyPath, value: string): Edits {
  const list = yaml.nodesAt(path.slice(0, -1)).value;
  const node = isScalar(list) ? list : yaml.nodesAt(path).value;
  return isScalar(node) && !node.type?.startsWith('BLOCK') ? replace(node, spell(yaml, value)) : undefined;
}

export function removeItem(yaml: YamlFile, path: KeyPath): Edits {
  const { text } = yaml;
  const list = yaml.nodesAt(path.slice(0, -1)).value;
  const node = yaml.nodesAt(path).value;
  if (!isSeq(list) || !node || list.items.length < 2 || isShared(yaml, path)) return undefined;
  const [start, end] = [startOf(node), endOf(node)];
  if (!list.flow) {
    const hasComment = text.slice(end, lineEnd(text, end)).trim() !== '';
    const dash = text.lastIndexOf('-', start - 1);
    const from = hasComment ? dash : lineStart(text, dash) - 1;
    return [{ start: from, end, text: '' }];
  }
  const commaAfter = /^\s*, */.exec(text.slice(end))?.[0];
  if (commaAfter) return [{ start, end: end + commaAfter.length, text: '' }];
  const previous = list.items[Number(path.at(-1)) - 1];
  if (!isNode(previous)) return undefined;
  const between = text.slice(endOf(previous), start);
  return [{ start: endOf(previous), end, text: between.replace(/^\s*, */, '') }];
}

/** Where an item of a list stands, and how to remove it. The only one leaves `[]`, and may stand without its list. */
export function mentionAt(yaml: YamlFile, path: KeyPath): Mention {
  const { key, value: list } = yaml.nodesAt(path.slice(0, -1));
  const line = yaml.lineOf(path);
  if (!key || !list || isShared(yaml, path)) return { line };
  if (isScalar(list))
    return { line, removal: list.type?.startsWith('BLOCK') ? undefined : replace(list, '[]') };
  if (!isSeq(list) || list.items.length > 1) return { line, removal: removeItem(yaml, path) };
  if (list.flow) return { line, removal: replace(list, '[]') };
  const { text } = yaml;
  const item = yaml.nodesAt(path).value;
  const itemLine = item && {
    start: lineStart(text, startOf(list)) - 1,
    end: lineEnd(text, endOf(item)),
    text: '',
  };
  return { line, removal: itemLine && [...insert(text.indexOf(':', endOf(key)) + 1, ' []'), itemLine] };
}

function addItem(yaml: YamlFile, list: YAMLSeq, value: string): Edits {
  const { text } = yaml;
  const last = list.items.at(-1);
  if (!isNode(last)) return insert(startOf(list) + 1, spell(yaml, value));
  if (list.flow) return insert(endOf(last), `, ${spell(yaml, value)}`);
  const indent = ' '.repeat(startOf(list) - lineStart(text, startOf(list)));
  return insert(lineEnd(text, endOf(last)), `\n${indent}- ${spell(yaml, value)}`);
}

/** After the first entry, which is usually the id, when that is a single value. */
function addEntry({ text }: YamlFile, map: YAMLMap, entry: string): Edits {
  const { key, value } = map.items[0] ?? {};
  if (!isNode(key)) return undefined;
  const first = isScalar(value) && value.value !== null ? value : undefined;
  if (map.flow) return first ? insert(endOf(first), `, ${entry}`) : insert(startOf(key), `${entry}, `);
  const lineBreak = `\n${' '.repeat(startOf(key) - lineStart(text, startOf(key)))}`;
  return first
    ? insert(lineEnd(text, endOf(first)), lineBreak + entry)
    : insert(startOf(key), entry + lineBreak);
}

/** Adds to the list at `path`, which may be missing, empty, a single value, an alias or merged in. */
export function appendItem(yaml: YamlFile, path: KeyPath, value: string): Edits {
  if (isShared(yaml, path)) return undefined;
  const { key, value: node } = yaml.nodesAt(path);
  if (isSeq(node)) return addItem(yaml, node, value);
  const present = path.reduce((it, part) => (it as Record<PropertyKey, unknown> | null)?.[part], yaml.value);
  const kept = [isScalar(node) ? node.value : present].flat().filter((it) => typeof it === 'string');
  const list = spellList(yaml, [...kept.filter(Boolean), value]);
  if (!key) {
    const map = yaml.nodesAt(path.slice(0, -1)).value;
    return isMap(map) ? addEntry(yaml, map, `${spell(yaml, String(path.at(-1)))}: ${list}`) : undefined;
  }
  if (!isAlias(node) && (!isScalar(node) || node.type?.startsWith('BLOCK'))) return undefined;
  const isBlank = startOf(node) === endOf(node);
  return isBlank ? insert(yaml.text.indexOf(':', endOf(key)) + 1, ` ${list}`) : replace(node, list);
}

/** Gives a key a plain word as its value, in the quotes that the old one had. */
export function setWord(yaml: YamlFile, path: KeyPath, word: string): Edits {
  const map = yaml.nodesAt(path.slice(0, -1)).value;
  const { key, value } = yaml.nodesAt(path);
  if (isShared(yaml, path) || !isMap(map)) return undefined;
  if (!key) return addEntry(yaml, map, `${spell(yaml, String(path.at(-1)))}: ${word}`);
  if (!isScalar(value) || value.type?.startsWith('BLOCK')) return undefined;
  if (startOf(value) === endOf(value)) return insert(yaml.text.indexOf(':', endOf(key)) + 1, ` ${word}`);
  const quote = value.type === 'PLAIN' ? '' : yaml.text.charAt(startOf(value));
  return replace(value, quote + word + quote);
}
