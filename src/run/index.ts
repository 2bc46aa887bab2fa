/* What a front may import to read runs and to decide on them. engine.ts has what starts or changes one. */

export { catchUpWithGit, needsRecovery } from './actions/apply/recovery';
export { takenJobs } from './actions/apply/taken';
export { driftOf } from './actions/sync';
export { panelIdOf, reviewsOfJob } from './model/batches';
export { choicesFor, lackingSecrets, mayRunToTheEnd, type Decision } from './model/decisions';
export type { Choice, Entry, Escalation, JobEvent, Violation } from './model/events';
export {
  closedFindings,
  findingsNamed,
  prepareFindings,
  runFindings,
  type RunFinding,
} from './model/findings';
export { isFixable } from './model/fixes/fix-jobs';
export {
  describeEscalation,
  isSettled,
  shownBase,
  type Attempt,
  type JobState,
  type JobStatus,
} from './model/job-state';
export { nameOfAccount } from './model/ledger';
export { finishedReviews, removedBy } from './model/panel';
export { describeLines } from './model/rework/comments';
export { skippedJobs } from './model/rework/lineage';
export { reworksFor, type Rework } from './model/rework/requests';
export { provisionalJobs } from './model/provisional';
export { isQuestion } from './model/remarks';
export {
  isAdded,
  isDrop,
  testCommands,
  type DispatchOptions,
  type DropJob,
  type RunSpec,
} from './model/spec';
export {
  branchHistory,
  firstBase,
  hasSetupFailure,
  isDispatched,
  isRunning,
  jobState,
  landings,
  panelOf,
  panelsOf,
  partitionStop,
  requireJob,
  selectedJobs,
  type DispatchedState,
  type RunState,
} from './model/state';
export { awaitsSync } from './model/stages/sync';
export { isSync, whyNoSync } from './model/syncs';
export { RunBackends } from './proposal/backends';
export { holdsJobs, isPaused, unmetNeeds } from './schedule/readiness';
export { hasWork, spentCap, stalls } from './schedule/scheduler';
export { askedIn, requireAgent, type Message } from './schedule/telling';
export { findRun, onlyOpenRun, openRuns, runsMatching, runsToShow } from './store/find-run';
export { cleanedRun, cleanedRuns, type CleanedRun } from './store/cleaned';
export { Outbox } from './store/outbox';
export { listPlans, listRuns, manifestFileOf, PLAN_FOLDERS } from './store/catalog';
export {
  isInside,
  loadState,
  nameOf,
  planContext,
  readPlanFile,
  trackedFiles,
  type PlanFile,
} from './store/plan-files';
export { requirePlanFile } from './store/mistyped-plans';
export { JournalReader, readState, type Listener } from './store/reader';
export { recordFolderOf } from './store/record';
export {
  pendingRequests,
  refuseInsideJob,
  requireFit,
  requireState,
  submit,
  type Request,
} from './store/requests';
export {
  discardComment,
  saveComment,
  unsentComments,
  unsentFolder,
  type UnsentComment,
} from './store/unsent-comments';
export { consequencesOf, skippedClause } from './view/rework';
export { attemptCall, reviewCall, Run } from './store/run';
export { readTakenFixes, takenFixesFile } from './store/taken-fixes';
export { applyBlockers, describeBlame, describeBlames, requireDecided } from './view/blockers';
export { awaitedModels } from './view/editor-waits';
export { describeDrift, type Drift } from './view/drift';
export { FIX_STAGES, fixProgress, type FixProgress } from './view/fix-progress';
export { fixedFindingNamed, fixedFindings, jobsOfFix } from './view/single-fix';
export { describeBlock, describeOffence, inboxOf, isHeld, jobsToDecide, type InboxItem } from './view/inbox';
export {
  assumptionNotes,
  assumptionsOf,
  describeDelivery,
  optionLines,
  questionOf,
  waitingMessages,
  wordsAfter,
} from './view/remarks';
export { acceptanceOf, criteriaOf, excludedFiles, removedFindings, reviewReport } from './view/review-report';
export {
  describeShortfall,
  describeSpending,
  spendingByJob,
  totalSpending,
  type Spending,
} from './view/spending';
export { JobClocks } from './view/job-clocks';
export { jobActions, nextActions, type Situation } from './view/next-actions';
export { standingOf, type Standing } from './view/standing';
export { hasOpenBlocker, isApplied, phaseOf, statusReport } from './view/status';
export { Timeline } from './store/timeline';
export { caveatsOf, passVerdicts, verdictOf, type Verdict } from './view/verdict';
export { CAUSES, clockTime, isUnwatched, UNWATCHED, waitingJobs } from './view/waiting';
export { DECIDED, describeJob, describeRun } from './view/wording';
