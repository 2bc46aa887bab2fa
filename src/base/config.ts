import { existsSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { backendSchema } from './backend-config';
import { readInput } from './files';
import { argv, caseless, command, globSchema, orEmpty, section } from './schemas';
import { parseYaml, validateYaml, type YamlFile } from './yaml-file';

export const CONFIG_FILE = '.shardyard.yaml';
export const DEFAULT_RECORD_FOLDER = 'docs/superpowers/execution';

const lintCommand = section({
  files: z.union([globSchema.transform((glob) => [glob]), z.array(globSchema).min(1)]),
  command: argv,
  format: caseless(['lines', 'eslint', 'ruff', 'sarif']).default('lines'),
});

const backendName = z.string().regex(/^\w[\w.-]*$/, 'Use only letters, digits, ".", "_" and "-"');

const folder = z
  .string()
  .transform((value) => path.posix.normalize(value.replaceAll('\\', '/')).replace(/\/$/, ''))
  .refine(
    (value) => !/^(\.\.?(\/|$)|\.git(\/|$)|\/|\w:|$)/.test(value),
    'Name a folder inside the repository',
  );

const configSchema = orEmpty(
  section({
    backends: orEmpty(z.record(backendName, backendSchema)),
    backend: backendName.optional(),
    reviewers: z.array(backendName).optional(),
    review: orEmpty(section({ partition: z.boolean().optional(), factCheck: z.boolean().optional() })),
    maxParallel: z.int().min(1).optional(),
    retries: z.int().min(0).default(2),
    onViolation: caseless(['halt', 'continue']).default('halt'),
    setup: command.optional(),
    gates: orEmpty(
      section({
        detectLinters: z.boolean().default(true),
        lint: z.array(lintCommand).default([]),
        test: command.optional(),
      }),
    ),
    recordFolder: folder.default(DEFAULT_RECORD_FOLDER),
  }),
);

export type Config = z.infer<typeof configSchema>;
export type LintCommand = z.infer<typeof lintCommand>;

export interface ConfigFile {
  config: Config;
  /** For faults that show only later, such as a program that is not installed. */
  problemAt: YamlFile['problemAt'];
}

export function loadConfig(root: string): ConfigFile {
  const file = path.join(root, CONFIG_FILE);
  const yaml = parseYaml(existsSync(file) ? readInput(file, CONFIG_FILE) : '', CONFIG_FILE);
  return { config: validateYaml(yaml, configSchema), problemAt: yaml.problemAt };
}
