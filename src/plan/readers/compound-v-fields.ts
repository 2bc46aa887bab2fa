import * as z from 'zod';
import { STANCES } from '../../base/config';
import { flag } from '../../base/schemas';
import {
  block,
  ciFields,
  commandFields,
  commandLine,
  list,
  listOrNone,
  lowerCase,
  oneOf,
  path,
  prose,
  text,
  textMap,
  wholeNumber,
} from './yaml-values';

const BACKENDS = ['claude', 'codex', 'antigravity', 'cursor', 'devin', 'opencode'];

export const LEVELS = {
  tier: ['light', 'standard', 'deep', 'frontier'],
  effort: ['low', 'medium', 'high', 'xhigh'],
};

const positive = wholeNumber(1);

const codeName = text
  .transform((name) => name.trim().replace(/\(.*/s, ''))
  .refine(
    (name) => /^[\p{L}_$][\p{L}\d_$]*(\.[\p{L}\d_$]+)*$/u.test(name),
    'Write one name, such as parse or Parser.parse',
  );

const verification = z
  .preprocess(
    (value) => (typeof value === 'object' ? value : { command: value }),
    block({ command: commandLine.describe('A command line, run in a shell.'), ...commandFields }),
  )
  .meta({ also: 'text' });

export const JOB_FIELDS = {
  schema: z.object({
    id: text.optional().describe('Names the job: letters, digits, ".", "_" and "-".'),
    title: text.optional().describe('A short name for people.'),
    done: flag.default(false).describe('Lists the job without running it.'),
    depends_on: listOrNone(text).describe('The jobs that must land before this one starts.'),
    // The job is gated only once these have landed.
    only_uses: list(text)
      .optional()
      .describe('Those of depends_on that it may start before, if it has verify commands.'),
    builds_on: list(text)
      .optional()
      .describe('Those of depends_on whose finished work it may start from, if they started early.'),
    // An edge that the user wrote has no entry.
    reasons: textMap.describe('Why the job waits, by the id of the job it waits for.'),
    run: oneOf(['serial', 'parallel']).optional().describe('A serial job runs alone.'),
    write_allowed: listOrNone(path).describe('Globs of the files it may write. [] makes it read-only.'),
    deny: listOrNone(path).describe('Globs that it may not write, whatever write_allowed says.'),
    read_allowed: listOrNone(path).describe('Files worth reading. This is advice.'),
    acceptance: listOrNone(prose).describe('What must be true when the job is done.'),
    body: prose.optional().describe('What to do.'),
    description: prose.optional().describe('Another name for body.'),
    prompt: prose.optional().describe('Another name for body.'),
    spec: prose.optional().describe('Another name for body.'),
    produces: list(codeName)
      .optional()
      .describe('Names that it must define in TypeScript, JavaScript or Python.'),
    // `*` among the names stands for more than could be read.
    skeleton: block({
      file: path.describe('The file that it fills in.'),
      names: listOrNone(text).describe('The exports and class members that must stay.'),
      stubs: listOrNone(text).describe('The functions that must no longer be placeholders.'),
    })
      .optional()
      .describe('What a skeleton fixes for it.'),
    commit_message: prose.optional().describe('The message of its commit.'),
    type: text.optional().describe('The kind of job, which guides routing.'),
    // Any other name is the user's own, from the configuration, where case counts.
    backend: text
      .transform((name) => BACKENDS.find((it) => it === name.toLowerCase()) ?? name)
      .optional()
      .meta({ description: 'The agent that does it.', choices: BACKENDS }),
    tier: lowerCase.optional().meta({ description: 'How strong a model it gets.', choices: LEVELS.tier }),
    model: text.optional().describe('A model, in place of the one for its tier.'),
    effort: lowerCase.optional().meta({ description: 'How hard the model thinks.', choices: LEVELS.effort }),
    routing_reason: prose.optional().describe('Why it has a cheaper tier or another backend.'),
    timeout_sec: positive.optional().describe('How many seconds its agent may take.'),
    max_turns: positive.optional().describe('How many turns its agent may take.'),
    verify: list(verification).optional().describe('Commands that must pass before it lands.'),
    check: flag.optional().describe('Only runs verify, and calls an agent if that fails.'),
    test_scope: oneOf(['full', 'impacted', 'floor_only'])
      .optional()
      .describe('Which commands of test_contract it must pass.'),
    locks: list(text).optional().describe('Two jobs that hold one of these keys never run together.'),
    // 5 unless given.
    priority: positive.optional().describe('Of jobs that are ready, 1 starts first and 10 last.'),
    retries: wholeNumber(0).optional().describe('Fix rounds, in place of the configured number.'),
    task_lines: list(positive).optional().describe("The lines of the plan's tasks that it covers."),
  }),
  ignored: ['isolation', 'advisor', 'interfaces'],
  synonyms: new Map([
    ...['needs', 'after', 'deps', 'depends', 'dependencies', 'requires'].map(
      (key) => [key, 'depends_on'] as const,
    ),
    ...['exclude', 'denied', 'write_denied'].map((key) => [key, 'deny'] as const),
    ['timeout', 'timeout_sec'],
    ['acceptance_criteria', 'acceptance'],
    ['verification', 'verify'],
  ]),
};

const CONTRACT_SHAPE = {
  floor_command: commandLine.optional().describe('Runs for every job.'),
  full_command: commandLine.optional().describe('The whole test suite.'),
  timeout_s: positive.optional().describe('How many seconds each command may take.'),
  impacted_map: listOrNone(
    block({
      when: path.describe('A glob of changed files.'),
      run: commandLine.describe('The command for them. {path} stands for each one.'),
    }),
  ).describe('Which tests a changed file calls for.'),
};

const fastPath = block({
  eligible: flag.optional().describe('Must be true.'),
  pre_eval_id: text.optional().describe('The id in the pre-evaluation record.'),
  pre_eval_ref: path.optional().describe('The committed pre-evaluation record.'),
  localization_ref: path.optional().describe('The committed record of the file to change.'),
  taxonomy_ref: path.optional().describe('The committed snapshot of the taxonomy.'),
  taxonomy_digest: text.optional().describe('"sha256:" and the digest of taxonomy_ref.'),
  review: block({ backend: lowerCase.optional(), tier: lowerCase.optional(), model: text.optional() })
    .optional()
    .describe('Who reviews the change: claude, with tier deep or model opus.'),
});

export const MANIFEST_FIELDS = {
  schema: z.object({
    run_id: text.optional().describe('Names the run, its folder and its branch.'),
    feature: prose.optional().describe("The run's title."),
    plan_path: path.optional().describe('The plan that the jobs come from.'),
    spec_path: path.optional().describe('The specification.'),
    audits: textMap.describe('Documents for every prompt, by name.'),
    references: list(path).optional().describe('Files that every prompt points to.'),
    context: prose.optional().describe('Background for every job.'),
    global_constraints: listOrNone(prose).describe('Rules for every job.'),
    acceptance_criteria: listOrNone(prose).describe('What the whole result must meet.'),
    checklist: list(prose).optional().describe('Steps for a person. No agent gets them.'),
    closes_issue: positive.optional().describe('The issue that the pull request closes.'),
    ci_steps: list(block({ name: text.default('CI').describe('What to call the step.'), ...ciFields }))
      .optional()
      .describe("What must pass in GitHub's CI once the result is pushed."),
    // Compound V takes any integer, so one below 1 means only that no limit is set.
    max_parallel: z
      .preprocess((value) => (Number(value) < 1 ? undefined : value), positive.optional())
      .optional()
      .describe('How many jobs may run at once.'),
    routing_stance: lowerCase
      .optional()
      .meta({ description: 'How jobs are given backends and tiers.', choices: [...STANCES] }),
    test_contract: block(CONTRACT_SHAPE).optional().describe('The tests that each job must pass.'),
    provision_command: commandLine.optional().describe('Prepares a worktree, in place of setup.'),
    provision_timeout_s: positive.optional().describe('How many seconds provision_command may take.'),
    fast_path: fastPath.optional().describe("Compound V's records for a change to one file."),
  }),
  ignored: ['version', 'jobs', 'shared_resources', 'triage', 'retry', 'recall_exclude'],
  synonyms: new Map([
    ['constraints', 'global_constraints'],
    ['acceptance', 'acceptance_criteria'],
  ]),
};
