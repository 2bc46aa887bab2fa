import { existsSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { backendSchema } from './backend-config';
import { readInput } from './files';
import { argv, caseless, command, flag, globSchema, orEmpty, section, wholeNumber } from './schemas';
import { parseYaml, validateYaml, type YamlFile } from './yaml-file';

export const CONFIG_FILE = '.shardyard.yaml';
export const DEFAULT_RECORD_FOLDER = 'docs/superpowers/execution';

const lintCommand = section({
  files: z.union(
    [globSchema.transform((glob) => [glob]), z.array(globSchema).min(1)],
    'Write a pattern, such as "**/*.sh", or a list of them',
  ),
  command: argv,
  format: caseless(['lines', 'eslint', 'ruff', 'sarif']).default('lines'),
});

const NAME_ADVICE = 'Use only letters, digits, ".", "_" and "-"';
const backendName = z.string(NAME_ADVICE).regex(/^\w[\w.-]*$/);

const folder = z
  .string()
  .transform((value) => path.posix.normalize(value.replaceAll('\\', '/')).replace(/\/$/, ''))
  .refine(
    (value) => !/^(\.\.?(\/|$)|\.git(\/|$)|\/|\w:|$)/.test(value),
    'Name a folder inside the repository',
  );

const configSchema = orEmpty(
  section({
    backends: orEmpty(
      z.record(backendName, backendSchema, {
        error: ({ code }) =>
          code === 'invalid_key' ? NAME_ADVICE : 'Write each backend as "name: { kind: … }"',
      }),
    ),
    backend: backendName.optional(),
    reviewers: z.array(backendName, 'Write a list of backend names, such as [claude]').optional(),
    review: orEmpty(section({ partition: flag.optional(), factCheck: flag.optional() })),
    maxParallel: wholeNumber(1).optional(),
    retries: wholeNumber(0).default(2),
    onViolation: caseless(['halt', 'continue']).default('halt'),
    setup: command.optional(),
    gates: orEmpty(
      section({
        detectLinters: flag.default(true),
        lint: z.array(lintCommand, 'Write a list, with a "- " before each linter').default([]),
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
