import { canMove } from '../../agents/call';
import type { AgentReport } from '../../base/agent-call';
import type { GateResult } from '../../gates/gate';
import { changedFiles } from '../../git/objects';
import { leftOutOf } from '../../git/pool/lease';
import type { WorktreePool } from '../../git/pool/pool';
import { resolveCommit } from '../../git/repository';
import { shelvedBeside } from '../../git/worktree/shelved';
import type { Run } from '../store/run';
import { runAgent } from './agent';
import { runCheck } from './checks';
import type {
  AttemptOutcome,
  AttemptRequest,
  CallRequest,
  Channels,
  CheckRequest,
  Executor,
} from './executor';
import { formatWork } from './format';
import { Workbench } from './workbench';

/** The call that continues the request's conversation, if that can be done in this folder. */
function resuming({ call, conversation }: AttemptRequest, folder: string): CallRequest | undefined {
  const movedFrom = conversation?.folder === folder ? undefined : conversation?.folder;
  if (!conversation || (movedFrom && !canMove(call.backend))) return undefined;
  return {
    ...call,
    question: { ...call.question, prompt: conversation.followUp },
    options: { ...call.options, session: conversation.id, movedFrom },
  };
}

/** The agent no longer has the conversation, or it has grown too long for the model. */
const isLost = ({ failure, session }: AgentReport) =>
  failure?.class === 'context_length' || (failure?.class === 'other' && !session);

/** Works on this machine, in the repository's pool of worktrees. */
export class LocalExecutor implements Executor {
  private readonly benches = new Map<string, Workbench>();

  constructor(
    private readonly run: Run,
    private readonly pool: WorktreePool,
  ) {}

  async execute(request: AttemptRequest, channels: Channels): Promise<AttemptOutcome | undefined> {
    const bench = this.benchFor(request.workspace);
    const lease = await bench.show(request, channels.signal);
    channels.progress({ type: 'ready' });
    if (channels.signal.aborted) return undefined;

    const { worktree } = lease;
    const { value, commit, files, ignored, shelved } = await lease.saving(
      request.ref,
      request.base,
      async () => {
        const resumption = resuming(request, worktree.workTree);
        const report = resumption && (await runAgent(this.run, worktree, resumption, channels));
        if (report && !isLost(report)) return { report, resumed: true };
        const call = { ...request.call, number: request.call.number + (report ? 1 : 0) };
        return { report: await runAgent(this.run, worktree, call, channels), resumed: false };
      },
    );
    bench.holds(commit);
    const work = { commit, files, ignored, shelved };
    const { signal } = channels;
    if (signal.aborted || value.report.error !== undefined) return { ...value, ...work };
    const context = { ...request, pool: this.pool, signal, bench, lease };
    // Paid work outlives a formatter's trouble. The gates meet a failing set-up again, and report it.
    const formatted = await formatWork(context, request, work).catch(() => undefined);
    return { ...value, ...work, ...formatted };
  }

  async check(request: CheckRequest, signal: AbortSignal): Promise<GateResult> {
    const bench = this.benchFor(request.workspace);
    const lease = await bench.show(request, signal);
    const { setup, detectsSince } = request;
    const result = await runCheck(request, { pool: this.pool, setup, detectsSince, signal, bench, lease });
    signal.throwIfAborted();
    // A check whose worktree was deleted has judged nothing.
    lease.requirePresent();
    return result;
  }

  async recover(attempts: { ref: string; base: string }[]) {
    const { repo } = this.run;
    await this.pool.rescue();
    return Promise.all(
      attempts.map(async ({ ref, base }) => {
        const commit = await resolveCommit(repo, ref);
        if (!commit) return undefined;
        const files = await changedFiles(repo, base, commit);
        return {
          commit,
          files,
          ignored: await leftOutOf(repo, commit),
          shelved: await shelvedBeside(repo, ref),
        };
      }),
    );
  }

  release(workspace: string): void {
    this.benches.get(workspace)?.release();
    this.benches.delete(workspace);
  }

  placeOf(workspace: string) {
    return this.benches.get(workspace)?.worktree;
  }

  private benchFor(workspace: string): Workbench {
    const bench = this.benches.get(workspace) ?? new Workbench(this.pool);
    this.benches.set(workspace, bench);
    return bench;
  }
}
