import type { Finding } from '../../../base/finding';
import { clip, fenceUntrusted } from '../../../base/text';
import { WEAKENED_CHECK } from '../../../gates/content/hold';
import type { Repository } from '../../../git/repository';
import { ciNote, type CiReport } from '../../../github/ci';
import type { ReviewSubject } from '../../../review/packets/packets';
import { readReviewRules } from '../../../review/packets/rules';
import { panelOf, type DispatchedState, type RunState } from '../../model/state';
import { runFindings } from '../../model/findings';
import { takenOnTrust } from '../../model/reviews';
import { leftOutNotes } from '../../view/apply-notes';
import { dismissalsOf, findingsToFix } from './earlier-rounds';
import { jobsIn } from '../../model/batches';
import { briefsOf } from './briefs';
import { remarksForReview } from '../../jobs/prompt/remarks-note';
import { taskToJudge } from '../../jobs/prompt/prompts';

const MAX_LISTED = 40;

function listed(lead: string, findings: Finding[]): string[] {
  const lines = findings
    .slice(0, MAX_LISTED)
    .map((it) => `${it.file_path ?? 'no file'}: ${clip(it.description, 300)}`);
  return lines.length > 0 ? [`${lead}\n\n${fenceUntrusted(lines.join('\n'))}`] : [];
}

function testNote({ tests }: RunState, commit: string): string {
  if (tests?.commit !== commit) return 'No tests were run on this code.';
  if (tests.error !== undefined)
    return 'The tests could not be set up or started here. That is no evidence against the change.';
  return `The repository's tests ${tests.problems.length > 0 ? 'do not pass' : 'pass'} on this code.`;
}

const claimsToCheck = (state: RunState): string[] =>
  takenOnTrust(state).map(
    ({ id, said }) =>
      `Job ${id} was to verify the work, and only its agent's answer says that it passed. Check that answer ` +
      `against the task and the code. Report each step that fails, or that was not carried out.\n\n${fenceUntrusted(said)}`,
  );

/** What a panel's reviewers are given. A preview comes from here too. */
export function subjectOf(repo: Repository, state: DispatchedState, id: string, ci: CiReport): ReviewSubject {
  const { spec } = state;
  const { landed, findings } = panelOf(state, id);
  if (!landed) throw new Error(`Job ${id} has not landed.`);
  const change = {
    place: repo,
    base: landed.parent,
    commit: landed.commit,
    rules: spec.review?.rules ?? readReviewRules(undefined),
  };
  const dismissed = dismissalsOf(state)
    .map((it) => it.finding)
    .filter((it) => it.criterion === undefined);
  const [jobs, round] = [jobsIn(state, id), state.integrations.get(id)];
  const hasCi = ci.checks.length > 0 || (!!spec.ci && (ci.state !== 'none' || ci.unread.length > 0));
  const notes = [
    ...(hasCi ? [ciNote(ci)] : []),
    ...(round ? leftOutNotes(state) : [id, ...jobs].flatMap((job) => leftOutNotes(state, job))),
    ...remarksForReview(state, round ? [...state.landedAt.keys()] : state.jobs.has(id) ? [id] : jobs),
    ...listed('The user has dismissed these findings. Do not report them again.', dismissed),
  ];
  const job = state.manifest.jobs.find((it) => it.id === id);
  if (job)
    return {
      ...change,
      ...taskToJudge(spec, job, repo.workTree),
      kind: spec.change && job.done ? 'change' : 'job',
      toFix: findingsToFix(state, id),
      notes,
    };

  const briefs = briefsOf(state, { jobs, criteria: round?.criteria }, repo.workTree);
  if (!round) return { ...change, ...briefs, kind: 'batch', notes };

  // A vendor that is told what another has just found here would not confirm it.
  const own = new Set(findings.flatMap((it) => it.members));
  // Whether a weakened check is a fault is still the reviewers' to say.
  const known = runFindings(state).filter(
    (it) =>
      !it.members.some((member) => own.has(member)) &&
      it.criterion === undefined &&
      it.type !== WEAKENED_CHECK,
  );
  return {
    ...change,
    ...briefs,
    kind: jobs.length > 0 ? 'final' : 'integration',
    notes: [
      testNote(state, landed.commit),
      ...claimsToCheck(state),
      ...notes,
      ...listed('These are known already. Do not report them again.', known),
    ],
  };
}
