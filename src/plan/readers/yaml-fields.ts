import type * as z from 'zod';
import type { Fix, Problem } from '../../base/errors';
import { formatKeyPath, type KeyPath, type YamlFile } from '../../base/yaml-file';
import { nameMeant } from '../spelling';
import { quote } from '../validate';
import { renameKey } from './yaml-edits';

/** A key that is also there in lower case stays as it is, and is reported as having no effect. */
export const withLowerCaseKeys = (map: Record<string, unknown>): Record<string, unknown> =>
  Object.fromEntries(
    Object.entries(map).map(([key, value]) => [
      Object.hasOwn(map, key.toLowerCase()) ? key : key.toLowerCase(),
      value,
    ]),
  );

/** A key with nothing after it is the same as no key. */
export const given = (map: Record<string, unknown>): Record<string, unknown> =>
  Object.fromEntries(
    Object.entries(withLowerCaseKeys(map)).filter(([, value]) => value !== null && value !== ''),
  );

export const withFix = (problem: Problem, title: string, edits?: Fix['edits']): Problem =>
  edits ? { ...problem, fix: { title, edits } } : problem;

/** A place in a file that is being read, and where its problems go. */
export interface Source {
  yaml: YamlFile;
  at: KeyPath;
  problems: Problem[];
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
  { yaml, at, problems }: Source,
): z.output<Schema> {
  const known = [...Object.keys(schema.shape), ...ignored];
  const keys = Object.keys(withLowerCaseKeys(map));
  for (const key of keys.filter((it) => !known.includes(it))) {
    const meant = synonyms.get(key) ?? nameMeant(key, known);
    if (!meant) continue;
    const message = `The key ${quote(key)} has no effect. Did you mean "${meant}"?`;
    const edits = keys.includes(meant) ? undefined : renameKey(yaml, [...at, key], meant);
    problems.push(withFix(yaml.problemAt([...at, key], message, 'warning'), `Write "${meant}"`, edits));
  }

  const values = given(map);
  const result = schema.safeParse(values);
  if (result.success) return result.data;
  for (const { path, message } of result.error.issues) {
    problems.push(yaml.problemAt([...at, ...path], `${formatKeyPath([...at, ...path])}: ${message}.`));
  }
  const faulty = new Set(result.error.issues.map((issue) => issue.path[0]));
  return schema.parse(Object.fromEntries(Object.entries(values).filter(([key]) => !faulty.has(key))));
}
