import type { Backend } from '../../agents/backends';
import type { AskAgent } from '../../base/agent-call';
import { messageOf } from '../../base/errors';
import { reviewPartition } from '../../plan/planner/partition-review';
import { verifyTask } from '../../review/reviewer';
import type { Judgement, Subject } from '../journal/events';
import { judgementAccount } from '../journal/ledger';
import { askReadOnly, deferIfWorthIt } from './ask';
import type { RunContext } from './context';
import { acceptanceTask } from './prompts';

type Answer = Omit<Judgement, 'reviewer'> | { error: string };

/** What a reviewer who can only read could not settle is said, and does not block. */
async function judgeAcceptance({ run, state }: RunContext, ask: AskAgent): Promise<Answer> {
  const { findings, error } = await verifyTask(
    { place: run.repo, commit: state.tip, ...acceptanceTask(state, run.repo.workTree) },
    ask,
  );
  if (error !== undefined) return { error };
  const unmet = findings.filter(({ disposition }) => disposition === 'fix' || disposition === 'regenerate');
  if (unmet.length > 0) return { verdict: 'fail', reasons: unmet.map((it) => it.description) };
  const open = findings.filter(({ disposition }) => disposition === 'escalate');
  return { verdict: 'pass', reasons: open.map((it) => `Not verified: ${it.description}`) };
}

/** One reviewer judges the whole run. If it gives no verdict, the scheduler turns to the next. */
export async function judge(context: RunContext, subject: Subject, backend: Backend): Promise<void> {
  const { state, append, signal } = context;
  const { name: reviewer } = backend;
  append({ type: 'judgement-started', subject });
  const caller = {
    account: judgementAccount(subject, reviewer),
    job: subject,
    call: `${subject}-${reviewer}`,
    backend,
  };
  const question = (ask: AskAgent): Promise<Answer> =>
    subject === 'partition' ? reviewPartition(state.manifest, ask) : judgeAcceptance(context, ask);
  const { result, failure } = await askReadOnly(context, caller, state.tip, question).catch(
    (error: unknown) => ({ result: { error: messageOf(error) }, failure: undefined }),
  );
  if ('verdict' in result) append({ type: 'judgement-finished', subject, ...result, reviewer });
  else if (signal.aborted || deferIfWorthIt(context, caller, failure))
    append({ type: 'judgement-deferred', subject });
  else append({ type: 'judgement-finished', subject, verdict: 'error', reasons: [result.error], reviewer });
}
