import type { McpServer } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { SetupError } from '../base/errors';
import {
  askedIn,
  describeDelivery,
  findRun,
  jobState,
  questionOf,
  requireJob,
  requireState,
  submit,
} from '../run';
import { answer, answerSchema, orError, runSchema, short, SPENDS } from './answers';
import type { Runners } from './runners';

export function addAnswerTool(server: McpServer, runners: Runners): void {
  server.registerTool(
    'answer',
    {
      title: "Answer an agent's question",
      description:
        "Answers the question that a job's agent waits on, which status lists. The agent and its reviewers take it " +
        "as the user's word, so ask the user, and pass on what they say.",
      inputSchema: z.strictObject({
        run: runSchema,
        job: z.string().min(1).max(300),
        text: z.string().describe("The user's answer, or the number of an option."),
      }),
      outputSchema: answerSchema({ run_id: z.string(), sent: z.string() }),
      annotations: SPENDS,
    },
    ({ run: name, job, text }, { mcpReq }) =>
      orError(async () => {
        const run = findRun(await runners.repo(), name);
        const state = requireState(run);
        const progress = jobState(state, requireJob(state, job).id);
        // Any other message could retry a failed job, or settle what only the user may.
        if (!questionOf(progress)) throw new SetupError(`Job ${job} has no open question. Call status.`);
        const after = await submit(run, { choice: 'tell', job, text, answers: askedIn(progress) });
        const live = await runners.waitFor(run, 0, mcpReq.signal);
        const next = live ? 'Call status with wait_seconds.' : 'Call dispatch to resume the run.';
        return answer(`The agent gets the answer ${describeDelivery(after, job, live)}. ${next}`, {
          run_id: run.id,
          sent: short(jobState(after, job).remarks.at(-1)?.text ?? text),
        });
      }),
  );
}
