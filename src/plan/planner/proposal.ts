import * as z from 'zod';
import { lastJson, parseAnswer } from './consult';

const text = z.string().trim();
const edge = z.strictObject({ job: text, depends_on: text, reason: text });

/** All that a planner can change. It has no word for a command, a backend or the text of an existing job. */
export const proposalSchema = z.strictObject({
  scopes: z.array(z.strictObject({ job: text, add: z.array(text), remove: z.array(text), reason: text })),
  add_edges: z.array(edge),
  drop_edges: z.array(edge),
  task_zero: z
    .strictObject({ title: text, body: text, write_allowed: z.array(text), reason: text })
    .nullable(),
});

export type Proposal = z.infer<typeof proposalSchema>;

export const NO_EDITS: Proposal = { scopes: [], add_edges: [], drop_edges: [], task_zero: null };

/** The keys of the verdict are read apart. */
const answerSchema = proposalSchema
  .extend({
    verdict: z.unknown().optional(),
    reasons: z.unknown().optional(),
    findings: z.unknown().optional(),
    faults_remain: z.boolean().default(false),
  })
  .transform(({ scopes, add_edges, drop_edges, task_zero, faults_remain }) => ({
    edits: { scopes, add_edges, drop_edges, task_zero },
    faultsRemain: faults_remain,
  }));

/** Undefined when the answer has no edits. A backend with no schema support may leave out unused keys. */
export function readProposal(answer: string) {
  const json = lastJson(answer, Object.keys(NO_EDITS));
  return json && 'value' in json ? parseAnswer(answerSchema, { ...NO_EDITS, ...json.value }) : json;
}
