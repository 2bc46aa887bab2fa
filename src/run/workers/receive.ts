import { SetupError } from '../../base/errors';
import { writeAtomically } from '../../base/files';
import { changedFiles, commitTree } from '../../git/objects';
import { setRef } from '../../git/refs';
import { promptFileOf } from '../attempt/agent';
import type { AttemptOutcome, AttemptRequest } from '../attempt/executor';
import type { Run } from '../store/run';
import type { Ending } from './delivery';
import { unpack } from './parcels';
import { attemptReplySchema, parseFrom, type AttemptReply } from './protocol';
import type { Relay } from './relay';

const NOTHING: AttemptReply = { stopped: true, resumed: false, ignored: [], shelved: [] };

export const failedOn = (worker: string | undefined, message: string): SetupError =>
  new SetupError(`On ${worker ? `worker ${worker}` : 'a worker'}: ${message}`);

/** What an attempt's ending comes to, once its reply is fetched. Undefined if no agent was called. */
export async function receive(
  run: Run,
  { base, ref, call, conversation }: AttemptRequest,
  ending: Ending,
  relay: Relay,
  { worker = '', wasCancelled }: { worker?: string; wasCancelled: boolean },
): Promise<AttemptOutcome | undefined> {
  if (ending.type === 'error') {
    if (ending.history) relay.history(ending.history, worker);
    throw failedOn(worker, ending.message);
  }
  const parcel = ending.type === 'reply' ? ending.commit : undefined;
  if (!parcel && !relay.hasStarted) return undefined;
  const reply = parcel ? parseFrom(worker, attemptReplySchema, await unpack(run.repo, parcel)) : NOTHING;
  if (reply.history) relay.history(reply.history, worker);
  if (!relay.hasStarted) relay.start();
  if (reply.transcript !== undefined) relay.replaceTranscript(reply.transcript);
  if (reply.resumed && conversation) writeAtomically(promptFileOf(run, call), conversation.followUp);

  // Only the tree is taken from the worker. Git says what it changes, and the commit is made here.
  const commit = await commitTree(run.repo, parcel ?? base, [base], `Snapshot for ${ref}`);
  await setRef(run.repo, ref, commit);
  const reason = `worker ${worker} ${parcel ? 'gave it back' : 'was lost'}`;
  return {
    commit,
    files: await changedFiles(run.repo, base, commit),
    ignored: reply.ignored,
    shelved: reply.shelved.map((it) => `${it} on worker ${worker}`),
    report: reply.report ?? { answer: '', error: reason },
    resumed: reply.resumed,
    // A worker that stopped its agent as it was told to still has the conversation.
    lost: (reply.stopped && !wasCancelled) || !reply.report ? { reason } : undefined,
  };
}
