import type { McpServer, ServerContext } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { options } from '../agents/adapters/launching';
import { AMOUNT_ADVICE, parseAmount } from '../base/amounts';
import { CONFIG_FILE } from '../base/config';
import { SetupError } from '../base/errors';
import { shellLine } from '../base/text';
import { findRun } from '../run';
import {
  overviewOf,
  propose,
  proposeReview,
  writeRecord,
  type Proposal,
  type ReviewRequest,
} from '../run/engine';
import { answer, answerSchema, orError, short, some, SPENDS } from './answers';
import { Confirmations } from './confirmations';
import { consentFor, type Consent } from './consent';
import { fileIn, type Runners } from './runners';

const outputSchema = answerSchema({
  outcome: z.enum(['started', 'needs_confirmation', 'declined', 'nothing_to_review']),
  run_id: z.string().nullable().describe('Null when there is no run.'),
  summary: z.string(),
  reasons: z.array(z.string()).describe('Why the user has to confirm it.'),
  warnings: z.array(z.string()),
  user_command: z.string().nullable().describe('For the user to type in a terminal. Never run it yourself.'),
});
type Output = Omit<z.infer<typeof outputSchema>, 'next' | 'notice'>;

const DECLINED = 'The user did not confirm, so nothing started. Do not try again unasked.';

const budgetSchema = z
  .string()
  .max(40)
  .optional()
  .describe('The most that a new run may spend, such as "$5" or "500k tokens".');

const annotations = { ...SPENDS, idempotentHint: true };

function amountIn(text: string | undefined) {
  const amount = text === undefined ? undefined : parseAmount(text);
  if (text !== undefined && !amount) throw new SetupError(`The budget is not an amount. ${AMOUNT_ADVICE}.`);
  return amount;
}

function tell(next: string, outcome: Output['outcome'], { proposal, reasons }: Consent, command?: string) {
  const { headline, calls, estimate, review, warnings } = overviewOf(proposal);
  const { run, state, change } = proposal.target;
  return answer(next, {
    outcome,
    run_id: outcome === 'started' || state || !change ? run.id : null,
    summary: short(`${headline}. ${[calls, review, ...estimate].join(' ')}`, 1000),
    reasons: some(reasons),
    warnings: some(warnings, 500),
    user_command: command ?? null,
  } satisfies Output);
}

/** What a tool would start, and the arguments with which the user starts the same. A string says why there is none. */
type Plan = () => Promise<{ proposal: Proposal; words: string[] } | string>;

function starter(server: McpServer, runners: Runners) {
  const confirmations = new Confirmations(server);
  const start = async (consent: Consent) => {
    await runners.start(consent.proposal);
    const next = 'The run has started, and goes on without you. Call status with wait_seconds until it ends.';
    return tell(next, 'started', { ...consent, reasons: [] });
  };
  return (context: ServerContext, plan: Plan) =>
    orError(async () => {
      const reply = confirmations.reply(context);
      if (reply?.confirmed) return start(reply.consent);
      if (reply) return tell(DECLINED, 'declined', reply.consent);

      const planned = await plan();
      if (typeof planned === 'string')
        return answer('There is nothing to review.', {
          outcome: 'nothing_to_review',
          run_id: null,
          summary: short(planned),
          reasons: [],
          warnings: [],
          user_command: null,
        } satisfies Output);
      const consent = await consentFor(planned.proposal);
      if (consent.reasons.length === 0) return start(consent);
      const { target } = consent.proposal;
      if (!target.state && !target.change) writeRecord(target);
      const next =
        'Nothing has started, because the user must confirm this. Tell them the reasons, and that they start it ' +
        'with user_command in a terminal, or from the Shardyard view in VS Code.';
      // The user pastes this into a shell, so no word of it may be syntax there.
      const command = shellLine(['shardyard', ...planned.words]);
      return confirmations.ask(consent, context) ?? tell(next, 'needs_confirmation', consent, command);
    });
}

export function addStartingTools(server: McpServer, runners: Runners): void {
  const start = starter(server, runners);

  server.registerTool(
    'dispatch',
    {
      title: 'Dispatch a plan',
      description:
        'Has coding agents build a plan in parallel git worktrees, or resumes a run. Work that passes the gates lands ' +
        "on the run's own branch and is reviewed; the user's checkout and branch stay as they are. It spends the user's " +
        'money, so call it only when they ask, and after check. It returns at once: follow the run with status. ' +
        `A plan with commands of its own, or uncommitted settings in ${CONFIG_FILE}, waits for the user to confirm. ` +
        'A run cannot be resumed with an edited plan or other settings.',
      inputSchema: z.strictObject({
        plan: z
          .string()
          .min(1)
          .max(1000)
          .optional()
          .describe(
            "A plan's or manifest's path from the repository's root, or a part of a run's id. Leave it out to resume the one open run.",
          ),
        backend: z
          .string()
          .min(1)
          .max(100)
          .optional()
          .describe('The agent for every job of a new run, such as claude.'),
        budget: budgetSchema,
      }),
      outputSchema,
      annotations,
    },
    ({ plan, backend, budget }, context) =>
      start(context, async () => {
        const repo = await runners.repo();
        plan ??= findRun(repo).id;
        fileIn(repo, plan);
        const proposal = await propose(repo, repo.workTree, plan, { backend, budget: amountIn(budget) });
        return { proposal, words: ['dispatch', ...options({ backend, budget }), proposal.target.run.id] };
      }),
  );

  const revision = z
    .string()
    .max(300)
    .regex(/^[^-\s]\S*$/)
    .optional();
  server.registerTool(
    'review',
    {
      title: 'Review a change',
      description:
        "Has the configured reviewers, from several vendors, read a change: by default the user's branch with its " +
        "uncommitted edits. It spends the user's money, except on a change that is already reviewed. " +
        'It returns at once: wait with status, then call findings. A dispatched run is reviewed without this.',
      inputSchema: z.strictObject({
        target: revision.describe("A branch, a commit or a run's id. The checkout unless given."),
        base: revision.describe('What the change is compared with. The default branch unless given.'),
        budget: budgetSchema,
      }),
      outputSchema,
      annotations,
    },
    ({ target, base, budget }, context) =>
      start(context, async () => {
        const request: ReviewRequest = { name: target, base, budget: amountIn(budget) };
        const proposal = await proposeReview(await runners.repo(), request);
        if (typeof proposal === 'string') return proposal;
        if (proposal.spec.reviewers.length === 0)
          throw new SetupError(
            `There is no reviewer. The user can install a coding agent, or list "reviewers" in ${CONFIG_FILE}.`,
          );
        return { proposal, words: ['review', ...options({ base, budget }), ...(target ? [target] : [])] };
      }),
  );
}
