import { isMap } from '../../base/schemas';

/* Reads the JSON of models and other tools, which spell keys and words as they please. */

export type Fields = Record<string, unknown>;

/** An object's fields under snake_case names, so that `filePath` and `File Path` are `file_path`. */
export function fieldsOf(value: unknown): Fields | undefined {
  if (!isMap(value)) return undefined;
  const snake = (key: string) => toWord(key.replace(/([a-z])([A-Z])/g, '$1_$2'));
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [snake(key), field]));
}

export const toWord = (text = ''): string =>
  text
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, '_');

/** The first of these fields that holds any text. */
export function textOf(fields: Fields, ...names: string[]): string | undefined {
  return names.map((name) => fields[name]).find((v): v is string => typeof v === 'string' && v.trim() !== '');
}

/** Turns "each meaning and its other spellings" into a look-up by spelling. */
export function vocabulary<T extends string>(spellings: Record<T, string>): Map<string, T> {
  return new Map(
    (Object.entries(spellings) as [T, string][]).flatMap(([meaning, others]) =>
      [meaning, ...others.split(' ')].map((word) => [word, meaning] as const),
    ),
  );
}

/** The entries of the lists under `key`. An entry that is not an object has no fields. */
export const entriesOf = (objects: readonly Fields[], key: string): Fields[] =>
  objects.flatMap((it) => [it[key] ?? []].flat()).map((entry) => fieldsOf(entry) ?? {});

/** Which of the items that a prompt numbered from 1 an entry means, counted from 0. */
export function itemMeantBy(entry: Fields): number | undefined {
  const id = entry.id ?? entry.finding_id ?? entry.number;
  const digits =
    typeof id === 'string' || typeof id === 'number' ? /^#?(\d+)$/.exec(`${id}`)?.[1] : undefined;
  return digits === undefined ? undefined : Number(digits) - 1;
}

const YES_OR_NO = vocabulary({
  yes: 'true met pass passed upheld uphold confirmed confirm',
  no: 'false unmet not_met fail failed refuted refute',
});

/** Undefined unless one of these fields says plainly yes or no. */
export function yesOrNo(entry: Fields, ...names: string[]): boolean | undefined {
  const value = names.map((name) => entry[name]).find((it) => it !== undefined);
  if (typeof value !== 'string') return typeof value === 'boolean' ? value : undefined;
  const word = YES_OR_NO.get(toWord(value));
  return word && word === 'yes';
}

/** Wrappers write an empty list for a reviewer that died, and say so beside it. */
export function reportedFailure(fields: Fields): string | undefined {
  const failed = fields.success === false || Boolean(fields.error);
  if (!failed) return undefined;
  return textOf({ ...fieldsOf(fields.error), ...fields }, 'error', 'message') ?? 'no reason was given';
}
