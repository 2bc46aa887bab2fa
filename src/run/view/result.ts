import * as z from 'zod';
import { OBJECT_ID } from '../../git/trees';
import { reviewsOfJob } from '../model/batches';
import { latestGates } from '../model/job-state';
import { finishedReviews } from '../model/panel';
import { jobState, type RunState } from '../model/state';
import { assumptionsOf, remarksReport } from './remarks';

const RESULT_VERSION = 1;

const objectId = z.string().regex(OBJECT_ID);
const paths = z.array(z.string());
const problems = z.array(
  z.object({
    message: z.string(),
    path: z.string().optional(),
    line: z.number().optional(),
    column: z.number().optional(),
    rule: z.string().optional(),
  }),
);

/** Of results/JOB.json. Later releases may add fields. */
const resultSchema = z.object({
  version: z.literal(RESULT_VERSION),
  job: z.string(),
  status: z.enum(['pending', 'running', 'done', 'blocked', 'failed', 'skipped', 'cancelled']),
  attempts: z.int().min(0),
  violations: paths.describe('Paths that wait for a decision.'),
  approved: paths.describe('Paths that the user let land, though out of scope or held for their content.'),
  escalation: z
    .object({ type: z.string(), reason: z.string(), options: z.array(z.string()).optional() })
    .nullable(),
  remarks: z
    .array(
      z.object({
        kind: z.string().describe('message, unanswered, or the command of a decision.'),
        text: z.string().nullable(),
        question: z.string().nullable().describe('What the agent had asked or raised.'),
        paths,
        waiting: z.boolean().describe('The agent has yet to get this message.'),
      }),
    )
    .optional()
    .describe("The user's messages, answers and decisions, oldest first."),
  assumptions: z.array(z.string()).optional().describe('What its agent says that it guessed.'),
  gates: z
    .array(z.object({ gate: z.string(), problems, unchecked: paths, passed: z.boolean() }))
    .describe('Of the latest attempt.'),
  failure: z
    .object({
      cause: z.string(),
      class: z.string().optional(),
      message: z.string(),
      problems: problems.optional(),
    })
    .nullable(),
  ref: z.string().nullable().describe("Holds the latest attempt's snapshot."),
  parent: objectId.nullable(),
  commit: objectId.nullable().describe("The job's commit on the run branch."),
  files_changed: paths.describe('What that commit changes, as git has it.'),
  ignored: paths.describe('New ignored files, which did not land.'),
  left_out: paths.describe('Files that it was told to create, and did not.'),
  summary: z.string().nullable().describe("The end of the agent's answer, which nothing relies on."),
  reviews: z.array(
    z.object({
      reviewer: z.string(),
      success: z.boolean(),
      error: z.string().nullable(),
      verdict: z
        .object({ done: z.boolean(), evidence: z.string() })
        .optional()
        .describe('On this job, in a review of several.'),
    }),
  ),
});

export const resultJsonSchema = () => ({
  title: 'Shardyard job result',
  ...z.toJSONSchema(resultSchema, { target: 'draft-7', io: 'input' }),
});

/** What git calls a run and its parts. */
export interface RunNames {
  id: string;
  branch: string;
  attemptRef(job: string, attempt: number): string;
}

type JobResult = z.infer<typeof resultSchema>;

export function jobReport(run: RunNames, state: RunState, id: string): Omit<JobResult, 'version' | 'job'> {
  const job = jobState(state, id);
  const latest = job.attempts.at(-1);
  return {
    status: job.status,
    attempts: job.attempts.length,
    violations: job.violations.map((violation) => violation.path),
    approved: [...new Set([...job.approved, ...job.excused].map((violation) => violation.path))],
    escalation: job.escalation ?? null,
    remarks: remarksReport(job),
    assumptions: assumptionsOf(job),
    gates: latestGates(job).map((result) => ({ ...result, passed: result.problems.length === 0 })),
    failure: job.failure ?? null,
    ref: latest?.result?.commit ? run.attemptRef(id, latest.number) : null,
    parent: job.landed?.parent ?? null,
    commit: job.landed?.commit ?? null,
    files_changed: job.landed?.files ?? [],
    ignored: latest?.result?.ignored ?? [],
    left_out: job.leftOut,
    summary: latest?.result?.summary ?? null,
    reviews: finishedReviews({ reviews: reviewsOfJob(state, id) }).map(([reviewer, { error, tasks }]) => ({
      reviewer,
      success: error === undefined,
      error: error ?? null,
      ...(tasks?.[0] && { verdict: { done: tasks[0].done, evidence: tasks[0].evidence } }),
    })),
  };
}

/** Throws when it does not fit the published schema. */
export const jobResult = (run: RunNames, state: RunState, job: string): JobResult =>
  resultSchema.parse({ version: RESULT_VERSION, job, ...jobReport(run, state, job) });
