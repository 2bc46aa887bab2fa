import type * as z from 'zod';
import type { Problem } from '../../base/errors';
import { formatKeyPath, type KeyPath, type YamlFile } from '../../base/yaml-file';
import { quote } from '../validate';

export const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const squeeze = (key: string) => key.toLowerCase().replace(/[-_ ]/g, '');

/** Whether one slip turns one into the other: a letter added, dropped, changed or swapped with the next. */
function isSlip(a: string, b: string): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const restAgrees = (x: number, y: number) => a.slice(at + x) === b.slice(at + y);
  const swapped = a[at] === b[at + 1] && a[at + 1] === b[at] && restAgrees(2, 2);
  return swapped || restAgrees(1, 0) || restAgrees(0, 1) || restAgrees(1, 1);
}

export interface FieldRules<Schema> {
  /** Every field must have a default, so that what is left of a faulty map can still be used. */
  schema: Schema;
  /** Keys of the format that have no effect here. */
  ignored: readonly string[];
  /** What other tools call a key, to our name for it. */
  synonyms: ReadonlyMap<string, string>;
}

/** Reads the sound fields of a map. Faulty ones, and keys that look mistyped, are added to `problems`. */
export function readFields<Schema extends z.ZodObject>(
  map: Record<string, unknown>,
  { schema, ignored, synonyms }: FieldRules<Schema>,
  source: { yaml: YamlFile; at: KeyPath; problems: Problem[] },
): z.output<Schema> {
  const { yaml, at, problems } = source;
  const known = [...Object.keys(schema.shape), ...ignored];
  for (const key of Object.keys(map).filter((it) => !known.includes(it))) {
    const meant = synonyms.get(key) ?? known.find((it) => isSlip(squeeze(key), squeeze(it)));
    const message = `The key ${quote(key)} has no effect. Did you mean "${meant ?? ''}"?`;
    if (meant) problems.push(yaml.problemAt([...at, key], message, 'warning'));
  }

  const given = Object.entries(map).filter(([, value]) => value !== null && value !== '');
  const result = schema.safeParse(Object.fromEntries(given));
  if (result.success) return result.data;
  for (const { path, message } of result.error.issues) {
    problems.push(yaml.problemAt([...at, ...path], `${formatKeyPath([...at, ...path])}: ${message}.`));
  }
  const faulty = new Set(result.error.issues.map((issue) => issue.path[0]));
  return schema.parse(Object.fromEntries(given.filter(([key]) => !faulty.has(key))));
}
