import { SetupError } from '../../base/errors';
import {
  gravity,
  memberKey,
  outlivedFix,
  type Finding,
  type FindingMember,
  type Vote,
} from '../../base/finding';
import { listSome } from '../../base/text';
import { jobState, panelOf, perEvent, type RunState } from './state';
import { fixOutcome } from './fixes/fix-outcomes';
import { isRemoved } from './rework/lineage';

/** A finding's lines are those of `commit`, which its reviewers read. */
export type RunFinding = Finding & {
  id: string;
  job: string;
  commit: string;
  /** The job that fixed it, or is to fix it. */
  fix?: string;
  /** The user's reason. */
  dismissal?: string;
};

const idOf = (member: FindingMember) => memberKey(member).slice(0, 7);

/** Others' word on a lone finding counts as their report would have. */
function afterVotes(finding: Finding, votes: Vote[] | undefined): Finding {
  if (outlivedFix({ votes })) {
    const disposition = finding.disposition === 'regenerate' ? 'regenerate' : 'fix';
    return { ...finding, votes, status: 'confirmed', disposition };
  }
  if (!votes || finding.status !== 'unconfirmed') return finding;
  if (!votes.some((it) => it.upheld)) return { ...finding, votes };
  if (!votes.every((it) => it.upheld))
    return { ...finding, votes, status: 'disagreement', disposition: 'escalate' };
  const isOwn = votes.every(({ vendor }) => finding.members.some((it) => it.vendor === vendor));
  const disposition = finding.disposition === 'accept' ? 'fix' : finding.disposition;
  return { ...finding, votes, status: 'confirmed', disposition, ...(isOwn && { single_vendor: true }) };
}

function lookUp<T>(byMember: ReadonlyMap<string, T>, { members }: Finding): T | undefined {
  if (byMember.size === 0) return undefined;
  return members.map((it) => byMember.get(memberKey(it))).find((it) => it !== undefined);
}

/** A late vendor's words may have been merged in by mistake, so nothing closes them unseen. */
function forAll(byMember: ReadonlyMap<string, string>, finding: Finding): string | undefined {
  const isCovered = byMember.size > 0 && finding.members.every((it) => byMember.has(memberKey(it)));
  return isCovered ? lookUp(byMember, finding) : undefined;
}

const wordsOf = ({ file_path, criticality, members }: Finding) =>
  members.map(({ vendor, disposition, description }) =>
    JSON.stringify([file_path, criticality, vendor, disposition, description]),
  );

/** What the jobs' reviews said of the files that these findings are on. */
function saidBefore({ jobs, batches }: RunState, findings: Finding[]): Set<string> {
  const files = new Set(findings.map((it) => it.file_path));
  const earlier = files.size > 0 ? [...jobs.values(), ...batches.values()].flatMap((it) => it.findings) : [];
  return new Set(earlier.filter((it) => files.has(it.file_path)).flatMap(wordsOf));
}

const made = new WeakMap<Finding, { cast?: Vote[]; objected: number; finding: RunFinding }>();

/** Made again only when something about it has changed, since a run can have thousands. */
function inRun(state: RunState, source: Finding, panel: string): RunFinding | undefined {
  const job = source.job ?? panel;
  const [commit, first] = [panelOf(state, panel).landed?.commit, source.members[0]];
  if (commit === undefined || !first) return undefined;
  const { fix, objections } = fixOutcome(state, source);
  const [cast, dismissal] = [lookUp(state.votes, source), forAll(state.dismissals, source)];
  const earlier = made.get(source);
  if (earlier && earlier.cast === cast && earlier.objected === objections.length) {
    const it = earlier.finding;
    if (it.job === job && it.commit === commit && it.fix === fix && it.dismissal === dismissal) return it;
  }
  const votes = objections.length > 0 ? [...(cast ?? []), ...objections] : cast;
  const finding = { id: idOf(first), ...afterVotes(source, votes), job, commit, fix, dismissal };
  made.set(source, { cast, objected: objections.length, finding });
  return finding;
}

/** Does one panel's part of `runFindings` ahead of time, for a caller that must work in slices. */
export function prepareFindings(state: RunState, panel: string): void {
  for (const it of panelOf(state, panel).findings) if (!made.has(it)) inRun(state, it, panel);
}

/** A reviewer may fault a file that another job wrote. Undefined for a fault of the whole change. */
export function ownerOf({ jobs }: RunState, { job, file_path }: RunFinding): string | undefined {
  const wrote = (id: string) => jobs.get(id)?.landed?.files.includes(file_path ?? '');
  if (!jobs.has(job)) return undefined;
  return wrote(job) ? job : ([...jobs.keys()].findLast(wrote) ?? job);
}

function wentWithItsJob(state: RunState, finding: RunFinding): boolean {
  const isGone = (id = '') => state.jobs.has(id) && isRemoved(jobState(state, id));
  return isGone(finding.job) && isGone(ownerOf(state, finding));
}

function allFindings(state: RunState): RunFinding[] {
  const rounds = [...state.integrations.keys()];
  const [firstRound, latestRound] = [rounds[0], rounds.at(-1)];
  const said = saidBefore(state, firstRound === undefined ? [] : panelOf(state, firstRound).findings);
  const all: RunFinding[] = [];
  for (const [job, { findings }] of [...state.jobs, ...state.batches, ...state.integrations]) {
    for (const it of [...findings, ...(state.jobs.get(job)?.noted ?? [])]) {
      // A later round has judged the criterion anew.
      const isOutdated = it.criterion !== undefined && job !== latestRound && !lookUp(state.dismissals, it);
      // The same words from the same vendors add nothing, unless a fix came between.
      const isRepeat =
        job === firstRound &&
        it.criterion === undefined &&
        !outlivedFix({ votes: lookUp(state.votes, it) }) &&
        wordsOf(it).every((words) => said.has(words));
      const finding = isOutdated || isRepeat ? undefined : inRun(state, it, job);
      if (finding && !wentWithItsJob(state, finding)) all.push(finding);
    }
  }
  return all.sort((a, b) => gravity(b) - gravity(a));
}

const sorted = perEvent((state: RunState) => {
  const all = allFindings(state);
  const isClosed = (it: RunFinding) =>
    it.dismissal !== undefined || (it.fix !== undefined && fixOutcome(state, it).isFixed);
  return { open: all.filter((it) => !isClosed(it)), closed: all.filter(isClosed) };
});

/** The findings that are neither dismissed nor fixed, most critical first. */
export const runFindings = (state: RunState): RunFinding[] => sorted(state).open;

export const closedFindings = (state: RunState): RunFinding[] => sorted(state).closed;

/** The open findings whose fix has landed, and of which no review has said yet whether it worked. */
export const unreviewedFixes = (state: RunState): RunFinding[] =>
  runFindings(state).filter(
    ({ fix, criterion }) => fix && criterion === undefined && jobState(state, fix).landed,
  );

/** An id that was shown before another vendor agreed still names the finding. */
export const isNamed = ({ members }: Finding, id: string): boolean =>
  members.some((it) => idOf(it) === id.toLowerCase());

export function findingsNamed(state: RunState, ids: readonly string[]): RunFinding[] {
  const open = runFindings(state);
  const named = ids.map((id) => {
    const finding = open.find((it) => isNamed(it, id));
    if (finding) return finding;
    const others = open.length > 0 ? `The open ones: ${listSome(open.map((it) => it.id))}.` : 'None is open.';
    throw new SetupError(`Run ${state.id} has no open finding ${id}. ${others}`);
  });
  return [...new Set(named)];
}
