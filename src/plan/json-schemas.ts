import * as z from 'zod';
import { configSchema } from '../base/config';
import { JOB_FIELDS, MANIFEST_FIELDS } from './readers/compound-v-fields';
import { PACKAGE_FIELDS, PACKAGES_FILE_FIELDS } from './readers/work-packages-fields';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** Widens a schema to all that the readers take: the forms that `also` names, and a key with no value. */
function admitTypedForms(schema: JsonSchema): void {
  const { also, description, items } = schema;
  delete schema.also;
  const others: Record<string, unknown> = { item: items, map: { type: 'object' }, text: { type: 'string' } };
  if (typeof also === 'string') {
    const usual = { ...schema };
    for (const key of Object.keys(schema)) Reflect.deleteProperty(schema, key);
    Object.assign(schema, { description, anyOf: [usual, others[also]] });
  }
}

function widen(node: unknown, nullable: boolean): void {
  if (typeof node !== 'object' || node === null) return;
  const schema = node as JsonSchema;
  const children = [schema.items, schema.additionalProperties, schema.anyOf, schema.oneOf].flat();
  for (const child of children) widen(child, false);
  for (const child of Object.values(schema.properties ?? {})) widen(child, true);
  admitTypedForms(schema);
  if (!nullable) return;
  if (schema.anyOf) schema.anyOf.push({ type: 'null' });
  else if (schema.type) Object.assign(schema, { type: [schema.type, 'null'].flat() });
}

function generate(title: string, schema: z.ZodType): JsonSchema {
  const generated = z.toJSONSchema(schema, { target: 'draft-7', io: 'input', unrepresentable: 'any' });
  // Through text, so that parts that are used twice are widened once each.
  return { title, ...(JSON.parse(JSON.stringify(generated)) as JsonSchema) };
}

function generateLenient(title: string, schema: z.ZodType): JsonSchema {
  const generated = generate(title, schema);
  widen(generated, false);
  return generated;
}

export const manifestJsonSchema = generateLenient(
  'Shardyard manifest',
  MANIFEST_FIELDS.schema.extend({
    version: z.literal(1).optional().describe('The version of the format.'),
    jobs: z
      .array(JOB_FIELDS.schema.meta({ required: ['id', 'write_allowed'] }))
      .min(1)
      .describe('The work, as jobs that may run at once unless one depends on another.'),
  }),
);

export const workPackagesJsonSchema = generateLenient(
  'Work packages',
  PACKAGES_FILE_FIELDS.schema.extend({
    schema_version: z.union([z.number(), z.string()]).optional().describe('The version of the format: 1.'),
    packages: z
      .array(PACKAGE_FIELDS.schema.meta({ required: ['scope'] }))
      .min(1)
      .describe('The work, as packages that may run at once unless one depends on another.'),
  }),
);

export const configJsonSchema = generate('Shardyard configuration', configSchema);
