import * as z from 'zod';
import { version } from '../../../package.json';
import type { AgentReport } from '../../base/agent-call';
import { delegatedTaskSchema } from '../../base/delegation';
import { SetupError } from '../../base/errors';
import { plainName, remoteUrl } from '../../base/config-sections/workers';
import type { GateResult } from '../../gates/gate';
import { OBJECT_ID } from '../../git/trees';
import type { AttemptRequest, CheckRequest } from '../attempt/executor';

/*
 * What a runner and a worker say to each other. Requests and replies are parcels in the git remote, and Temporal
 * carries only their ids and the heartbeats. All that a worker says is parsed with these schemas.
 */

/** Requests hold a release's own types, so both sides must be the same release. */
export const RELEASE = version;

const REMOTE_REFS = 'refs/shardyard-workers';
/** For a dry run. It is never made. */
export const PROBE_REF = `${REMOTE_REFS}/probe`;

/** Nothing is sent to it. Its pollers are the workers, since a full one does not poll the shared queue. */
export const presenceQueue = (queue: string): string => `${queue}/presence`;
export const ownQueue = (queue: string, worker: string): string => `${queue}@${worker}`;

const objectId = z.string().regex(OBJECT_ID);

export const ticketSchema = z.object({
  remote: remoteUrl,
  /** The run's folder of refs in the remote. */
  folder: z.string().regex(/^\w[\w-]*$/),
  /** The request's parcel, and the id of each activity that works on it. */
  commit: objectId,
  /** Requests with the same one share a place and a worktree. It is unique among all runs. */
  workspace: z.string(),
  heartbeatSeconds: z.number().positive(),
  /** `preferred` may be declined by a full worker. `rejoin` and `stop` are for work that it has begun. */
  purpose: z.enum(['first', 'preferred', 'rejoin', 'stop']),
});

export type Ticket = z.infer<typeof ticketSchema>;

export const refsOf = (folder: string): string => `${REMOTE_REFS}/${folder}/`;
export const requestRef = ({ folder, commit }: Pick<Ticket, 'folder' | 'commit'>): string =>
  `${refsOf(folder)}requests/${commit}`;
/** Each reply has a ref of its own, so a worker that was given up for lost overwrites nothing. */
export const replyRef = ({ folder, commit }: Pick<Ticket, 'folder' | 'commit'>, reply: string): string =>
  `${refsOf(folder)}replies/${commit}-${reply}`;

export type Request = AttemptRequest | CheckRequest;

const amount = z.number().min(0).max(1e15).optional();
const usage = z.object({
  inputTokens: amount,
  outputTokens: amount,
  costUsd: amount,
  estimated: z.boolean().optional(),
});
const line = z.string().max(4096);
/** A session's id becomes an argument of the agent's program. */
const session = line.regex(/^[^-\p{Cc}]\P{Cc}*$/u);

const report = z.object({
  answer: z.string(),
  error: z.string().optional(),
  failure: z
    .object({
      class: z.enum([
        ...(['rate_limited', 'usage_limit', 'overloaded', 'network', 'auth', 'out_of_credits'] as const),
        ...(['context_length', 'timeout', 'turns', 'budget', 'other'] as const),
      ]),
      retryAfterMs: z.number().max(1e11).optional(),
      unanswered: z.boolean().optional(),
    })
    .optional(),
  session: session.optional(),
  refused: z.array(z.string()).optional(),
  usage: usage.optional(),
  delegated: z.array(delegatedTaskSchema).optional(),
}) satisfies z.ZodType<AgentReport>;

/** All that has happened so far, since a heartbeat replaces the one before. */
const history = z.object({
  /** The one under way has no `ms`. The reports have no answers. */
  calls: z.array(z.object({ ms: amount, report: report.optional() })).max(1000),
  conversation: z.object({ id: session, folder: line }).optional(),
});

export type History = z.infer<typeof history>;

export const heartbeatSchema = history.extend({
  activity: z.object({ text: line.optional(), usage: usage.optional() }).optional(),
  waiting: line.optional(),
  /** The transcript's end, and how much comes before that. */
  transcript: z.object({ from: z.int().min(0), text: z.string() }),
});

export type Heartbeat = z.infer<typeof heartbeatSchema>;

/** The result of an activity. With `hasLeft`, the job has given up its place. */
export const answerSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('reply'),
    commit: objectId,
    worker: plainName,
    hasLeft: z.boolean().optional(),
  }),
  z.object({ type: z.literal('error'), message: z.string(), history: history.optional() }),
  /** No agent was called, and any worker may take it. */
  z.object({ type: z.literal('declined') }),
  /** It was asked to rejoin work of which it has nothing. */
  z.object({ type: z.literal('unknown') }),
]);

export type Answer = z.infer<typeof answerSchema>;

export const attemptReplySchema = z.object({
  /** Absent when the work was saved from a worker that had been killed. */
  history: history.optional(),
  report: report.optional(),
  transcript: z.string().optional(),
  resumed: z.boolean(),
  /** The worker ended the agent, which had not finished. */
  stopped: z.boolean(),
  ignored: z.array(line),
  shelved: z.array(line),
});

export type AttemptReply = z.infer<typeof attemptReplySchema>;

const position = z.int().min(0).optional();

export const checkReplySchema = z.object({
  problems: z.array(
    z.object({
      message: z.string(),
      path: z.string().optional(),
      line: position,
      column: position,
      rule: z.string().optional(),
    }),
  ),
  unchecked: z.array(z.string()),
}) satisfies z.ZodType<GateResult>;

export const checkupSchema = z.object({ places: z.int(), problems: z.array(z.string()) });

export function parseFrom<T>(worker: string | undefined, schema: z.ZodType<T>, said: unknown): T {
  const parsed = schema.safeParse(said);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new SetupError(
    `${worker ? `Worker ${worker}` : 'A worker'} sent a reply that cannot be used (${issue?.path.join('.') || 'all of it'}: ${issue?.message ?? ''}). ` +
      'Check what runs there, then dispatch again.',
  );
}
