import * as z from 'zod';
import { configSchema } from '../base/config';
import { JOB_FIELDS, MANIFEST_FIELDS } from './readers/compound-v-fields';
import { PACKAGE_FIELDS, PACKAGES_FILE_FIELDS } from './readers/work-packages-fields';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

const OPTIONS = { target: 'draft-7', io: 'input', unrepresentable: 'any' } as const;

function admitNull(schema: JsonSchema): void {
  if (schema.anyOf) schema.anyOf.push({ type: 'null' });
  else if (schema.type) Object.assign(schema, { type: [...new Set([schema.type, 'null'].flat())] });
}

/** Widens a schema to all that the readers take: the forms that `also` names, and a key with no value. */
function widen(node: JsonSchema | boolean): JsonSchema {
  const { also, choices, description, ...schema } = typeof node === 'object' ? node : ({} as JsonSchema);
  if (schema.items && !Array.isArray(schema.items)) schema.items = widen(schema.items);
  if (schema.properties) {
    const fields = Object.entries(schema.properties).map(([key, field]) => [key, widen(field)] as const);
    for (const [, field] of fields) admitNull(field);
    schema.properties = Object.fromEntries(fields);
  }
  // Offered and not demanded, since any letter case will do.
  if (Array.isArray(choices)) schema.examples = choices;
  const forms: Record<string, unknown> = {
    item: schema.items,
    map: { type: 'object' },
    text: { type: 'string' },
  };
  const widened = typeof also === 'string' ? { anyOf: [schema, forms[also] as JsonSchema] } : schema;
  return description ? { description, ...widened } : widened;
}

const generateLenient = (title: string, schema: z.ZodType): JsonSchema => ({
  title,
  ...widen(z.toJSONSchema(schema, OPTIONS)),
});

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

export const configJsonSchema: JsonSchema = {
  title: 'Shardyard configuration',
  ...z.toJSONSchema(configSchema, {
    ...OPTIONS,
    // zod does not see that a section may be left out or empty, so each field is asked.
    override({ zodSchema, jsonSchema }) {
      if (!(zodSchema instanceof z.ZodObject)) return;
      const takes = (key: string, value: unknown) =>
        z.safeParse(zodSchema.shape[key] as z.ZodType, value).success;
      jsonSchema.required &&= jsonSchema.required.filter((key) => !takes(key, undefined));
      for (const [key, field] of Object.entries(jsonSchema.properties ?? {})) {
        if (typeof field === 'object' && takes(key, null)) admitNull(field);
      }
    },
  }),
};
