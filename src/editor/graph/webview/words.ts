import { count, listSome, oneLine } from '../../../base/text';
import type { ShownJob, Span } from '../protocol';
import { lengthOf, savingOf, workOf, type CriticalPath } from './measures';

export const SIGNS: Record<ShownJob['status'], string> = {
  pending: '○',
  running: '▸',
  interrupted: '‖',
  done: '✓',
  blocked: '!',
  failed: '✕',
  skipped: '»',
  cancelled: '⊘',
};

export const ACTIVITIES = new Map<Span['kind'], string>([
  ['queued', 'waiting to start'],
  ['setup', 'set-up'],
  ['agent', 'agent'],
  ['gates', 'gates'],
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

export const stateOf = (job: ShownJob): string =>
  joined(' · ', job.status, workOf(job) > 0 && duration(workOf(job)), job.startedEarly && 'early');

/** All that the picture shows of a job, but for its name. */
export function factsOf(job: ShownJob, critical: boolean): string {
  const times = [...ACTIVITIES].map(([kind, name]) => {
    const time = lengthOf(job.spans.filter((it) => it.kind === kind));
    return time >= 50 && `${name} ${duration(time)}`;
  });
  return joined(
    ' · ',
    joined(', ', job.status, job.detail),
    critical && 'on the critical path',
    job.needs.length > 0 && oneLine(`after ${listSome(job.needs, 5)}`),
    job.startedEarly ? 'started early' : job.open && !!job.onlyUses?.length && 'may start early',
    job.parent !== undefined && oneLine(`part of ${job.parent}`),
    joined(', ', ...times),
  );
}

export function describeSpan({ kind, attempt, start, end, failed }: Span): string {
  const owner = attempt > 0 && (kind === 'agent' || kind === 'gates') && `attempt ${attempt}`;
  return joined(', ', owner, `${ACTIVITIES.get(kind) ?? ''} ${duration(end - start)}`, failed && 'failed');
}

export function describeProgress(jobs: readonly ShownJob[]): string {
  const tally = Object.keys(SIGNS).map((status) => {
    const found = jobs.filter((job) => job.status === status).length;
    return found > 0 && `${found} ${status}`;
  });
  return joined(', ', ...tally);
}

export function describePath({ ids, basis, length }: CriticalPath): string {
  if (ids.length === 0) return '';
  const time = basis !== 'count' && `${basis === 'estimate' ? 'about ' : ''}${duration(length)}`;
  return `Critical path: ${joined(', ', count(ids.length, 'job'), time)}`;
}

export function describeSaving(jobs: readonly ShownJob[]): string {
  const { inSequence, taken } = savingOf(jobs);
  if (taken === 0) return '';
  if (inSequence - taken < 50) return `Work took ${duration(taken)}, one job at a time`;
  return `Saved ${duration(inSequence - taken)}: work took ${duration(taken)}, against ${duration(inSequence)} in sequence`;
}
