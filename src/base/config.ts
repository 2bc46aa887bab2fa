import { existsSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { messageOf } from './errors';
import { readInput } from './files';
import { parseGlob } from './glob';
import { parseYaml, validateYaml, type YamlFile } from './yaml-file';

export const CONFIG_FILE = '.shardyard.yaml';
export const DEFAULT_RECORD_FOLDER = 'docs/superpowers/execution';

/** A map that refuses unknown keys, and names the known ones when it does. */
function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const advice = `Remove it, or use one of: ${Object.keys(shape).join(', ')}`;
  return z.strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? advice : undefined),
  });
}

/** A key with nothing after it, as when its entries are commented out, is the same as no key. */
const orEmpty = <T extends z.ZodType>(schema: T) => z.preprocess((value) => value ?? {}, schema);

const lowerCase = (value: unknown) => (typeof value === 'string' ? value.toLowerCase() : value);

export const caseless = <const T extends readonly [string, ...string[]]>(values: T) =>
  z.preprocess(lowerCase, z.enum(values));

export const globSchema = z
  .string()
  .min(1)
  .superRefine((glob, context) => {
    try {
      parseGlob(glob);
    } catch (error) {
      context.addIssue(`Write a simpler pattern: ${messageOf(error)}`);
    }
  });

const word = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const argv = z.array(word, 'Write the program and its arguments as a list, such as [./tool, --fast]').min(1);
const command = z.union(
  [z.string().min(1), argv],
  'Write a command line, or a program and its arguments as a list',
);

const backendOptions = {
  model: z.string().min(1).optional(),
  /** Reviewers of one vendor are one vote. The default is the kind, or the name for a command backend. */
  vendor: z.string().min(1).optional(),
};

const backend = z.discriminatedUnion('kind', [
  section({ kind: z.literal('command'), command: argv, ...backendOptions }),
  section({ kind: z.literal('claude'), command: argv.optional(), ...backendOptions }),
]);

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
    backends: orEmpty(z.record(backendName, backend)),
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
export type BackendConfig = z.infer<typeof backend>;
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
