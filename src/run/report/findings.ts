import { createHash } from 'node:crypto';
import { SetupError } from '../../base/errors';
import { CRITICALITIES, memberKey, type Finding, type FindingMember } from '../../base/finding';
import { listSome } from '../../base/text';
import { isAdded } from '../journal/spec';
import { jobState, type RunState } from '../journal/state';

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

const idOf = (member: FindingMember) =>
  createHash('sha256').update(memberKey(member)).digest('hex').slice(0, 7);

function allFindings(state: RunState): RunFinding[] {
  const fixes = new Map(
    state.manifest.jobs.filter(isAdded).flatMap((job) => {
      const { status, landed } = jobState(state, job.id);
      const isGivenUp = status === 'skipped' || (status === 'done' && !landed);
      return isGivenUp ? [] : job.mends.map((key) => [key, job.id] as const);
    }),
  );
  const rank = (finding: Finding) => CRITICALITIES.indexOf(finding.criticality);
  const lookUp = (known: Map<string, string>, { members }: Finding) =>
    members.map((it) => known.get(memberKey(it))).find((it) => it !== undefined);
  return [...state.jobs]
    .flatMap(([job, { landed, findings }]) =>
      findings.flatMap((it) =>
        landed && it.members[0]
          ? {
              id: idOf(it.members[0]),
              ...it,
              job,
              commit: landed.commit,
              fix: lookUp(fixes, it),
              dismissal: lookUp(state.dismissals, it),
            }
          : [],
      ),
    )
    .sort((a, b) => rank(b) - rank(a));
}

const isClosed = (state: RunState, { fix, dismissal }: RunFinding) =>
  dismissal !== undefined || (fix !== undefined && !!jobState(state, fix).landed);

/** Those that are neither dismissed nor fixed, most critical first. */
export const runFindings = (state: RunState): RunFinding[] =>
  allFindings(state).filter((it) => !isClosed(state, it));

export const closedFindings = (state: RunState): RunFinding[] =>
  allFindings(state).filter((it) => isClosed(state, it));

/** An id that was shown before another vendor agreed still names the finding. */
export function findingsNamed(state: RunState, ids: readonly string[]): RunFinding[] {
  const open = runFindings(state);
  const named = ids.map((id) => {
    const finding = open.find(({ members }) => members.some((it) => idOf(it) === id.toLowerCase()));
    if (finding) return finding;
    const known = open.length > 0 ? `The open ones: ${listSome(open.map((it) => it.id))}.` : 'None is open.';
    throw new SetupError(`Run ${state.id} has no open finding ${id}. ${known}`);
  });
  return [...new Set(named)];
}
