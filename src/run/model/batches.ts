import type { Job } from '../../plan/manifest';
import type { ReviewResult } from './panel';
import { isAdded, usableReviewers } from './spec';
import { jobState, panelOf, perEvent, type RunState } from './state';

/* Landed jobs wait for each other, so that one call reviews several. */

export const LONGEST_WAIT_MS = 10 * 60_000;

/** What a reviewer can still give each job its attention in. `text` is the characters of their tasks. */
export const BATCH_LIMITS = { jobs: 8, files: 40, text: 100_000 };

export interface WaitingBatch {
  jobs: string[];
  parent: string;
  commit: string;
  /** When its first job landed. */
  since: number;
}

export const textSize = ({ title, body = '', acceptance }: Job): number =>
  title.length + body.length + acceptance.join('').length;

/** A fix is asked about its findings, and a fast path's receipt names its own review, so those are read alone. */
export const waitingJobs = perEvent((state: RunState): Map<string, Job> => {
  const { spec, manifest, landedAt, reviewedIn } = state;
  if (!spec?.review?.together || manifest.fast_path || usableReviewers(spec).length === 0) return new Map();
  const waits = (job: Job) => {
    const { landed, vendors } = jobState(state, job.id);
    return landed && landedAt.has(job.id) && !isAdded(job) && !reviewedIn.has(job.id) && vendors.size === 0;
  };
  return new Map(manifest.jobs.filter(waits).map((job) => [job.id, job]));
});

/** The waiting jobs, oldest first, cut into runs of adjacent commits. Only the last can still grow. */
export const waitingBatches = perEvent((state: RunState): WaitingBatch[] => {
  const waiting = waitingJobs(state);
  const batches: WaitingBatch[] = [];
  let [files, text] = [0, 0];
  for (const [id, since] of waiting.size > 0 ? state.landedAt : []) {
    const [job, landed] = [waiting.get(id), state.jobs.get(id)?.landed];
    if (!job || !landed) continue;
    files += landed.files.length;
    text += textSize(job);
    const last = batches.at(-1);
    const fits = files <= BATCH_LIMITS.files && text <= BATCH_LIMITS.text;
    if (fits && last?.commit === landed.parent && last.jobs.length < BATCH_LIMITS.jobs) {
      last.jobs.push(id);
      last.commit = landed.commit;
    } else {
      batches.push({ jobs: [id], parent: landed.parent, commit: landed.commit, since });
      [files, text] = [landed.files.length, textSize(job)];
    }
  }
  return batches;
});

/** The jobs that a batch, or a round of the final review, reads in place of reviews of their own. */
export const jobsIn = ({ batches, integrations }: RunState, panel: string): string[] =>
  (batches.get(panel) ?? integrations.get(panel))?.jobs ?? [];

/** The panel that reviews a job, under whose id the prompts and transcripts are kept. */
export const panelIdOf = ({ reviewedIn }: RunState, job: string): string => reviewedIn.get(job) ?? job;

/** Whether a panel judges spec compliance and code quality, as opposed to integration alone. */
export const readsJobs = (state: RunState, panel: string): boolean =>
  state.jobs.has(panel) || jobsIn(state, panel).length > 0;

/** Each reviewer's review of a job, with only that job's findings and verdict. */
export function reviewsOfJob(state: RunState, job: string): Map<string, ReviewResult | 'running'> {
  const id = panelIdOf(state, job);
  const { reviews } = panelOf(state, id);
  if (id === job) return reviews;
  const own = <T extends { job?: string }>(items: T[] = []) => items.filter((it) => it.job === job);
  return new Map(
    [...reviews].map(([name, it]) => [
      name,
      it === 'running' ? it : { ...it, findings: own(it.findings), tasks: own(it.tasks) },
    ]),
  );
}
