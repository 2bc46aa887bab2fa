import { canResume } from '../../agents/call';
import type { GateResult } from '../../gates/gate';
import { changedFiles } from '../../git/objects';
import { leftOutOf } from '../../git/pool/lease';
import type { WorktreePool } from '../../git/pool/pool';
import { resolveCommit } from '../../git/repository';
import { shelvedBeside } from '../../git/worktree/shelved';
import type { Run } from '../store/run';
import { runAgent } from './agent';
import { runCheck } from './checks';
import type { AttemptOutcome, AttemptRequest, Channels, CheckRequest, Executor } from './executor';
import { Workbench } from './workbench';

/** Works on this machine, in the repository's pool of worktrees. */
export class LocalExecutor implements Executor {
  private readonly benches = new Map<string, Workbench>();

  constructor(
    private readonly run: Run,
    private readonly pool: WorktreePool,
  ) {}

  async execute(request: AttemptRequest, channels: Channels): Promise<AttemptOutcome | undefined> {
    const { call, conversation } = request;
    const bench = this.benchFor(request.workspace);
    const lease = await bench.show(request, channels.signal);
    channels.progress({ type: 'ready' });
    if (channels.signal.aborted) return undefined;

    const resumed = !!conversation && conversation.id === bench.conversation;
    const question = resumed ? { ...call.question, prompt: conversation.followUp } : call.question;
    const options = { ...call.options, session: resumed ? conversation.id : undefined };
    const { value, commit, files, ignored, shelved } = await lease.saving(request.ref, request.base, () =>
      runAgent(this.run, lease.worktree, { ...call, question, options }, channels),
    );
    bench.holds(commit);
    bench.conversation = canResume(call.backend) ? value.session : undefined;
    return { report: value, commit, files, ignored, shelved, resumed, conversation: bench.conversation };
  }

  async check(request: CheckRequest, signal: AbortSignal): Promise<GateResult> {
    const bench = this.benchFor(request.workspace);
    const lease = await bench.show(request, signal);
    const result = await runCheck(request, { pool: this.pool, setup: request.setup, signal, bench, lease });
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
