import * as z from 'zod';
import { jsonSpans } from '../../base/json';
import { formatKeyPath } from '../../base/yaml-file';
import type { Outcome } from './consult';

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
const PROPOSAL_KEY = new RegExp(`"(${Object.keys(NO_EDITS).join('|')})"\\s*:`);

/** The keys of the verdict are read apart. */
const answerSchema = proposalSchema.extend({
  verdict: z.unknown().optional(),
  reasons: z.unknown().optional(),
  findings: z.unknown().optional(),
  faults_remain: z.boolean().optional(),
});

/**
 * Undefined when the answer has no edits. Of a draft and a final answer, the last counts. A backend with no schema
 * support may leave out unused keys.
 */
export function readProposal(
  answer: string,
): Outcome<{ edits: Proposal; faultsRemain: boolean }> | undefined {
  const span = jsonSpans(answer).findLast(({ start, end }) => PROPOSAL_KEY.test(answer.slice(start, end)));
  if (!span) return undefined;
  if (span.value === undefined) return { problems: [`its JSON is ${span.end ? 'not valid' : 'cut off'}`] };
  const { data, error } = answerSchema.safeParse({ ...NO_EDITS, ...span.value });
  if (data) {
    const { scopes, add_edges, drop_edges, task_zero, faults_remain = false } = data;
    return { value: { edits: { scopes, add_edges, drop_edges, task_zero }, faultsRemain: faults_remain } };
  }
  return {
    problems: error.issues.map(
      ({ path, message }) => `${formatKeyPath(path) || 'the top level'}: ${message}`,
    ),
  };
}
