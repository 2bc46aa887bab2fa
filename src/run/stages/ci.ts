import { setTimeout as sleep } from 'node:timers/promises';
import { resolveCommit } from '../../git/repository';
import { readCi, requiredState, type CiReport } from '../../github/ci';
import { connect } from '../../github/client';
import type { CiWait, RunEvent } from '../model/events';
import type { DispatchedState } from '../model/state';
import { ciStepsOf } from '../model/stages/ci';
import type { RunContext } from '../jobs/context';

const NAP_MS = 200;
/** No check may have started yet, and GitHub may come back. */
const UNSETTLED: CiReport['state'][] = ['pending', 'none', 'unavailable'];

/** What a commit's reviewers are told. GitHub is asked only about a commit that it may have. */
export function ciOn(
  { spec, ci, pushed }: DispatchedState,
  commit: string,
  signal?: AbortSignal,
): CiReport | Promise<CiReport> {
  if (ci?.commit === commit && ci.report) return ci.report;
  const isPublic = pushed?.commit === commit || (spec.change?.commit === commit && !spec.change.uncommitted);
  if (!isPublic) return { state: 'none', checks: [], unread: [] };
  return spec.ci
    ? readCi(connect(spec.ci.repo), commit, signal)
    : { state: 'unavailable', checks: [], unread: [] };
}

export async function waitForCi(context: RunContext): Promise<RunEvent> {
  return { type: 'ci-wait-ended', ...(await poll(context)) };
}

async function poll({ run, state, signal }: RunContext): Promise<Pick<CiWait, 'outcome' | 'report'>> {
  const { ci: settings, change } = state.spec;
  if (!settings || !state.ci) return {};
  const { commit, since } = state.ci;
  const deadline = Date.parse(since) + settings.maxWaitMinutes * 60_000;
  if (Date.now() - Date.parse(since) > settings.maxAgeHours * 3_600_000) return { outcome: 'expired' };
  const github = connect(settings.repo);
  const isOver = () => signal.aborted || state.paused || state.tip !== commit;
  while (!isOver()) {
    if (change?.commit === commit && (await resolveCommit(run.repo, change.name)) !== commit)
      return { outcome: 'moved' };
    const wasPushed = state.pushed?.commit === commit;
    const report =
      wasPushed || change?.commit === commit
        ? await readCi(github, commit, signal)
        : await ciOn(state, commit);
    if (isOver()) break;
    const states = [report.state, ...ciStepsOf(state).map((step) => requiredState(report, step))];
    const needed = settings.holdsReview ? states : states.slice(1);
    if (!needed.some((it) => UNSETTLED.includes(it))) return { outcome: 'settled', report };
    if (Date.now() >= deadline) return { outcome: 'timeout', report };
    const next = Math.min(
      deadline,
      Date.now() + Math.max(settings.pollSeconds * 1000, report.retryAfterMs ?? 0),
    );
    while (Date.now() < next && !isOver() && wasPushed === (state.pushed?.commit === commit))
      await sleep(Math.min(NAP_MS, next - Date.now()));
  }
  return state.tip === commit ? {} : { outcome: 'moved' };
}
