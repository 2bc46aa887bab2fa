import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { require as requireTypeScript } from 'tsx/cjs/api';

/** Writes the JSON Schemas of the files that users edit or read. */
export function writeSchemas(folder) {
  const schemas = requireTypeScript('../src/plan/json-schemas.ts', import.meta.url);
  const { resultJsonSchema } = requireTypeScript('../src/run/view/result.ts', import.meta.url);
  mkdirSync(folder, { recursive: true });
  for (const [name, schema] of Object.entries({
    manifest: schemas.manifestJsonSchema,
    'work-packages': schemas.workPackagesJsonSchema,
    config: schemas.configJsonSchema,
    result: resultJsonSchema(),
  })) {
    writeFileSync(path.join(folder, `${name}.schema.json`), `${JSON.stringify(schema, null, 2)}\n`);
  }
}
