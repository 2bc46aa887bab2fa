import type { VendorFinding } from '../../base/finding';
import type { Task } from '../prompts';
import { entriesOf, textOf, yesOrNo, type Fields } from './fields';

/* A review of several jobs says of each whether it did its task. */

export interface JobTask extends Task {
  job: string;
  files: readonly string[];
}

export interface TaskVerdict {
  job: string;
  done: boolean;
  evidence: string;
}

export const TASKS_FORMAT = `Give each finding a "job" too: the id of the job above that must correct it, or null for a fault that is no one job's.

Also give "jobs", a list with a verdict on every job above. Judge each against its own task, in your working folder. An entry has:

- job: the job's id
- evidence: what shows that it does its task, with path:line, or what is missing
- done: true or false`;

/** Of several verdicts on one job, a "not done" stands. */
export function readTaskVerdicts(objects: readonly Fields[], tasks: readonly JobTask[]): TaskVerdict[] {
  const given = entriesOf(objects, 'jobs').flatMap((entry) => {
    const done = yesOrNo(entry, 'done', 'verdict');
    const evidence = textOf(entry, 'evidence', 'reason')?.trim() ?? (done ? '' : 'No reason was given.');
    return done !== undefined && evidence ? { job: textOf(entry, 'job', 'id')?.trim(), done, evidence } : [];
  });
  return tasks.flatMap(({ job }) => {
    const own = given.filter((it) => it.job === job);
    const verdict = own.find((it) => !it.done) ?? own[0];
    return verdict ? { ...verdict, job } : [];
  });
}

/** A "not done" has to show as a finding, since findings are what blocks a run and goes to a fix. */
export function undoneFindings(
  verdicts: readonly TaskVerdict[],
  findings: readonly VendorFinding[],
): VendorFinding[] {
  const isReported = (job: string) =>
    findings.some((it) => it.job === job && it.type === 'spec_gap' && it.disposition !== 'accept');
  return verdicts
    .filter(({ job, done }) => !done && !isReported(job))
    .map(({ job, evidence }) => ({
      type: 'spec_gap',
      criticality: 'high',
      disposition: 'fix',
      description: `Job ${job} did not finish its task: ${evidence}`,
      job,
    }));
}
