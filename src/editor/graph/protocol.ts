import * as z from 'zod/mini';

/* What the extension tells the page. The page checks it with these schemas, and the extension uses only the types. */

const span = z.object({
  kind: z.enum(['queued', 'setup', 'agent', 'gates', 'decision']),
  start: z.number(),
  end: z.number(),
  attempt: z.number(),
  failed: z.optional(z.boolean()),
});

const status = z.enum([
  'planned',
  'unselected',
  'pending',
  'running',
  'interrupted',
  'done',
  'blocked',
  'failed',
  'skipped',
  'cancelled',
]);

const job = z.object({
  id: z.string(),
  title: z.string(),
  status,
  detail: z.string(),
  needs: z.array(z.string()),
  /** The needs that it may start before, or did. */
  onlyUses: z.optional(z.array(z.string())),
  startedEarly: z.optional(z.boolean()),
  parent: z.optional(z.string()),
  /** It has work left to do in this run. */
  open: z.boolean(),
  spans: z.array(span),
});

/** The page keeps this, so that a reloaded window can show the same plan or run. */
const address = z.object({ root: z.string(), kind: z.enum(['plan', 'run']), name: z.string() });

export const updateSchema = z.object({
  address,
  title: z.string(),
  phase: z.string(),
  /** The phase has the sign and colour of a job in this state. */
  tone: status,
  /** Why the run stopped, or cannot be applied. */
  reason: z.optional(z.string()),
  fault: z.optional(z.string()),
  /** All the jobs, in order, and those of them that differ from the last update. */
  ids: z.array(z.string()),
  changed: z.array(job),
});

export type Span = z.infer<typeof span>;
export type ShownJob = z.infer<typeof job>;
export type Address = z.infer<typeof address>;
export type Update = z.infer<typeof updateSchema>;
