import { blocksApply, type Vote } from '../../../base/finding';
import { LONGEST_WAIT_MS, waitingBatches, waitingJobs } from '../batches';
import { isReviewHeld } from './ci';
import type { Entry, Judgement } from '../events';
import { runFindings, unreviewedFixes } from '../findings';
import { fixableBlames, fixableFindings, fixJobs } from '../fixes/fix-jobs';
import { judgementAccount, reviewAccount } from '../ledger';
import { emptyPanel, foldPanel, reopenPanel, vendorsHeard, type PanelEvent } from '../panel';
import {
  awaitsIntegration,
  CROSS_CHECK,
  findingsToCheck,
  quorumFor,
  quorumsOf,
  reviewersOf,
  standingRound,
  uncheckedFindings,
} from '../reviews';
import { judgesOf, usableReviewers } from '../spec';
import {
  addJobs,
  hasBegun,
  isRunning,
  panelOf,
  panelsOf,
  type DispatchedState,
  type RunState,
} from '../state';
import { awaitsTests } from './checks';
import { blockers, type Stage, type Turn } from './stage';
import { wasSyncedSince } from '../syncs';
import { beginRework } from '../rework/fold';

/* The stages that ask reviewers, and the one that acts on what they find. */

declare module '../events' {
  interface StageEvents {
    'judgement-started': { subject: string };
    'judgement-deferred': { subject: string };
    'judgement-finished': { subject: string } & Judgement;
    /** A batch of one has that job's id, and its panel. */
    'batch-started': { id: string; parent: string; commit: string; jobs: string[] };
    /** `jobs` have had no review yet, and get this one. */
    'integration-started': {
      id: string;
      parent: string;
      commit: string;
      criteria: string[];
      jobs?: string[];
    };
    'cross-check-started': { reviewer: string };
    'cross-check-deferred': { reviewer: string };
    /** Each vote is on the vendors' findings that `members` names. */
    'cross-check-finished': { reviewer: string; votes: (Vote & { members: string[] })[]; error?: string };
  }
}

/** How long a run waits for a reviewer that its quorum does not need. */
const SPARE_PATIENCE_MS = 5 * 60_000;

/** The review comes before the first job, and is not repeated once work has begun. */
export const awaitsPartitionReview = (state: RunState): boolean =>
  !!state.spec?.reviewPartition && state.partition?.verdict !== 'pass' && !hasBegun(state);

export const partition: Stage<Turn> = {
  holdsRun: awaitsPartitionReview,
  due: (state) =>
    (awaitsPartitionReview(state) && !state.partition ? judgesOf(state.spec) : [])
      .filter(({ name }) => !state.partitionErrors.has(name))
      .map((reviewer) => ({ reviewer, account: judgementAccount('partition', reviewer.name) })),
  room: () => 1,
  start: () => ({ type: 'judgement-started', subject: 'partition' }),
  on: {
    'judgement-started': null,
    'judgement-deferred': null,
    'judgement-finished': (state, { verdict, reasons, reviewer = '' }) => {
      if (verdict !== 'error') return (state.partition = { verdict, reasons, reviewer });
      // An error stands only once every reviewer has had its turn.
      state.partitionErrors.set(reviewer, reasons);
      const errors = judgesOf(state.spec).map(({ name }) => state.partitionErrors.get(name));
      return (state.partition = errors.every((it) => it !== undefined)
        ? { verdict, reasons: errors.flat() }
        : undefined);
    },
  },
  resume(state) {
    state.partitionErrors.clear();
    if (state.partition?.verdict === 'error') state.partition = undefined;
  },
};

const inPanel = (state: RunState, entry: Entry & PanelEvent) => foldPanel(panelOf(state, entry.job), entry);

const readingModels = (state: RunState) =>
  judgesOf(state.spec)
    .filter(
      ({ name, editorModel }) =>
        editorModel && panelsOf(state).some(([, it]) => it.reviews.get(name) === 'running'),
    )
    .map((it) => it.name);

