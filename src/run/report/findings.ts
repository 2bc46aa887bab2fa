import { SetupError } from '../../base/errors';
import { CRITICALITIES, memberKey, type Finding, type FindingMember, type Vote } from '../../base/finding';
import { listSome } from '../../base/text';
import { isAdded } from '../journal/spec';
import { jobState, panelsOf, type RunState } from '../journal/state';

/** A finding's lines are those of `commit`, where its job landed. */
export type RunFinding = Finding & {
  id: string;
  job: string;
  commit: string;
  /** The job that fixes it. */
  fix?: string;
  /** The user's reason. */
  dismissal?: string;
};

const idOf = (member: FindingMember) => memberKey(member).slice(0, 7);

/** Others' word on a lone finding counts as their report would have. */
function afterVotes(finding: Finding, votes: Vote[] | undefined): Finding {
  if (!votes || finding.status !== 'unconfirmed') return finding;
  if (!votes.some((it) => it.upheld)) return { ...finding, votes };
  if (!votes.every((it) => it.upheld))
    return { ...finding, votes, status: 'disagreement', disposition: 'escalate' };
  const isOwn = votes.every(({ vendor }) => finding.members.some((it) => it.vendor === vendor));
  const disposition = finding.disposition === 'accept' ? 'fix' : finding.disposition;
  return { ...finding, votes, status: 'confirmed', disposition, ...(isOwn && { single_vendor: true }) };
}

function allFindings(state: RunState): RunFinding[] {
  const fixes = new Map(
    state.manifest.jobs.filter(isAdded).flatMap((job) => {
      const { status, landed } = jobState(state, job.id);
      const isGivenUp = status === 'skipped' || (status === 'done' && !landed);
      return isGivenUp ? [] : job.mends.map((key) => [key, job.id] as const);
    }),
  );
  const rank = (finding: Finding) => CRITICALITIES.indexOf(finding.criticality);
  const lookUp = <T>(byMember: Map<string, T>, { members }: Finding) =>
    byMember.size > 0
      ? members.map((it) => byMember.get(memberKey(it))).find((it) => it !== undefined)
      : undefined;
  // A late vendor's words may have been merged in by mistake, so nothing closes them unseen.
  const forAll = (byMember: Map<string, string>, finding: Finding) =>
    finding.members.every((it) => byMember.has(memberKey(it))) ? lookUp(byMember, finding) : undefined;
  const wordsOf = ({ file_path, criticality, members }: Finding) =>
    members.map(({ vendor, disposition, description }) =>
      JSON.stringify([file_path, criticality, vendor, disposition, description]),
    );
  const earlier = state.integrations.size > 0 ? [...state.jobs.values()].flatMap((job) => job.findings) : [];
  const said = new Set(earlier.flatMap(wordsOf));
  const rounds = [...state.integrations.keys()];
  const [firstRound, latestRound] = [rounds[0], rounds.at(-1)];
  return panelsOf(state)
    .flatMap(([job, { landed, findings }]) =>
      findings.flatMap((it) => {
        // A later round has judged the criterion anew.
        const isOutdated = it.criterion !== undefined && job !== latestRound && !lookUp(state.dismissals, it);
        // The same words from the same vendors add nothing, unless a fix came between.
        const isRepeat =
          job === firstRound && it.criterion === undefined && wordsOf(it).every((words) => said.has(words));
        if (!landed || !it.members[0] || isOutdated || isRepeat) return [];
        return {
          id: idOf(it.members[0]),
          ...afterVotes(it, lookUp(state.votes, it)),
          job,
          commit: landed.commit,
          fix: forAll(fixes, it),
          dismissal: forAll(state.dismissals, it),
        };
      }),
    )
    .sort((a, b) => rank(b) - rank(a));
}

const known = new WeakMap<RunState, { events: number; open: RunFinding[]; closed: RunFinding[] }>();

/** Kept until the next event, since every verdict and view asks. */
function sorted(state: RunState) {
  const earlier = known.get(state);
  if (earlier?.events === state.events) return earlier;
  const all = allFindings(state);
  const isClosed = ({ fix, dismissal }: RunFinding) =>
    dismissal !== undefined || (fix !== undefined && !!jobState(state, fix).landed);
  const now = { events: state.events, open: all.filter((it) => !isClosed(it)), closed: all.filter(isClosed) };
  known.set(state, now);
  return now;
}

/** Those that are neither dismissed nor fixed, most critical first. */
export const runFindings = (state: RunState): RunFinding[] => sorted(state).open;

export const closedFindings = (state: RunState): RunFinding[] => sorted(state).closed;

/** An id that was shown before another vendor agreed still names the finding. */
export function findingsNamed(state: RunState, ids: readonly string[]): RunFinding[] {
  const open = runFindings(state);
  const named = ids.map((id) => {
    const finding = open.find(({ members }) => members.some((it) => idOf(it) === id.toLowerCase()));
    if (finding) return finding;
    const others = open.length > 0 ? `The open ones: ${listSome(open.map((it) => it.id))}.` : 'None is open.';
    throw new SetupError(`Run ${state.id} has no open finding ${id}. ${others}`);
  });
  return [...new Set(named)];
}
