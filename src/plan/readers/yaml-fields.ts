import * as z from 'zod';
import { SetupError, type Fix, type Problem } from '../../base/errors';
import { nameMeant } from '../../base/name-meant';
import { isMap } from '../../base/schemas';
import { formatKeyPath, parseYaml, type KeyPath, type YamlFile } from '../../base/yaml-file';
import type { Job, Manifest } from '../manifest';
import { quote, type Repair } from '../validate';
import { refuseTooMany, type Reading } from './reader';
import { appendItem, mentionAt, removeItem, renameKey, replaceItem } from './yaml-edits';
import { given, withLowerCaseKeys } from './yaml-values';

export const withFix = (problem: Problem, title: string, edits?: Fix['edits']): Problem =>
  edits ? { ...problem, fix: { title, edits } } : problem;

/** A place in a file that is being read. All places of one file add to the same `problems`. */
export class Source {
  constructor(
    readonly yaml: YamlFile,
    readonly at: KeyPath = [],
    readonly problems: Problem[] = [],
  ) {}

  below(...path: KeyPath): Source {
    return new Source(this.yaml, [...this.at, ...path], this.problems);
  }

  report(message: string, severity?: Problem['severity'], title = '', edits?: Fix['edits']): void {
    this.problems.push(withFix(this.yaml.problemAt(this.at, message, severity), title, edits));
  }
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
  const shape: Record<string, unknown> = rules.schema.shape;
  const known = [...Object.keys(shape), ...rules.ignored];
  const fields = withLowerCaseKeys(map);
  for (const [key, value] of Object.entries(fields)) {
    if (known.includes(key)) {
      warnOfSlipsBelow(value, shape[key], source.below(key));
      continue;
    }
    const meant = rules.synonyms.get(key) ?? nameMeant(key, known);
    if (!meant) continue;
    const message = `The key ${quote(key)} has no effect. Did you mean "${meant}"?`;
    const edits = meant in fields ? undefined : renameKey(source.yaml, [...source.at, key], meant);
    source.below(key).report(message, 'warning', `Write "${meant}"`, edits);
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
    else for (const [n, item] of value.entries()) warnOfSlipsBelow(item, schema.element, source.below(n));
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
  const { schema } = rules;
  warnOfSlips(map, rules, source);
  const values = given(map);
  const result = schema.safeParse(values);
  if (result.success) return result.data;
  for (const { path, message } of result.error.issues) {
    source.below(...path).report(`${formatKeyPath([...source.at, ...path])}: ${message}.`);
  }
  const faulty = new Set(result.error.issues.map((issue) => issue.path[0]));
  return schema.parse(Object.fromEntries(Object.entries(values).filter(([key]) => !faulty.has(key))));
}

/** Where a field of a job, or an item of one, stands in the file. */
export type Placer = (field: KeyPath) => KeyPath;

/** Opens a file that lists its jobs under one key of its top map. */
export function openYaml(text: string, file: string) {
  const source = new Source(parseYaml(text, file, { numbersAsText: true }));
  const top = isMap(source.yaml.value) ? withLowerCaseKeys(source.yaml.value) : {};
  const refuse = (key: string, message: string) => new SetupError([source.yaml.problemAt([key], message)]);
  const entriesUnder = (key: string, form: string) => {
    const list: unknown = top[key];
    if (!Array.isArray(list) || list.length === 0)
      throw refuse(key, `There are no ${key}. List them under "${key}:", each with ${form}.`);
    refuseTooMany(list.length, file);
    return list.map((entry: unknown, n) => [isMap(entry) ? entry : {}, source.below(key, n)] as const);
  };
  return { source, top, refuse, entriesUnder };
}

/** A reading that can point to any field, and edit it. `folderEnd` is what makes a glob of a folder's name. */
export function yamlReading(
  { yaml, problems }: Source,
  manifest: Manifest,
  read: { job: Job; placer: Placer }[],
  folderEnd: string,
): Reading {
  const placers = new Map(read.map(({ job, placer }) => [job, placer]));
  const place = (field: KeyPath, job?: Job) => (job && placers.get(job)?.(field)) ?? field;
  const written = (path: KeyPath) =>
    [yaml.nodesAt(path), yaml.nodesAt(path.slice(0, -1))]
      .map(({ value }) => (value && 'value' in value ? value.value : undefined))
      .find((value) => typeof value === 'string') ?? '';

  function editsFor(repair: Repair, field: KeyPath, job?: Job) {
    const path = place(field, job);
    switch (repair.kind) {
      case 'depend':
        return appendItem(yaml, place(['depends_on'], job), repair.id);
      case 'rename':
        return replaceItem(yaml, path, repair.id);
      case 'folder':
        return replaceItem(yaml, path, written(path) + folderEnd);
      case 'deny': {
        const removal = removeItem(yaml, path);
        const addition = appendItem(yaml, place(['deny'], job), written(path).slice(1));
        return removal && addition && [...removal, ...addition].sort((a, b) => a.start - b.start);
      }
    }
  }
  function mentionOf(job: Job, need: string) {
    const path = place(['depends_on', job.depends_on.indexOf(need)], job);
    return path.at(-1) === -1 ? undefined : mentionAt(yaml, path);
  }
  return { manifest, problems, lineOf: (field, job) => yaml.lineOf(place(field, job)), mentionOf, editsFor };
}
