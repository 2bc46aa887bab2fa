import { posix } from 'node:path';
import { addToList } from '../../base/values';
import { idsIn, lineage } from '../traces';
import { type Requirement } from './requirements';

export interface Skeleton {
  /** From the skeleton's folder. */
  name: string;
  text: string;
}

const MAX_WORDS_IN_NAME = 6;

const DEFINITIONS = [
  /\b(?:def[np]?|defmodule|function|func|fun|fn|sub|proc|procedure|class|struct|enum|interface|trait|type|record|object|module|protocol|table)[ *]+(?:self\.|\([^()\n]{0,80}\) )?([A-Za-z_]\w*)/gi,
  /^(?:export |pub )?(?:(?:const|let|var|val|static) )?([A-Za-z_]\w*) ?(?:=|::?|<-)/gm,
  // Methods and C-like functions, which have no keyword.
  /\b([A-Za-z_]\w*) ?\([^()\n]{0,300}\)(?:[^\n;=(){]{0,80}\n? *\{|;$)/gm,
];

/** In prose, these are far more often plain words than the symbol or folder of that name. */
const COMMON = new Set(
  'a an and the of to in is it that for if or not with while switch catch return get set new run main init name value type data error result string constructor src lib app'.split(
    ' ',
  ),
);

const FOR_EVERY_FILE =
  /\b(all|every|each|any|no) (\w+ )?(files?|modules?|functions?|methods?|class(es)?|code|components?)\b(?! (in|of|under) )|\b(everywhere|throughout)\b/i;

const wordsOf = (text: string) =>
  (
    text.replace(/(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})/gu, ' ').match(/[\p{L}\d]+/gu) ?? []
  ).map((word) =>
    word
      .toLowerCase()
      .replace(/(?<=...)ies$/, 'y')
      .replace(/(?<=..[^s])s$/, ''),
  );

/** `UserStore`, `user_store` and "user stores" have one key. */
const keyOf = (name: string) => wordsOf(name).join('');

function keysIn(text: string): string[] {
  const words = wordsOf(text);
  return words.flatMap((_, at) =>
    words.slice(at, at + MAX_WORDS_IN_NAME).map((__, n, run) => run.slice(0, n + 1).join('')),
  );
}

function keysOfSkeleton({ name, text }: Skeleton): string[] {
  const { dir, base, name: stem } = posix.parse(name);
  const symbols = DEFINITIONS.flatMap((form) => Array.from(text.matchAll(form), ([, symbol = '']) => symbol));
  const names = [stem, ...stem.split('.', 1), ...dir.split('/'), ...symbols].map(keyOf);
  return [keyOf(base), ...names.filter((key) => key.length > 1 && !COMMON.has(key))];
}

function indexBy<T>(items: readonly T[], keysOf: (item: T) => string[]): (keys: string[]) => T[] {
  const index = new Map<string, T[]>();
  for (const item of items) {
    for (const key of new Set(keysOf(item))) addToList(index, key, item);
  }
  return (keys) => [...new Set(keys)].flatMap((key) => index.get(key) ?? []);
}

/** Gives the skeletons that a requirement names, or that cite it. Empty when nothing ties it to any. */
export function concernFinder<T extends Skeleton>(
  skeletons: readonly T[],
): (requirement: Requirement) => Set<T> {
  const named = indexBy(skeletons, keysOfSkeleton);
  const citing = indexBy(skeletons, ({ text }) => idsIn(text));
  const citingPartOf = indexBy(skeletons, ({ text }) => idsIn(text).flatMap(lineage));
  return ({ text, leads, id }) => {
    const ids = [...(id ? [id] : []), ...leads.flatMap(idsIn)];
    const found = [leads, text].flat().flatMap((it) => named(keysIn(it)));
    const isGeneral =
      FOR_EVERY_FILE.test(text) || /^\W*(general|global|cross-cutting)\b/i.test(leads.at(-1) ?? '');
    return new Set(isGeneral ? skeletons : [...found, ...citing(ids.flatMap(lineage)), ...citingPartOf(ids)]);
  };
}
