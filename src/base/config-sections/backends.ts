import * as z from 'zod';
import { AGENT_NAMES, isUntestedAgent, knownAgent } from '../known-agents';
import { argv, flag, isMap, lowerCase, section } from '../schemas';

const optionalName = z.string().min(1).optional();

const backendOptions = {
  model: optionalName.describe('The model for every tier.'),
  models: section({ light: optionalName, standard: optionalName, deep: optionalName, frontier: optionalName })
    .optional()
    .describe('The model for each tier.'),
  vendor: optionalName.describe(
    'Reviewers of one vendor are one vote. The default is the kind, or the name for acp and command.',
  ),
  fallback: optionalName.describe('The backend that takes over while this one is unavailable.'),
  state: z
    .array(
      z.string().regex(/^(~\/|\/|\w:)./, 'Write a folder that starts with / or ~/'),
      'Write a list of folders, such as [~/.my-agent]',
    )
    .optional()
    .describe('More folders that it may write to in the sandbox.'),
};

const program = argv.describe('The program and its arguments.');

const knownProgram = <Kind extends string, Own extends z.ZodRawShape = typeof backendOptions>(
  kind: Kind,
  title: string,
  own?: Own,
) =>
  section({
    kind: z.literal(kind).describe(title),
    command: program.optional().describe(`The program and its arguments, in place of ${kind} from PATH.`),
    ...backendOptions,
    ...(own as Own),
  });

const anyProgram = <Kind extends string>(kind: Kind, title: string) =>
  section({ kind: z.literal(kind).describe(title), command: program, ...backendOptions });

/** Codex alone has a setting of its own. */
const PLAIN_AGENTS = AGENT_NAMES.filter((name) => name !== 'codex');
const untested = AGENT_NAMES.filter(isUntestedAgent).map((name) => knownAgent(name).title);

export const backendSchema = z.preprocess(
  (value) => (isMap(value) ? { ...value, kind: lowerCase(value.kind) } : value),
  z.discriminatedUnion(
    'kind',
    [
      section({
        kind: z.enum(PLAIN_AGENTS).describe(`The agent of that name. Not tested: ${untested.join(', ')}.`),
        command: program.optional().describe('The program and its arguments, in place of the installed one.'),
        ...backendOptions,
      }),
      knownProgram('codex', 'Codex CLI.', {
        network: flag
          .optional()
          .describe("Lets its commands use the network, which Codex's sandbox forbids by default."),
      }),
      knownProgram('ocr', 'Open Code Review, which only reviews.'),
      anyProgram('acp', 'An agent that speaks the Agent Client Protocol on stdin and stdout.'),
      anyProgram('command', 'Any program that reads a prompt on stdin and answers on stdout.'),
    ],
    `Write one of: ${AGENT_NAMES.join(', ')}, ocr, acp, command`,
  ),
);

export type BackendConfig = z.infer<typeof backendSchema>;
