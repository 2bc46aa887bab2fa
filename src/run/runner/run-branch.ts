import type { Change, GateResult } from '../../gates/gate';
import type { Job } from '../../plan/manifest';
import { tipFor } from '../model/family';
import { hasMessage } from '../model/remarks';
import { commitMessageOf } from '../model/spec';
import { branchHistory, firstBase, jobState, type DispatchedState } from '../model/state';
import { checkMergedContent } from '../jobs/gates/content';
import { notice, type RunContext } from '../jobs/context';
import { conflictProblems, type Candidate } from '../jobs/candidate';
import { GATES, type Verdict } from '../jobs/gates/table';
import { findMergedViolations } from '../jobs/gates/scope';
import { landResolution } from '../jobs/sync/merge';
import { isSync } from '../model/syncs';

/** The commits that the run itself has put on its branch. */
export function isRunCommit(state: DispatchedState, commit: string): boolean {
  return commit === firstBase(state) || branchHistory(state).some((it) => it.commit === commit);
}

/** Jobs that land within this time share one move of the branch. */
const UPDATE_DELAY_MS = 1000;

/** Lands jobs one at a time, and keeps the branch at the commit that the journal names. */
export class RunBranch {
  private queue: Promise<unknown> = Promise.resolve();
  private nextUpdate?: NodeJS.Timeout;

  constructor(private readonly context: RunContext) {}

  /**
   * Gives what is wrong with the merge, or undefined once the job has landed, or a child is in its parent's work.
   * A job that the user has written to meanwhile does not land, nor one whose checks are stale when its turn comes.
   */
  land(job: Job, change: Candidate, isStale = () => false): Promise<Verdict | undefined> {
    for (const { name } of GATES) {
      const result = change.results[name];
      if (result !== 'does not apply' && result?.problems.length !== 0)
        throw new Error(`Candidate ${change.id} has not passed the ${name} gate.`);
    }
    if (isSync(job)) return this.move(() => landResolution(this.context, job, change));
    return this.move(async () => (isStale() ? undefined : this.landNow(job, change)));
  }

  /** Runs what may give the run a new tip, while nothing else can. */
  move<T>(work: () => Promise<T>): Promise<T> {
    const moving = this.inTurn(work);
    // The tip has moved whatever happens to the ref, which the runner sets right before it stops.
    this.nextUpdate ??= setTimeout(() => void this.inTurn(() => this.updateRef()), UPDATE_DELAY_MS);
    return moving;
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => undefined);
    return result;
  }

  /** Once the landings under way are through, puts the branch right. */
  async settle(): Promise<void> {
    clearTimeout(this.nextUpdate);
    await this.queue;
    const { run, state, git } = this.context;
    if (state.tip !== state.base || !state.spec.change) await git.setRef(run.repo, run.ref('tip'), state.tip);
    await this.updateRef();
  }

  private async updateRef(): Promise<void> {
    this.nextUpdate = undefined;
    const { run, state, git } = this.context;
    // A review that has fixed nothing needs no branch.
    if (state.spec.change && state.tip === state.base) return;
    const [users] = await git.checkoutsOf(run.repo, run.branchRef);
    if (users) {
      // Moving it would show the user's files as edits that undo the run.
      notice(
        this.context,
        `${run.branch} is checked out in ${users}, so it was left behind. Apply still takes the whole run.`,
      );
      return;
    }
    const found = await git.resolveCommit(run.repo, run.branchRef);
    if (found === state.tip) return;
    if (found && !isRunCommit(state, found)) {
      const kept = run.ref(`moved/${found}`);
      await git.setRef(run.repo, kept, found);
      notice(
        this.context,
        `Something else moved ${run.branch}. Its commits were not gated, so they were set aside at ${kept}.`,
      );
    }
    await git.moveRef(run.repo, run.branchRef, state.tip, found);
  }

  private async landNow(job: Job, change: Change): Promise<Verdict | undefined> {
    const { run, state, append, signal, git } = this.context;
    const { place, base } = change;
    const parent = tipFor(state, job.id);
    const isChild = jobState(state, job.id).parent !== undefined;
    const paths = change.files.map((file) => file.path);
    const message = await git.styledMessage(run.repo, state, commitMessageOf(job), paths);
    let commit = await git.commitTree(place, change.tree, [base], message, state.author);
    let { files } = change;
    if (parent !== base) {
      // After a sync that rebased the run, git would find an older merge base than the job's own.
      const ours =
        state.syncs.length > 0 ? await git.commitTree(place, parent, [base], 'Merge base') : parent;
      const merge = await git.mergeCommits(place, ours, commit);
      if (merge.conflicts) return { problems: conflictProblems(merge.conflicts), unchecked: [] };
      files = await git.changedFiles(place, parent, merge.tree);
      const merged = { place, base: parent, tree: merge.tree, files };
      const result = await this.checkMerged(job, change, merged);
      if (result.problems.length > 0) return result;
      const content = await checkMergedContent(state, change, merged);
      if (content.problems.length > 0) return content;
      commit = await git.commitTree(place, merge.tree, [parent], message, state.author);
    }
    // The journal must name no commit that `git gc` could take, and the user may delete the branch.
    await git.setRef(run.repo, isChild ? run.attemptRef(job.id, 'merged') : run.ref('tip'), commit);
    signal.throwIfAborted();
    if (hasMessage(jobState(state, job.id))) return undefined;
    const landing = { job: job.id, commit, files: files.map((file) => file.path) };
    append(isChild ? { type: 'child-merged', ...landing } : { type: 'job-landed', ...landing, parent });
    return undefined;
  }

  /** Git follows renames into other jobs' files, two sound edits can merge into a broken file, and new names can collide. */
  private async checkMerged(job: Job, gated: Change, merged: Change): Promise<GateResult> {
    const seen = new Map(gated.files.map((file) => [file.path, JSON.stringify(file.after)]));
    const unseen = merged.files.filter(
      (it) => !seen.has(it.path) || seen.get(it.path) !== JSON.stringify(it.after),
    );
    const violations = await findMergedViolations(this.context, job, { gated, merged, unseen });
    if (violations.length === 0 && unseen.length > 0)
      return this.context.git.checkSyntax({ ...merged, files: unseen }, this.context.signal);
    return {
      problems: violations.map(({ path, reason }) => ({ path, message: `after merging: ${reason}` })),
      unchecked: [],
    };
  }
}