export const review: Stage<Turn & { panel: string }> = {
  *due(state) {
    const { spec, tip, base, integrations } = state;
    if (spec.reviewers.length === 0 && integrations.size === 0) return;
    if (spec.change && tip === base && isReviewHeld(state)) return;
    // A model of the editor reads one change at a time, so its wait for a window keeps no other reviewer waiting.
    const asked = new Set(readingModels(state));
    for (const [id, panel] of panelsOf(state))
      for (const reviewer of waitingJobs(state).has(id) ? [] : reviewersOf(state, id)) {
        if (panel.reviews.has(reviewer.name) || asked.has(reviewer.name)) continue;
        if (reviewer.editorModel) asked.add(reviewer.name);
        const isSpare = panel.quorum > 0 && vendorsHeard(panel) >= panel.quorum;
        const account = reviewAccount(id, reviewer.name);
        yield { panel: id, reviewer, account, patience: isSpare ? SPARE_PATIENCE_MS : Infinity };
      }
  },
  // Reviews have a limit of their own, so they never take a job's place.
  room: ({ spec, running }) =>
    Math.max(spec.maxParallel, spec.reviewers.length) -
    [...running].filter((it) => it.startsWith('review ')).length,
  start: (state, { panel: job, reviewer: { name: reviewer, vendor } }) => ({
    type: 'review-started',
    job,
    reviewer,
    vendor,
    quorum: quorumFor(reviewersOf(state, job)),
  }),
  turnsDifferBy: ['job', 'reviewer'],
  on: {
    'review-started': inPanel,
    'review-deferred': inPanel,
    'review-briefed': inPanel,
    'review-packed': inPanel,
    'review-answered': inPanel,
    'review-finished': (state, entry) => {
      inPanel(state, entry);
      for (const [member, reason] of entry.carried ?? []) state.dismissals.set(member, reason);
      for (const [member, votes] of entry.votes ?? []) state.votes.set(member, votes);
    },
  },
  resume: (state) => panelsOf(state).forEach(([, panel]) => reopenPanel(panel)),
  blocks(state) {
    const findings = runFindings(state).filter((it) => blocksApply(it) && it.criterion === undefined);
    const incomplete = quorumsOf(state).filter((it) => it.open || !it.met);
    return [
      ...blockers('finding', findings),
      ...blockers('short-quorum', incomplete),
      ...blockers('unreviewed-fix', [...new Set(unreviewedFixes(state).flatMap((it) => it.fix ?? []))]),
    ];
  },
};

export const crossCheck: Stage<Turn> = {
  due(state, { isBuilt, isHeld }) {
    // Lone findings wait until no review can add one, so that each vendor gets them in one batch.
    const areRead = () => quorumsOf(state).every((it) => it.met && !it.open);
    if (!(isBuilt || isHeld) || awaitsIntegration(state) || !areRead()) return [];
    return judgesOf(state.spec)
      .filter(({ name }) => !state.crossChecks.has(name) && !isRunning(state, CROSS_CHECK, name))
      .filter((reviewer) => findingsToCheck(state, reviewer).length > 0)
      .map((reviewer) => ({ reviewer, account: judgementAccount(CROSS_CHECK, reviewer.name) }));
  },
  start: (_, { reviewer }) => ({ type: 'cross-check-started', reviewer: reviewer.name }),
  turnsDifferBy: ['reviewer'],
  on: {
    'cross-check-started': null,
    'cross-check-deferred': null,
    'cross-check-finished': (state, { reviewer, error, votes }) => {
      if (error !== undefined) state.crossChecks.set(reviewer, { error });
      for (const { members, ...vote } of votes)
        for (const member of members) state.votes.set(member, [...(state.votes.get(member) ?? []), vote]);
    },
  },
  resume: (state) => state.crossChecks.clear(),
  blocks: (state) => blockers('unchecked-finding', uncheckedFindings(state)),
};

