import { appendFileSync, mkdirSync } from 'node:fs';
import { JOURNAL_VERSION } from '../../src/run/model/events';
import { specOf } from './specs';

export const DISPATCH_TIME = Date.parse('2026-12-01T09:00:00Z');

/** Starts a journal whose times the caller chooses. Gives a way to append events, each as [second, type, fields]. */
export function timedJournal(run, jobs, spec = {}) {
  const write = (...events) => {
    const lines = events.map(([second, type, fields]) =>
      JSON.stringify({ at: new Date(DISPATCH_TIME + second * 1000), type, ...fields }),
    );
    appendFileSync(run.journal, `${lines.join('\n')}\n`);
  };
  mkdirSync(run.folder, { recursive: true });
  write([0, 'dispatched', { version: JOURNAL_VERSION, base: 'base', spec: specOf(jobs, spec) }]);
  return write;
}

export const attempt = (job, from, to, number = 1) => [
  [from, 'attempt-started', { job, attempt: number, base: 'base', backend: 'main' }],
  [to, 'attempt-finished', { job, commit: 'work' }],
];

export const landing = (job, second) => [
  second,
  'job-landed',
  { job, commit: job, parent: 'base', files: [] },
];
