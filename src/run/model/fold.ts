import { foldJob } from './job-fold';
import { reopenCi } from './stages/ci';
import type { Entry, Order, StageEvent } from './events';
import { foldFamily } from './family';
import { foldLedger, forgiveFailures } from './ledger';
import { followSent } from './sent';
import { foldProvisional, retryDropsAfter } from './provisional';
import { blockersOf, foldStage, isStageEvent } from './stages';
import { jobState, type RunState } from './state';
import { adopt, cancel, forgetActivity, resume } from './transitions';
import { dropUnusableReviewer } from './unusable-reviewers';
import { recordSync, syncJobOf } from './syncs';
import { foldRework } from './rework/fold';

/** Changes `state` in place, since a copy for each event would make long runs quadratic. */
export function fold(state: RunState, entry: Entry): void {
  state.events++;
  state.updatedAt = entry.at;
  if ('request' in entry && entry.request) state.requests.set(entry.request, undefined);
  if (isStageEvent(entry)) foldStage(state, entry);
  else foldOutsideStages(state, entry);
  retryDropsAfter(state, entry);
}

function foldOutsideStages(state: RunState, entry: Exclude<Entry, StageEvent>): void {
  switch (entry.type) {
    case 'dispatched':
      state.spec = entry.spec;
      state.base = state.tip = entry.base;
      state.author = entry.author;
      state.owner = entry.owner;
      state.branch = entry.branch;
      state.dispatchedAt = entry.at;
      if (entry.spec.change) {
        const { commit, parent, files } = entry.spec.change;
        for (const job of state.jobs.values()) job.landed = { commit, parent, files };
      }
      break;
    case 'resumed':
      if (entry.spec) adopt(state, entry.spec);
      resume(state, !!entry.spec);
      state.reviewOnly = !!entry.reviewOnly;
      state.resumes++;
      break;
    case 'runner-started':
    case 'runner-stopped':
      state.error = entry.type === 'runner-stopped' ? entry.error : undefined;
      forgetActivity(state);
      break;
    case 'cancelled':
      cancel(state);
      break;
    case 'paused':
      state.paused = entry.paused;
      break;
    case 'request-refused':
      state.requests.set(entry.request, entry.reason);
      break;
    case 'dismissed':
      for (const member of entry.members) state.dismissals.set(member, entry.reason);
      break;
    case 'pushed':
      state.pushed = { commit: entry.commit, remote: entry.remote, pull: entry.pull ?? state.pushed?.pull };
      reopenCi(state);
      break;
    case 'notice':
      state.notices.push(entry.message);
      break;
    case 'override':
      state.overrides.push({ reason: entry.reason, blockers: entry.blockers, at: entry.at });
      state.overridden = blockersOf(state);
      break;
    case 'applied': {
      const statuses = new Map([...state.jobs].map(([id, job]) => [id, job.status]));
      state.applied = { commit: entry.commit, into: entry.into, blockers: entry.blockers, statuses };
      break;
    }
    case 'unapplied':
      state.applied = undefined;
      break;
    default:
      if ('account' in entry) {
        if (state.spec) foldLedger(state.ledger, state.spec, entry, Date.parse(entry.at));
        dropUnusableReviewer(state, entry);
        followSent(state, entry);
        break;
      }
      if (entry.type === 'decided' && entry.choice === 'retry') {
        forgiveFailures(state.ledger);
        state.cancelled = false;
      }
      if (entry.type === 'job-landed') {
        const resolver = syncJobOf(state, entry.job);
        if (resolver) recordSync(state, resolver.syncs, entry.commit, entry.job);
        state.tip = entry.commit;
        state.landedAt.set(entry.job, Date.parse(entry.at));
      }
      foldJob(jobState(state, entry.job), entry);
      followSent(state, entry);
      foldFamily(state, entry);
      foldProvisional(state, entry);
      foldRework(state, entry);
      if (entry.type === 'decided') entry.orders?.forEach((order) => putInOrder(state, order));
      if (entry.type === 'attempt-finished')
        for (const after of entry.holders ?? [])
          putInOrder(state, { job: entry.job, after, reason: 'it may hold a resource that this job needs' });
  }
}

function putInOrder(state: RunState, { job, after, reason }: Order): void {
  jobState(state, job).after.set(after, reason);
  jobState(state, job).conflicts.add(after);
  jobState(state, after).conflicts.add(job);
}