/** A tool that reads no prompt has no part in the final review, so it would miss the jobs that go there. */
const finalReviewTakesBatch = (state: RunState) =>
  awaitsIntegration(state) &&
  !isReviewHeld(state) &&
  waitingBatches(state).length === 1 &&
  judgesOf(state.spec).length === usableReviewers(state.spec).length;

// The reviewers are told how the tests went, so those come first.
export const opensFinalReview = (state: RunState): boolean =>
  awaitsIntegration(state) &&
  !awaitsTests(state) &&
  !isReviewHeld(state) &&
  (waitingJobs(state).size === 0 || finalReviewTakesBatch(state));

const deadlineOf = (state: RunState) => (waitingBatches(state)[0]?.since ?? Infinity) + LONGEST_WAIT_MS;

/** Hands the oldest waiting jobs to the review stage, once no other can join them or they have waited long enough. */
export const batch: Stage = {
  due(state, { isBuilt, isQuiet, now }) {
    const { length } = waitingBatches(state);
    if (length === 0 || opensFinalReview(state)) return false;
    return length > 1 || now >= deadlineOf(state) || isQuiet || (isBuilt && !finalReviewTakesBatch(state));
  },
  dueAt: deadlineOf,
  start(state) {
    const { jobs, parent, commit } = waitingBatches(state).reduce((first) => first);
    const id = jobs.length > 1 ? `@batch-${state.batches.size + 1}` : jobs.join();
    return { type: 'batch-started', id, parent, commit, jobs };
  },
  on: {
    'batch-started': (state, { id, parent, commit, jobs }) => {
      for (const job of jobs) state.reviewedIn.set(job, id);
      if (jobs.length > 1)
        state.batches.set(id, { ...emptyPanel(), landed: { parent, commit, files: [] }, jobs });
    },
  },
};

/** A later round reads only the fixes, unless the user's own commits would be among them. */
function startOfRound(state: DispatchedState): string {
  const reviewed = standingRound(state)?.landed?.commit;
  return reviewed && !wasSyncedSince(state, reviewed) ? reviewed : state.base;
}

/** Opens a round of the final review, which the review stage then reads like any job's change. */
export const integration: Stage = {
  due: opensFinalReview,
  start: (state) => ({
    type: 'integration-started',
    // No job's id starts like this.
    id: state.integrations.size > 0 ? `@integration-${state.integrations.size + 1}` : '@integration',
    parent: startOfRound(state),
    commit: state.tip,
    criteria: state.manifest.acceptance_criteria,
    jobs: waitingBatches(state)[0]?.jobs,
  }),
  on: {
    'integration-started': (state, { id, parent, commit, criteria, jobs = [] }) => {
      for (const job of jobs) state.reviewedIn.set(job, id);
      state.integrations.set(id, { ...emptyPanel(), landed: { parent, commit, files: [] }, criteria, jobs });
    },
  },
  blocks: (state) => [
    ...blockers(
      'unmet-criterion',
      runFindings(state)
        .filter((it) => blocksApply(it) && it.criterion !== undefined)
        .map((it) => it.description),
    ),
    ...blockers('not-run', awaitsIntegration(state) ? ['integration'] : []),
  ],
};

export const fix: Stage = {
  due: (state, { isIdle, isHeld }) =>
    isIdle &&
    !isHeld &&
    state.fixRounds < (state.spec.review?.fixRounds ?? 0) &&
    [...fixableBlames(state), ...fixableFindings(state)].length > 0,
  start: (state) => ({ type: 'jobs-added', jobs: fixJobs(state, { unasked: true }) }),
  on: {
    'jobs-added': (state, { request, jobs }) => {
      if (!request) state.fixRounds++;
      addJobs(state, jobs);
      for (const job of jobs) beginRework(state, job);
    },
  },
};
