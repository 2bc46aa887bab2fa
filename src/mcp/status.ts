import type { McpServer } from '@modelcontextprotocol/server';
import * as z from 'zod';
import {
  applyBlockers,
  describeDrift,
  describeSpending,
  findRun,
  inboxOf,
  isDispatched,
  isSettled,
  jobState,
  listPlans,
  listRuns,
  loadState,
  nextActions,
  onlyOpenRun,
  optionLines,
  phaseOf,
  runFindings,
  skippedClause,
  totalSpending,
  verdictOf,
  waitingJobs,
  type Run,
  type RunState,
  type Situation,
  driftOf,
} from '../run';
import {
  answer,
  answerSchema,
  offsetSchema,
  orError,
  page,
  pageShape,
  runSchema,
  short,
  some,
} from './answers';
import type { Runners } from './runners';

const MAX_WAIT_SECONDS = 600;

const statusSchema = z.object({
  run_id: z.string(),
  phase: z.string(),
  running: z
    .boolean()
    .describe('Whether a runner is at work. Once it is not, the run has ended or waits for the user.'),
  branch: z.string(),
  behind: z.string().nullable().describe("How the user's branch has moved since the run took it in."),
  verdict: z.enum(['pass', 'blocked', 'incomplete', 'pending', 'unreviewed']),
  open_findings: z.int(),
  spent: z.string(),
  decisions: z.array(z.string()).describe('What only the user can settle.'),
  asking: z
    .array(z.string())
    .describe('The jobs that wait for an answer. The note of each has its question.'),
  blockers: z.array(z.string()).describe('Why it cannot be applied yet.'),
  error: z.string().nullable(),
  jobs: z
    .array(
      z.object({
        id: z.string(),
        title: z.string(),
        status: z.string(),
        attempts: z.int(),
        violations: z.array(z.string()),
        note: z.string().nullable().describe('Why it failed or waits.'),
      }),
    )
    .describe('Unfinished ones first.'),
  ...pageShape,
});

const outputSchema = answerSchema({
  ...statusSchema.partial().shape,
  plans: z.array(z.string()).optional(),
  runs: z.array(z.string()).optional().describe('Newest first.'),
});

const USER_DECIDES =
  'The run waits for decisions that only the user can make, in VS Code or a terminal. Tell them, and do not work around it.';
const ASKS = 'An agent has a question: see asking. Put it to the user, and call answer with their reply.';
const MOVED =
  ' The user\'s branch has moved: see behind. Tell them that "shardyard sync" brings it into the run.';
const STOPPED = 'The run has stopped and cannot be applied yet: see blockers.';

const NEXT: Record<Situation, string> = {
  undispatched: 'The run has not been dispatched.',
  applied: 'The user has applied the run.',
  cancelled: 'The run was cancelled. If the user asks for it, dispatch resumes it.',
  paused: 'The run is paused. If the user asks for it, dispatch resumes it.',
  needsDecision: USER_DECIDES,
  needsBudget: USER_DECIDES,
  working: 'The run is under way. Call status again with wait_seconds.',
  interrupted: 'The run was interrupted. dispatch with its id resumes it.',
  planRefused: 'No job has started, because the review of the plan did not pass. Tell the user.',
  failed: STOPPED,
  notReady: STOPPED,
  nothingToApply: 'The run has ended, with nothing to apply.',
  ready: 'The run has ended, and the user can apply it.',
};

function nextStep(
  state: RunState,
  running: boolean,
  { situation, asking }: ReturnType<typeof nextActions>,
): string {
  if (asking.length > 0) return ASKS;
  if (running) return NEXT.working;
  const waits = situation !== 'applied' && inboxOf(state).length > 0;
  const skipped = situation === 'ready' && skippedClause(state) ? ` It is ready${skippedClause(state)}.` : '';
  const findings = runFindings(state).length > 0 ? ' Call findings for what the reviewers found.' : '';
  return (waits ? USER_DECIDES : NEXT[situation]) + skipped + findings;
}

async function statusOf(runners: Runners, run: Run, running: boolean, offset: number, catalog?: object) {
  const state = loadState(run);
  const waits = waitingJobs(state);
  const rank = (id: string) => Number(isSettled(jobState(state, id)));
  const ordered = state.manifest.jobs.toSorted((a, b) => rank(a.id) - rank(b.id));
  const { items: jobs, ...paging } = page(ordered, offset, ({ id, title }) => {
    const { status, attempts, violations, failure, escalation } = jobState(state, id);
    const note =
      failure?.message ??
      (escalation && [escalation.reason, ...optionLines(escalation)].join('\n')) ??
      waits.get(id);
    return {
      id,
      title: short(title),
      status,
      attempts: attempts.length,
      violations: some(violations.map((it) => it.path)),
      note: note ? short(note, escalation ? 4000 : 600) : null,
    };
  });
  const error = state.error ?? (running ? undefined : runners.crashOf(run));
  const drift = await driftOf(run, state);
  const next = nextActions(state, running);
  return answer(nextStep(state, running, next) + (drift ? MOVED : ''), {
    run_id: run.id,
    phase: phaseOf(state),
    running,
    branch: run.branch,
    behind: drift ? short(describeDrift(drift), 600) : null,
    verdict: verdictOf(state),
    open_findings: runFindings(state).length,
    spent: describeSpending(totalSpending(state)),
    decisions: some(inboxOf(state).map((it) => it.reason)),
    asking: some(next.asking),
    blockers: some(isDispatched(state) && !running ? applyBlockers(state) : [], 600),
    error: error === undefined ? null : short(error, 1000),
    jobs,
    ...paging,
    ...catalog,
  } satisfies z.infer<typeof statusSchema>);
}

export function addStatusTool(server: McpServer, runners: Runners): void {
  server.registerTool(
    'status',
    {
      title: "Show a run's status",
      description:
        "Gives a run's phase, jobs, cost and review verdict, and what waits for the user. With wait_seconds it first " +
        "waits for the run to end, which is better than calling it often. With no run, it lists the repository's plans and runs, and gives the status of the run that is open, if only one is.",
      inputSchema: z.strictObject({
        run: runSchema,
        wait_seconds: z
          .number()
          .min(0)
          .max(MAX_WAIT_SECONDS)
          .default(0)
          .describe(
            'The longest wait. Many clients give up on a call after a minute, so 50 is a good value.',
          ),
        offset: offsetSchema,
      }),
      outputSchema,
      annotations: { readOnlyHint: true, openWorldHint: false },
    },
    ({ run: name, wait_seconds, offset }, { mcpReq }) =>
      orError(async () => {
        const repo = await runners.repo();
        const catalog =
          name === undefined
            ? { plans: some(listPlans(repo)), runs: some(listRuns(repo).map((it) => it.id)) }
            : undefined;
        const run = catalog ? onlyOpenRun(repo) : findRun(repo, name);
        if (!run) return answer('Name a run for its status, or check a plan.', { ...catalog });
        // The lock comes first: a runner seen to be gone has then written all that the journal gives.
        const running = await runners.waitFor(run, wait_seconds, mcpReq.signal);
        return statusOf(runners, run, running, offset, catalog);
      }),
  );
}
