import { isMap, isPair, isScalar, isSeq, parseDocument, visit } from 'yaml';
import type { JsonSchema } from '../../plan/json-schemas';

export interface Suggestion {
  kind: 'key' | 'value';
  text: string;
  description?: string;
}

const CURSOR = 'shardyard-cursor';
const ITEM = Symbol('an item of a list');

/** What the schema allows between `before` and `after`, which are a YAML file without the word being typed. */
export function suggest(schema: JsonSchema, before: string, after: string): Suggestion[] {
  const opensLine = /^[\s-]*$/.test(before.slice(before.lastIndexOf('\n') + 1));
  const colon = opensLine && !after.startsWith(':') ? ': ' : '';
  const found: Suggestion[] = [];
  visit(parseDocument(before + CURSOR + colon + after), {
    Scalar(role, { value }, ancestors) {
      if (value !== CURSOR) return undefined;
      const isKey = role === 'key';
      const nodes = isKey ? ancestors.slice(0, -1) : ancestors;
      const path = nodes.flatMap((node): (string | typeof ITEM)[] =>
        isSeq(node) ? [ITEM] : isPair(node) ? [keyOf(node)] : [],
      );
      const forms = path.reduce((at, step) => at.flatMap((it) => formsOf(childOf(it, step))), [schema]);
      const map = nodes.at(-1);
      const written = isMap(map) ? map.items.map(keyOf) : [];
      found.push(...(isKey ? forms.flatMap(keysOf).filter((it) => !written.includes(it.text)) : []));
      found.push(...forms.flatMap(valuesOf));
      return visit.BREAK;
    },
  });
  return [...new Map(found.reverse().map((it) => [it.text, it])).values()].reverse();
}

const keyOf = ({ key }: { key: unknown }) => (isScalar(key) ? String(key.value) : '');

function childOf({ items, properties = {}, additionalProperties }: JsonSchema, step: string | typeof ITEM) {
  if (step === ITEM) return items;
  return Object.hasOwn(properties, step) ? properties[step] : additionalProperties;
}

function formsOf(node: unknown): JsonSchema[] {
  if (typeof node !== 'object' || node === null) return [];
  const schema = node as JsonSchema;
  return [schema, ...[...(schema.anyOf ?? []), ...(schema.oneOf ?? [])].flatMap(formsOf)];
}

function keysOf({ properties = {} }: JsonSchema): Suggestion[] {
  return Object.entries(properties).map(([text, field]) => ({
    kind: 'key',
    text,
    description: formsOf(field)[0]?.description,
  }));
}

function valuesOf(schema: JsonSchema): Suggestion[] {
  const types = [schema.type].flat();
  const flags = types.includes('boolean') && !types.includes('string') ? [true, false] : [];
  const values = schema.const === undefined ? (schema.enum ?? schema.examples ?? flags) : [schema.const];
  return values.map((value) => ({ kind: 'value', text: String(value), description: schema.description }));
}
