import type { Lease } from '../../git/pool/lease';
import type { WorktreePool } from '../../git/pool/pool';
import type { Checkout } from './executor';
import { leasePrepared, prepareForJob } from './setup';

/** A job's hold on one worktree, taken when first needed and kept through its fix rounds. */
export class Workbench {
  private held?: { lease: Lease; base: string; showing?: string; preparedFor?: string };

  constructor(private readonly pool: WorktreePool) {}

  get worktree() {
    return this.held?.lease.isLost ? undefined : this.held?.lease.worktree;
  }

  /** The worktree, with HEAD at `base` and the files and dependencies of `tree`. */
  async show(
    { base, tree: content, setup, detectsSince, prefer }: Omit<Checkout, 'workspace'>,
    signal: AbortSignal,
  ): Promise<Lease> {
    const context = { pool: this.pool, setup, detectsSince, signal };
    if (this.held?.base !== base || this.held.lease.isLost) {
      this.release();
      this.held = {
        lease: await leasePrepared(context, base, prefer),
        base,
        showing: base,
        preparedFor: base,
      };
    }
    const { lease, showing, preparedFor } = this.held;
    if (showing !== content) {
      await lease.worktree.show(content);
      await lease.worktree.removeLitter(lease.kept);
      this.held.showing = content;
    }
    // Removing litter takes the included files too, if the job has stopped git from ignoring them.
    if (preparedFor !== content) await prepareForJob(context, lease, content);
    else if (showing !== content) await lease.include();
    this.held.preparedFor = content;
    return lease;
  }

  /** Says what the worktree holds after a program ran in it; nothing, if that is not known. */
  holds(content?: string): void {
    if (!this.held) return;
    this.held.showing = content;
    // That is an agent's snapshot, which does not show what it did to ignored files.
    if (content) this.held.preparedFor = undefined;
  }

  release(): void {
    this.held?.lease.release();
    this.held = undefined;
  }
}
