import * as z from 'zod';
import type { AskAgent } from '../../base/agent-call';
import { count } from '../../base/text';
import type { Manifest } from '../manifest';
import { consult } from './consult';
import { outlinePlan } from './outline';
import { readVerdict, type Verdict } from './verdict';

const schema = z.strictObject({ verdict: z.enum(['PASS', 'FAIL']), reasons: z.array(z.string()) });

const GUIDE = `## What to look for

A program has already proved that ids and dependencies are sound, and that jobs which may run together have no writable path in common. Jobs that are ordered may share files. Look for what only a reader can see:

- MISSING_DEPENDENCY: a job needs a file, symbol or set-up that another job makes, and does not wait for it, directly or through others.
- NO_PARTITION_MAP: a job's scope lacks a file that its task must write, so the run would halt.
- FILE_OVERLAP: jobs that may run together must both change one file, whatever their scopes say.
- SHARED_IN_PARALLEL: shared types, configuration, lockfiles, migrations, registries or generated code change while a job that relies on the change runs.
- SONNET_INELIGIBLE: work on security, authentication, payments, personal data or accessibility is set to a tier below deep.

A failing verdict stops the run. Give it only for a fault that you can point to, and that would break the run or waste an agent's work. A cheap tier with no reason, missed parallelism, style and doubts are remarks on a passing verdict.`;

const ANSWER = `## Your answer

One JSON object with two keys. "verdict" is "PASS" or "FAIL". "reasons" is a list with one sentence for each fault or remark: its code, the jobs and paths, and the change to the manifest that would fix it.`;

/** Has one agent judge how the work is divided, before any is paid for. An error is never a pass. */
export async function reviewPartition(
  manifest: Manifest,
  ask: AskAgent,
): Promise<Verdict | { error: string }> {
  const outline = outlinePlan(manifest);
  const paragraphs = [
    'Review how a plan divides its work among coding agents that will run in parallel.',
    GUIDE,
    ...outline.paragraphs,
    ANSWER,
  ];
  const result = await consult(
    { role: 'partition', agent: 'The partition reviewer', paragraphs, schema, read: readVerdict },
    ask,
  );
  if ('verdict' in result && outline.omitted > 0) {
    result.reasons.push(
      `The plan is too large for one prompt: the reviewer did not see its last ${count(outline.omitted, 'job')}.`,
    );
  }
  return result;
}
