import type { Entry, Judgement, Order, Subject } from './events';
import { foldFamily } from './family';
import { foldJob } from './job-state';
import { foldLedger, forgiveFailures, judgementAccount } from './ledger';
import { emptyPanel, foldPanel, isPanelEvent } from './panel';
import { judgesOf } from './spec';
import { addJobs, jobState, panelOf, type RunState } from './state';
import { adopt, cancel, forgetActivity, reopenCi, resume } from './transitions';

/** Changes `state` in place, since a copy for each event would make long runs quadratic. */
export function fold(state: RunState, entry: Entry): void {
  state.events++;
  state.updatedAt = entry.at;
  if ('request' in entry && entry.request) state.requests.set(entry.request, undefined);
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
      resume(state);
      state.reviewOnly = !!entry.reviewOnly;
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
    case 'judgement-started':
    case 'judgement-deferred':
      state[entry.subject] = entry.type === 'judgement-started' ? 'running' : undefined;
      break;
    case 'judgement-finished':
      state[entry.subject] = judgementAfter(state, entry.subject, entry);
      break;
    case 'fast-path-started':
      state.fastPath = 'running';
      break;
    case 'fast-path-finished':
      state.fastPath = { violations: entry.violations };
      break;
    case 'tests-started':
      state.tests = { commit: entry.commit, running: true, problems: [] };
      state.blames = undefined;
      break;
    case 'tests-finished': {
      const { commit, problems, error, failed } = entry;
      state.tests = { commit, running: false, problems, error, failed };
      break;
    }
    case 'bisect-started':
      state.blames = 'running';
      break;
    case 'bisect-finished':
      state.blames = entry.commit === state.tests?.commit ? entry.blames : undefined;
      break;
    case 'tracing-started':
      state.tracing = 'running';
      break;
    case 'tracing-finished': {
      const { commit, requirements, problems, error } = entry;
      state.tracing = { commit, requirements, problems, error };
      break;
    }
    case 'jobs-added':
      if (!entry.request) state.fixRounds++;
      addJobs(state, entry.jobs);
      break;
    case 'dismissed':
      for (const member of entry.members) state.dismissals.set(member, entry.reason);
      break;
    case 'integration-started': {
      const { id, parent, commit, criteria } = entry;
      state.integrations.set(id, { ...emptyPanel(), landed: { parent, commit, files: [] }, criteria });
      break;
    }
    case 'cross-check-started':
      state.crossChecks.set(entry.reviewer, 'running');
      break;
    case 'cross-check-deferred':
      state.crossChecks.delete(entry.reviewer);
      break;
    case 'cross-check-finished':
      if (entry.error === undefined) state.crossChecks.delete(entry.reviewer);
      else state.crossChecks.set(entry.reviewer, { error: entry.error });
      for (const { members, ...vote } of entry.votes)
        for (const member of members) state.votes.set(member, [...(state.votes.get(member) ?? []), vote]);
      break;
    case 'pushed':
      state.pushed = { commit: entry.commit, remote: entry.remote, pull: entry.pull ?? state.pushed?.pull };
      reopenCi(state);
      break;
    case 'ci-wait-started': {
      const since = state.ci?.commit === entry.commit ? state.ci.since : entry.at;
      state.ci = { commit: entry.commit, since, running: true };
      break;
    }
    case 'ci-wait-ended':
      if (state.ci) state.ci = { ...state.ci, running: false, outcome: entry.outcome, report: entry.report };
      break;
    case 'notice':
      state.notices.push(entry.message);
      break;
    case 'override':
      state.overrides.push({ reason: entry.reason, blockers: entry.blockers, at: entry.at });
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
        break;
      }
      if (isPanelEvent(entry)) {
        foldPanel(panelOf(state, entry.job), entry);
        if (entry.type !== 'review-finished') break;
        for (const [member, reason] of entry.carried ?? []) state.dismissals.set(member, reason);
        for (const [member, votes] of entry.votes ?? []) state.votes.set(member, votes);
        break;
      }
      if (entry.type === 'decided' && entry.choice === 'retry') {
        forgiveFailures(state.ledger);
        state.cancelled = false;
      }
      if (entry.type === 'job-landed') Object.assign(state, { tip: entry.commit, acceptance: undefined });
      foldJob(jobState(state, entry.job), entry);
      foldFamily(state, entry);
      if (entry.type === 'decided') putInOrder(state, entry.orders);
      if (entry.type === 'attempt-finished')
        putInOrder(
          state,
          entry.holders?.map((after) => ({
            job: entry.job,
            after,
            reason: 'it may hold a resource that this job needs',
          })),
        );
  }
}

function putInOrder(state: RunState, orders: Order[] = []): void {
  for (const { job, after, reason } of orders) {
    jobState(state, job).after.set(after, reason);
    jobState(state, job).rivals.add(after);
    jobState(state, after).rivals.add(job);
  }
}

/** An error stands only once every reviewer has had its turn. */
function judgementAfter(
  { spec, judgementErrors }: RunState,
  subject: Subject,
  { verdict, reasons, reviewer = '' }: Judgement,
): Judgement | undefined {
  if (verdict !== 'error') return { verdict, reasons, reviewer };
  judgementErrors.set(judgementAccount(subject, reviewer), reasons);
  const errors = judgesOf(spec).map(({ name }) => judgementErrors.get(judgementAccount(subject, name)));
  return errors.every((it) => it !== undefined) ? { verdict, reasons: errors.flat() } : undefined;
}
