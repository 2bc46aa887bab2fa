import * as z from 'zod';
import type { Fix, Problem } from '../../base/errors';
import { isMap } from '../../base/schemas';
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

interface FieldRules<Schema> {
  /** Every field must have a default, so that what is left of a faulty map can still be used. */
  schema: Schema;
  /** Keys of the format that have no effect here. */
  ignored: readonly string[];
  /** What other tools call a key, to our name for it. */
  synonyms: ReadonlyMap<string, string>;
}

function warnOfSlips(map: Record<string, unknown>, rules: FieldRules<z.ZodObject>, source: Source): void {
  const { yaml, at, problems } = source;
  const shape: Record<string, unknown> = rules.schema.shape;
  const known = [...Object.keys(shape), ...rules.ignored];
  const fields = withLowerCaseKeys(map);
  for (const [key, value] of Object.entries(fields)) {
    if (known.includes(key)) {
      warnOfSlipsBelow(value, shape[key], { ...source, at: [...at, key] });
      continue;
    }
    const meant = rules.synonyms.get(key) ?? nameMeant(key, known);
    if (!meant) continue;
    const message = `The key ${quote(key)} has no effect. Did you mean "${meant}"?`;
    const edits = meant in fields ? undefined : renameKey(yaml, [...at, key], meant);
    problems.push(withFix(yaml.problemAt([...at, key], message, 'warning'), `Write "${meant}"`, edits));
  }
}

/** Follows the schema down to the maps in a value, where a slip would drop a test or a deny list unseen. */
function warnOfSlipsBelow(value: unknown, schema: unknown, source: Source): void {
  if (typeof value !== 'object') return;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) {
    warnOfSlipsBelow(value, schema.unwrap(), source);
  } else if (schema instanceof z.ZodPipe) {
    warnOfSlipsBelow(value, schema.out, source);
  } else if (schema instanceof z.ZodArray) {
    if (!Array.isArray(value)) warnOfSlipsBelow(value, schema.element, source);
    else
      for (const [n, item] of value.entries())
        warnOfSlipsBelow(item, schema.element, { ...source, at: [...source.at, n] });
  } else if (schema instanceof z.ZodObject && isMap(value)) {
    warnOfSlips(value, { schema, ignored: [], synonyms: new Map() }, source);
  }
}

/** Reads the sound fields of a map. Faulty ones, and keys that look mistyped, are added to `problems`. */
export function readFields<Schema extends z.ZodObject>(
  map: Record<string, unknown>,
  rules: FieldRules<Schema>,
  source: Source,
): z.output<Schema> {
  const [{ schema }, { yaml, at, problems }] = [rules, source];
  warnOfSlips(map, rules, source);
  const values = given(map);
  const result = schema.safeParse(values);
  if (result.success) return result.data;
  for (const { path, message } of result.error.issues) {
    problems.push(yaml.problemAt([...at, ...path], `${formatKeyPath([...at, ...path])}: ${message}.`));
  }
  const faulty = new Set(result.error.issues.map((issue) => issue.path[0]));
  return schema.parse(Object.fromEntries(Object.entries(values).filter(([key]) => !faulty.has(key))));
}
