import { count, listSome, oneLine } from '../../../base/text';
import type { ShownJob, Span } from '../protocol';
import { lengthOf, savingOf, workOf, type CriticalPath } from './measures';

/** In the order of the tally: what needs the user comes first. */
export const STATES: Record<ShownJob['status'], { sign: string; word: string }> = {
  failed: { sign: '✕', word: 'failed' },
  blocked: { sign: '!', word: 'needs you' },
  interrupted: { sign: '‖', word: 'interrupted' },
  running: { sign: '▶\uFE0E', word: 'running' },
  pending: { sign: '○', word: 'waiting' },
  planned: { sign: '○', word: 'to do' },
  done: { sign: '✓', word: 'done' },
  skipped: { sign: '»', word: 'skipped' },
  cancelled: { sign: '⊘', word: 'cancelled' },
  unselected: { sign: '–', word: 'not selected' },
};

export const ACTIVITIES = new Map<Span['kind'], string>([
  ['queued', 'waiting'],
  ['setup', 'set-up'],
  ['agent', 'agent'],
  ['gates', 'checks'],
  ['decision', 'waiting for you'],
]);

export function duration(ms: number): string {
  if (ms < 9950) return `${Math.round(ms / 100) / 10}s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const pair = (large: string, small: number, unit: string) => (small ? `${large} ${small}${unit}` : large);
  if (minutes === 0) return `${seconds}s`;
  if (minutes < 60) return pair(`${minutes}m`, seconds % 60, 's');
  return pair(`${Math.floor(minutes / 60)}h`, minutes % 60, 'm');
}

export const joined = (separator: string, ...parts: (string | false | undefined)[]): string =>
  parts.filter(Boolean).join(separator);

export const nameOf = ({ id, title }: ShownJob): string => `${oneLine(id)}: ${title}`;

/** What a job does or waits for, or how it ended. */
export function detailOf({ status, detail, startedEarly, spans }: ShownJob): string {
  if (status === 'pending') return detail || (spans.at(-1)?.kind === 'queued' ? 'waits for its turn' : '');
  const isNews =
    startedEarly && (status === 'running' || status === 'done') && !detail.includes('started early');
  return joined(', ', isNews && 'started early', detail !== 'attempt 1' && detail);
}

/** What goes with a job's state. Beside "waiting", its time at work would read as the length of the wait. */
export function noteOf(job: ShownJob): string {
  const isTimed = (job.status === 'running' || job.status === 'done') && workOf(job) > 0;
  return joined(' · ', isTimed && duration(workOf(job)), detailOf(job));
}

/** All that the picture shows of a job, but for its name. */
export function factsOf(job: ShownJob, critical: boolean): string {
  const times = [...ACTIVITIES].map(([kind, name]) => {
    const time = lengthOf(job.spans.filter((it) => it.kind === kind));
    return time >= 50 && `${name} ${duration(time)}`;
  });
  return joined(
    ' · ',
    joined(', ', STATES[job.status].word, detailOf(job)),
    critical && 'on the longest chain',
    job.needs.length > 0 && oneLine(`after ${listSome(job.needs, 5)}`),
    !job.startedEarly && job.open && !!job.onlyUses?.length && 'may start early',
    job.parent !== undefined && oneLine(`part of ${job.parent}`),
    joined(', ', ...times),
  );
}

export function describeSpan({ kind, attempt, start, end, failed }: Span): string {
  const owner = attempt > 0 && (kind === 'agent' || kind === 'gates') && `attempt ${attempt}`;
  return joined(', ', owner, `${ACTIVITIES.get(kind) ?? ''} ${duration(end - start)}`, failed && 'failed');
}

/** How many jobs are in each state that has any. */
export function tallyOf(jobs: readonly ShownJob[]): { status: ShownJob['status']; text: string }[] {
  return (Object.keys(STATES) as ShownJob['status'][]).flatMap((status) => {
    const found = jobs.filter((job) => job.status === status).length;
    const word = status === 'blocked' && found > 1 ? 'need you' : STATES[status].word;
    return found > 0 ? { status, text: `${found} ${word}` } : [];
  });
}

export function describePath({ ids, basis, length }: CriticalPath): string {
  const time = basis !== 'count' && `${basis === 'estimate' ? 'about ' : ''}${duration(length)}`;
  return `longest chain: ${joined(', ', count(ids.length, 'job'), time)}`;
}

export function describeSaving(jobs: readonly ShownJob[]): string {
  const { inSequence, taken } = savingOf(jobs);
  if (taken === 0) return '';
  if (inSequence - taken < 50) return `Work took ${duration(taken)}, one job at a time`;
  return `Saved ${duration(inSequence - taken)}: work took ${duration(taken)}, against ${duration(inSequence)} one job at a time`;
}
