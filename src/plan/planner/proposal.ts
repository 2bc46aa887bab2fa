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

const NO_EDITS: Proposal = { scopes: [], add_edges: [], drop_edges: [], task_zero: null };
const PROPOSAL_KEY = new RegExp(`"(${Object.keys(NO_EDITS).join('|')})"\\s*:`);

/** Of a draft and a final answer, the last counts. A backend with no schema support may leave out unused keys. */
export function readProposal(answer: string): Outcome<Proposal> {
  const span = jsonSpans(answer).findLast(({ start, end }) => PROPOSAL_KEY.test(answer.slice(start, end)));
  if (!span) return { problems: ['it has no JSON object of edits'] };
  if (span.value === undefined) return { problems: [`its JSON is ${span.end ? 'not valid' : 'cut off'}`] };
  const { data, error } = proposalSchema.safeParse({ ...NO_EDITS, ...span.value });
  if (data) return { value: data };
  return {
    problems: error.issues.map(
      ({ path, message }) => `${formatKeyPath(path) || 'the top level'}: ${message}`,
    ),
  };
}
