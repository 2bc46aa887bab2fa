import { existsSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { AMOUNT_ADVICE, parseAmount } from './amounts';
import { backendSchema } from './config-sections/backends';
import { contractsSchema } from './config-sections/contracts';
import { readInput } from './files';
import {
  argv,
  caseless,
  command,
  flag,
  optionalSection,
  orEmpty,
  patterns,
  section,
  wholeNumber,
} from './schemas';
import { workersSchema } from './config-sections/workers';
import { parseYaml, validateYaml, type YamlFile } from './yaml-file';

export const STANCES = ['balanced', 'conservative', 'cost-aware', 'claude-only'] as const;

/** How readily jobs go to cheaper tiers. */
export type Stance = (typeof STANCES)[number];

export const CONFIG_FILE = '.shardyard.yaml';
export const DEFAULT_RECORD_FOLDER = 'docs/superpowers/execution';

const lintCommand = section({
  files: patterns('**/*.sh').describe('Globs of the files that it checks.'),
  command: argv.describe('The program and its arguments. `{files}` becomes the changed files.'),
  format: caseless(['lines', 'eslint', 'ruff', 'sarif'])
    .default('lines')
    .describe('What it prints: `path:line: message` lines by default.'),
  exclusive: flag.optional().describe('Run it for one job at a time.'),
});

const NAME_ADVICE = 'Use only letters, digits, ".", "_" and "-"';
const backendName = z.string(NAME_ADVICE).regex(/^\w[\w.-]*$/);

const folder = z
  .string()
  .transform((value) => path.posix.normalize(value.replaceAll('\\', '/')).replace(/\/$/, ''))
  .refine(
    (value) => !/^(\.\.?(\/|$)|\.git(\/|$)|\/|\w:|$)/i.test(value),
    'Name a folder inside the repository',
  );

const amount = z
  .union([z.number(), z.string()], AMOUNT_ADVICE)
  .transform((value, context) => {
    const parsed = parseAmount(String(value));
    if (!parsed) context.addIssue(AMOUNT_ADVICE);
    return parsed;
  })
  .optional();

const commandOrNone = z.union([z.literal(false), command], 'Write a command, or false for none').optional();

const span = (unit: string) => z.number(`Write a number of ${unit}`).min(0).max(2_000_000);
const seconds = span('seconds');

export const configSchema = optionalSection({
  backends: orEmpty(
    z.record(backendName, backendSchema, {
      error: ({ code }) =>
        code === 'invalid_key' ? NAME_ADVICE : 'Write each backend as "name: { kind: … }"',
    }),
  ).describe('Coding agents, by name. Installed ones are found without this.'),
  backend: backendName
    .optional()
    .describe(
      'The agent for jobs that name none. By default, the first of `backends` that is no reviewer, or else the first found.',
    ),
  stance: caseless(STANCES)
    .default('balanced')
    .describe("How readily jobs get cheaper models. A manifest's routing_stance comes first."),
  reviewers: z
    .array(backendName, 'Write a list of backend names, such as [claude]')
    .optional()
    .describe('The backends that review each job. By default, one for each vendor; `[]` for none.'),
  review: optionalSection({
    partition: flag
      .default(true)
      .describe(
        'One reviewer checks how the work is divided before any job starts, if any jobs can run together.',
      ),
    eachJob: flag.default(false).describe('Review each job by itself as it lands, which takes more calls.'),
    runResult: flag
      .default(true)
      .describe('One reviewer of the final review gets a shell, and tries the result.'),
    factCheck: flag
      .default(true)
      .describe(
        "Each vendor's cheapest model checks the findings that only that vendor made, and drops any that the diff disproves.",
      ),
    fixRounds: wholeNumber(0)
      .default(0)
      .describe('How many times confirmed findings and failing tests are fixed without asking.'),
    waitForCi: flag.default(false).describe('The final review waits for CI on the head commit.'),
    ocr: flag.default(true).describe('ocr joins the reviewers when it is on PATH.'),
  }),
  ci: optionalSection({
    read: flag.default(true).describe('Read the CI results of pushed commits from GitHub.'),
    maxWaitMinutes: span('minutes')
      .default(30)
      .describe('The longest wait for CI, after which the run goes on.'),
    maxAgeHours: span('hours')
      .default(24)
      .describe('A review that has waited longer, across restarts, is dropped.'),
    pollSeconds: seconds.positive().default(20).describe('How often GitHub is asked during that wait.'),
  }),
  delegation: optionalSection({
    depth: wholeNumber(0).default(1).describe('How many levels of child jobs there may be. 0 for none.'),
    children: wholeNumber(1).default(4).describe('How many children one job may have in all.'),
  }),
  maxParallel: wholeNumber(1)
    .optional()
    .describe(
      "How many jobs run at a time: 4 by default, or 32 with `workers`. A manifest's max_parallel comes first.",
    ),
  workers: workersSchema.optional().describe('Has jobs done on other machines, through a Temporal server.'),
  retries: wholeNumber(0)
    .default(2)
    .describe('How many times a job that fails a gate goes back to its agent.'),
  startEarly: flag
    .default(true)
    .describe('Whether a job may start before the jobs that it only uses, when a place is free.'),
  onViolation: caseless(['halt', 'continue'])
    .default('halt')
    .describe('Whether a job that writes outside its scope stops others from starting.'),
  setup: commandOrNone.describe(
    'The command that prepares a worktree, or `false`. By default, the installs that the lockfiles ask for.',
  ),
  notify: commandOrNone.describe(
    'A command that gets a JSON event on stdin when a run needs you or ends. It runs in your checkout.',
  ),
  budget: optionalSection({
    run: amount.describe('The most that a run may spend, in dollars or tokens.'),
    job: amount.describe("The most that one job's agent, or one review, may spend."),
  }),
  timeouts: optionalSection({
    total: seconds.positive().default(3600).describe('Seconds for one agent call.'),
    silence: seconds.positive().default(600).describe('Seconds for which an agent may print nothing.'),
    exit: seconds.default(5).describe('Seconds for which an agent may keep running after its result.'),
  }),
  maxTurns: wholeNumber(1).optional().describe('Model turns in one agent call.'),
  retryDelaySeconds: seconds.default(2).describe('The first wait after a failed agent call. It doubles.'),
  breaker: optionalSection({
    failures: wholeNumber(1).default(3).describe('Failed calls in a row after which a backend is paused.'),
    cooldownSeconds: seconds.default(30).describe('How long that pause lasts.'),
  }),
  sandbox: flag.default(false).describe('Agents can write only to their worktree and their own state.'),
  knowledgeFolder: folder
    .default('docs')
    .describe('A folder whose pages are listed in prompts, beside AGENTS.md.'),
  gates: optionalSection({
    detectLinters: flag.default(true).describe('Use the linters that the repository configures.'),
    format: flag
      .optional()
      .describe("Run the repository's formatter on each job's files. By default, as `detectLinters`."),
    lint: z
      .array(lintCommand, 'Write a list, with a "- " before each linter')
      .default([])
      .describe('More linters.'),
    contracts: contractsSchema,
    test: commandOrNone.describe(
      "The command that tests the merged result, or `false`. By default, the repository's own scripts. A failure blocks Apply.",
    ),
  }),
  recordFolder: folder
    .default(DEFAULT_RECORD_FOLDER)
    .describe("Where each run's manifest, state and results go."),
});

export type Config = z.infer<typeof configSchema>;
export type LintCommand = z.infer<typeof lintCommand>;

export interface ConfigFile {
  config: Config;
  /** For faults that show only later, such as a program that is not installed. */
  problemAt: YamlFile['problemAt'];
}

export function parseConfig(text: string): ConfigFile {
  const yaml = parseYaml(text, CONFIG_FILE, { itemsAsText: true });
  return { config: validateYaml(yaml, configSchema), problemAt: yaml.problemAt };
}

export const defaultConfig = (): ConfigFile => parseConfig('');

export function loadConfig(root: string): ConfigFile {
  const file = path.join(root, CONFIG_FILE);
  return existsSync(file) ? parseConfig(readInput(file, CONFIG_FILE)) : defaultConfig();
}

/** What must pass in CI on a run's result. With neither a workflow nor checks, all of CI must. */
export interface CiStep {
  name: string;
  /** Its name, or its file. */
  workflow?: string;
  required_checks: string[];
}
