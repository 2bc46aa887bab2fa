import { clip, paragraphs } from '../../../base/text';
import type { Job } from '../../../plan/manifest';
import type { JobTask } from '../../../review/answers/task-verdicts';
import type { Task } from '../../../review/prompts';
import { bullets, section, withoutCheckout } from '../../jobs/prompt/prompts';
import { BATCH_LIMITS, textSize } from '../../model/batches';
import { isAdded, needsPlan } from '../../model/spec';
import { jobState, type DispatchedState } from '../../model/state';

/* What reviewers of more than one job are told of the plan. */

/** For the text of tasks that are there only to be understood. Any more would split a prompt in two. */
const CONTEXT_ROOM = BATCH_LIMITS.text * 1.2;
const LEAST_CONTEXT = 200;

/** Each task's text. If they exceed `room`, the longest are cut. */
export function tasksText(jobs: readonly Job[], room = CONTEXT_ROOM): string {
  const texts = jobs.map(({ id, title, body, acceptance }) =>
    paragraphs(`### ${id}: ${title}`, acceptance.length > 0 && `Done when:\n${bullets(acceptance)}`, body),
  );
  let [left, most] = [room, Infinity];
  for (const [at, { length }] of texts.toSorted((a, b) => a.length - b.length).entries()) {
    most = Math.floor(left / (texts.length - at));
    if (length > most) break;
    left -= length;
  }
  return paragraphs(...texts.map((it) => clip(it, Math.max(most, LEAST_CONTEXT))));
}

/** The jobs under review, each with its whole task, and what they share. A final review gets the other tasks too. */
export function briefsOf(
  state: DispatchedState,
  { jobs: ids, criteria }: { jobs: string[]; criteria?: string[] },
  checkout: string,
): Task & { tasks: JobTask[] } {
  const { manifest, spec } = state;
  const hide = (text: string) => withoutCheckout(text, checkout);
  const jobs = manifest.jobs.filter((job) => ids.includes(job.id));
  const others = criteria
    ? manifest.jobs.filter((job) => !jobs.includes(job) && !isAdded(job) && !jobState(state, job.id).removal)
    : [];
  const documents = spec.documents.filter(({ path }) =>
    jobs.some((job) => path !== manifest.plan_path || needsPlan(job, path)),
  );
  const room = jobs.reduce((left, job) => left - textSize(job), CONTEXT_ROOM);
  const brief = paragraphs(
    section(jobs.length > 0 ? 'Its other tasks' : 'Its tasks', tasksText(others, room)),
    !criteria && section('What the whole plan must achieve', bullets(manifest.acceptance_criteria)),
    section('Documents that describe this work', bullets(manifest.references ?? [])),
    section('Constraints on every task', bullets(manifest.global_constraints)),
    section('Background', manifest.context),
    ...documents.map(({ path, text }) => section(`For reference only: ${path}`, text)),
  );
  return {
    title: manifest.feature,
    brief: hide(brief),
    acceptance: criteria?.map(hide) ?? [],
    tasks: jobs.map(({ id, title, body = '', acceptance }) => ({
      job: id,
      title: hide(title),
      brief: hide(body),
      acceptance: acceptance.map(hide),
      files: jobState(state, id).landed?.files ?? [],
    })),
  };
}
