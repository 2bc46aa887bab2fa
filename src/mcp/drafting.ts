import type { McpServer } from '@modelcontextprotocol/server';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { SetupError } from '../base/errors';
import type { Repository } from '../git/repository';
import { draftPlan, type Drafting, type PlanSource } from '../run/engine';
import { answer, answerSchema, orError, short, some, SPENDS } from './answers';
import { requireCommittedAgent } from './consent';
import { fileIn, type Runners } from './runners';

/** Clients commonly give up on a call after a minute. */
const WAIT_MS = 45_000;

const text = z.string().min(1);
const inputSchema = z.strictObject({
  goal: text.optional().describe("What to build, in the user's words."),
  file: text
    .max(1000)
    .optional()
    .describe("A free-form plan to convert, by its path from the repository's root."),
  issue: z.int().min(1).optional().describe('The number of a GitHub issue.'),
  close: z.boolean().optional().describe('With issue: the pull request closes it. Only if the user says so.'),
  revise: text.optional().describe('With the file of a drafted plan: what to change in it.'),
  answers: z
    .array(z.string())
    .optional()
    .describe("The user's answers to the questions of the call before, in order."),
  yes: z.boolean().optional().describe('Takes the suggested answers.'),
  backend: text.max(100).optional().describe('The agent to ask, such as claude.'),
});

const outputSchema = answerSchema({
  outcome: z.enum(['drafted', 'questions', 'working']),
  plan: z.string().nullable().describe("The plan's path from the repository's root."),
  questions: z.array(z.object({ question: z.string(), options: z.array(z.string()) })),
  tasks: z.array(z.string()),
});

function sourceOf(
  repo: Repository,
  { goal, file, issue, close, revise }: z.output<typeof inputSchema>,
): PlanSource {
  const [source, another] = [
    ...(goal === undefined ? [] : [{ goal }]),
    ...(file === undefined ? [] : [{ file: fileIn(repo, file), revise }]),
    ...(issue === undefined ? [] : [{ issue, close }]),
  ];
  if (!source || another || (revise && !file) || (close && !issue))
    throw new SetupError('Give one of goal, file and issue. revise goes with file, and close with issue.');
  return source;
}

const nothing = { plan: null, questions: [], tasks: [] };
const AT_WORK = 'The agent is still at work. Call again with the same arguments.';

function tell(drafting: Drafting | undefined) {
  if (!drafting) return answer(AT_WORK, { ...nothing, outcome: 'working' });
  if ('questions' in drafting) {
    const questions = drafting.questions.map(({ question, options }) => ({
      question: short(question, 1000),
      options: some(options),
    }));
    return answer(
      'Put these questions to the user; the first option is the suggestion. Then call again with the same arguments, and answers.',
      { ...nothing, outcome: 'questions', questions },
    );
  }
  const tasks = some(drafting.jobs.map(({ id, title }) => `${id}: ${title}`));
  const next = 'The plan is written, and valid. Have the user read it, and dispatch it when they ask.';
  return answer(next, { ...nothing, outcome: 'drafted', plan: drafting.plan, tasks });
}

export function addDraftTool(server: McpServer, runners: Runners): void {
  /** By request, until a call has given the result. */
  const underWay = new Map<string, Promise<Drafting>>();
  const closing = new AbortController();
  process.stdin.once('end', () => closing.abort());

  server.registerTool(
    'plan',
    {
      title: 'Draft a plan',
      description:
        'Has a read-only agent study the repository and write a Markdown plan from a goal, a GitHub issue or a ' +
        "free-form file, or revise one that it wrote. It may first have questions for the user. It spends the user's " +
        'money, so call it only when they ask. It writes only the plan, and runs nothing.',
      inputSchema,
      outputSchema,
      annotations: { ...SPENDS, idempotentHint: false },
    },
    (input, { mcpReq }) =>
      orError(async () => {
        const repo = await runners.repo();
        const { answers, yes, backend } = input;
        const request = { source: sourceOf(repo, input), answers, yes, backend };
        const key = JSON.stringify(request);
        const work =
          underWay.get(key) ??
          requireCommittedAgent(repo, backend).then(() => draftPlan(repo, request, closing.signal));
        underWay.set(key, work);
        const timeout = sleep(WAIT_MS, false, { ref: false, signal: mcpReq.signal });
        if (!(await Promise.race([Promise.allSettled([work]), timeout]))) return tell(undefined);
        underWay.delete(key);
        return tell(await work);
      }),
  );
}
