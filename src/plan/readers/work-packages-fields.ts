import * as z from 'zod';
import { isMap } from '../../base/schemas';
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
  wholeNumber,
} from './yaml-values';

const limits = {
  priority: wholeNumber(1).optional().describe('Of packages that are ready, 1 starts first and 10 last.'),
  timeout_minutes: wholeNumber(1).optional().describe('How many minutes its agent may take.'),
  retry_budget: wholeNumber(0).optional().describe('How many fix rounds it gets.'),
};

const step = block({
  kind: oneOf(['command', 'ci', 'manual'])
    .optional()
    .describe("Commands run, and GitHub's CI is waited for. The others go on the checklist."),
  command: commandLine.optional().describe('A command line, run in a shell.'),
  ...commandFields,
  ci: block({ provider: lowerCase.optional().describe('github unless given.'), ...ciFields })
    .optional()
    .describe('The workflow that must pass.'),
  manual_instructions: prose.optional().describe('What a person must check.'),
});

export type Step = z.output<typeof step>;

/** A bare tier, such as `tier_b`, names no step. A bare list is the steps. */
const verification = z
  .preprocess(
    (value) => (isMap(value) ? value : Array.isArray(value) ? { steps: value } : {}),
    block({
      steps: listOrNone(step).describe('What must pass before the package lands.'),
      commands: listOrNone(commandLine).describe('Command lines that must pass.'),
    }),
  )
  .meta({ also: 'text' });

export const PACKAGE_FIELDS = {
  schema: z.object({
    package_id: text.optional().describe('Names the package.'),
    id: text.optional().describe('Another name for package_id.'),
    title: prose.optional().describe('A short name for people.'),
    name: prose.optional().describe('Another name for title.'),
    description: prose.optional().describe('What to do. Tasks of tasks.md that it names are added.'),
    task_type: text.optional().describe('The kind of work.'),
    tasks: listOrNone(prose).describe('The ids of its tasks in tasks.md.'),
    depends_on: list(text).optional().describe('The packages that must land before this one starts.'),
    dependencies: list(text).optional().describe('Another name for depends_on.'),
    scope: block({
      write_allow: list(path).optional().describe('Files it may write. * and ? also match "/".'),
      read_allow: listOrNone(path).describe('Files worth reading. This is advice.'),
      deny: listOrNone(path).describe('Files it may not write, whatever write_allow says.'),
    })
      .optional()
      .describe('The files of the package.'),
    locks: block({
      files: listOrNone(path).describe('Files that it holds while it runs.'),
      keys: listOrNone(text).describe('Other things that it holds, such as db:migration-slot.'),
    })
      .optional()
      .describe('Two packages that hold one lock never run together.'),
    ...limits,
    verification: verification.optional().describe('How the package is checked.'),
    inputs: prose.optional().catch(undefined).describe('Facts for its prompt.'),
  }),
  ignored: [
    ...['role', 'archetype', 'agent_hint', 'worktree', 'min_trust_level', 'outputs', 'metadata'],
    ...['decomposition', 'stack_position', 'context_impact'],
  ],
  synonyms: new Map(['needs', 'after', 'deps', 'depends', 'requires'].map((key) => [key, 'depends_on'])),
};

export const PACKAGES_FILE_FIELDS = {
  schema: z.object({
    feature: z
      .preprocess(
        (value) => (isMap(value) ? value : { id: value }),
        block({ id: text.optional(), title: prose.optional() }),
      )
      .meta({ also: 'text' })
      .optional()
      .describe('The change that the packages make.'),
    change_id: text.optional().describe('Another name for feature.id.'),
    contracts: block({ openapi: block({ files: listOrNone(path) }).optional() })
      .optional()
      .describe('The contracts that the packages work to.'),
    defaults: block(limits).optional().describe('For packages that do not set their own.'),
  }),
  ignored: ['schema_version', 'packages', 'tier', 'dag'],
  synonyms: new Map<string, string>(),
};
