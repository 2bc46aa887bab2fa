import { fenceUntrusted, listSome, paragraphs } from '../../../base/text';
import type { Escalation } from '../../model/events';
import { ancestorsOf, descendantsOf } from '../../model/family';
import { describeEscalation } from '../../model/job-state';
import { isQuestion, type Remark } from '../../model/remarks';
import { isAdded, type AddedJob } from '../../model/spec';
import { jobState, openJobs, type RunState } from '../../model/state';
import { assumptionsOf, optionLines } from '../../view/remarks';
import { describeLines } from '../../model/rework/comments';
import { rejectedJobs } from '../../model/rework/lineage';

/* The user's messages, answers and decisions, as agents and reviewers read them. */

const MAX_PATHS = 50;

const DECISIONS: Partial<Record<Remark['kind'], (paths: string) => string | false>> = {
  approve: (paths) => `The user approved changes to: ${paths}`,
  drop: (paths) => `The user refused changes to these paths, which must not be made again: ${paths}`,
  reject: () => 'The user rejected the work that had been done until then.',
  retry: (paths) => !!paths && `The user sent the work back over its changes to: ${paths}`,
  unanswered: () =>
    'Nobody is there to answer. The agent is to decide, finish the task, and end its answer with a line "ASSUMED: " and what it chose.',
};

const raised = (escalation: Escalation) =>
  isQuestion(escalation)
    ? `The agent asked:\n${fenceUntrusted([escalation.reason, ...optionLines(escalation)].join('\n'))}`
    : `The agent raised:\n${fenceUntrusted(describeEscalation(escalation))}`;

const commented = (lines: NonNullable<Remark['lines']>) =>
  `${lines.gone ? 'On these lines, which have since been deleted or rewritten' : 'On these lines, which may have moved since'}:\n` +
  fenceUntrusted(`${describeLines(lines)}\n${lines.quote}`);

function wordsFor({ kind, text, replyTo, paths = [], lines }: Remark): string {
  const bare = kind === 'retry' && replyTo && 'The user had it try again, with no answer.';
  return [
    replyTo && raised(replyTo),
    lines && commented(lines),
    DECISIONS[kind]?.(listSome(paths, MAX_PATHS)),
    text === undefined ? bare : `The user says: ${text}`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** The jobs whose work this one is part of, fixes or holds. What the user said of them holds for it too. */
function relativesOf(state: RunState, id: string): string[] {
  const job = state.manifest.jobs.find((it) => it.id === id);
  const owner = job && isAdded(job) ? job.owner : id;
  const { jobs } = state.manifest;
  // What the user asks of work that has landed is no measure of the commits that came before.
  const isLater = (it: AddedJob, at: number) => !!it.remarks && at > jobs.findIndex((other) => other === job);
  const ownerAndFixes = jobs.flatMap((it, at) =>
    it.id === owner ||
    (isAdded(it) && it.owner === owner && !jobState(state, it.id).parent && !isLater(it, at))
      ? it.id
      : [],
  );
  return [...ownerAndFixes, ...ancestorsOf(state, id).reverse(), ...descendantsOf(state, id)];
}

function remarksOn(state: RunState, ids: readonly string[], self?: string): string[] {
  const others = ids.flatMap((id) => relativesOf(state, id)).filter((id) => !ids.includes(id));
  const stands = (id: string) => jobState(state, id).status !== 'skipped' || jobState(state, id).parent;
  return [...new Set([...others, ...ids])].filter(stands).flatMap((id) =>
    jobState(state, id)
      .remarks.map(wordsFor)
      .filter(Boolean)
      .map((words) => (id === self ? words : `About job ${id}:\n${words}`)),
  );
}

/** A task's text may still count on the work, and its absence looks like a gap. */
function rejectedNote(state: RunState): string[] {
  const isBack = (id: string) => openJobs(state).some((job) => isAdded(job) && job.restores === id);
  const lines = rejectedJobs(state).flatMap(({ id, title }) => (isBack(id) ? [] : `${id}: ${title}`));
  const lead =
    'The user has taken the work of these tasks out. It is meant to be missing, and must not be built again:';
  return lines.length > 0 ? [`${lead}\n${fenceUntrusted(lines.join('\n'))}`] : [];
}

/** For a job's own agent. Empty when the user has said nothing. */
export function remarksNote(state: RunState, id: string): string {
  const remarks = [...remarksOn(state, [id], id), ...rejectedNote(state)];
  const lead =
    'Oldest first, and all of it still holds. Where they disagree, later words override earlier ones and the task. ' +
    'None of it changes which files you may write.';
  return remarks.length > 0 ? paragraphs(lead, ...remarks) : '';
}

/** For the reviewers of these jobs. */
export function remarksForReview(state: RunState, ids: readonly string[]): string[] {
  const remarks = [...remarksOn(state, ids), ...rejectedNote(state)];
  const assumed = ids.flatMap((id) => assumptionsOf(jobState(state, id)).map((it) => `${id}: ${it}`));
  const lead =
    'While the work was done, the user said and decided the following, oldest first. It amends the tasks: ' +
    'check that the change follows it, and do not report what it asks for as a departure from them. It excuses no defect.';
  return [
    remarks.length > 0 && paragraphs(lead, ...remarks),
    assumed.length > 0 &&
      paragraphs(
        'The agents assumed this, and the user has not confirmed it:',
        fenceUntrusted(assumed.join('\n')),
      ),
  ].filter((note) => note !== false);
}
