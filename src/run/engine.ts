/* What a front may import to start, drive or finish a run. It is apart from index.ts so that it can load later. */

export {
  APPLY_MODES,
  applyRun,
  NotReady,
  OtherBranch,
  type Applied,
  type ApplyMode,
  type ApplyOptions,
} from './actions/apply/apply';
export { Conflicts } from './actions/apply/new-commits';
export { takeFix, type TakeOptions } from './actions/apply/take-fix';
export { cancelRun, submitAndStop } from './actions/cancel';
export { clean, planCleaning, RUNNING, type Cleaning } from './actions/clean';
export { placeComments } from './actions/comments';
export { diagnose, EDITOR_MODELS, type Checkup } from './actions/doctor';
export { writeStarterConfig } from './actions/init';
export { openWork, type Opened } from './actions/look/open';
export { describeAway, requireWork, workSoFar } from './actions/look/work-so-far';
export { createPullRequest, summaryOf, type PullRequestResult } from './actions/pull-request/create';
export { requestSync } from './actions/sync';
export { handBack, takeOver } from './actions/take-over';
export { proposeTicks, tickFinished } from './actions/tick';
export { editedWork } from './jobs/user-edits';
export { namesFile } from './proposal/briefs';
export { proposeContinuation, type FollowUp } from './proposal/continuation';
export { accept, materialize, propose, withChoices, type PlanName } from './proposal/dispatch';
export {
  draftPlan,
  type DraftedPlan,
  type Drafting,
  type DraftRequest,
  type PlanSource,
  type Question,
} from './proposal/drafting';
export { whyNotContinued } from './proposal/open-runs';
export { overviewOf, type Overview } from './proposal/overview';
export { meaningOf, type DispatchRequest, type Proposal } from './proposal/proposal';
export { proposeRefinement, type Refinement } from './proposal/refinement';
export { previewReview, proposeReview, type ReviewRequest } from './proposal/review';
export type { Skeleton } from './proposal/swarm';
export { writeRecord } from './proposal/target';
export { startDetachedRunner } from './runner/detached';
export { driveRun } from './runner/runner';
export { serve, type WorkerOptions } from './workers/worker/serve';
