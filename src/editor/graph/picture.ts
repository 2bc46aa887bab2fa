import { clip, oneLine } from '../../base/text';
import { needsToOvertake } from '../../plan/early-starts';
import type { Job, Manifest } from '../../plan/manifest';
import {
  describeJob,
  isUnwatched,
  jobState,
  selectedJobs,
  UNWATCHED,
  type RunState,
  type Situation,
  type Timeline,
} from '../../run';
import { eachInSlices } from '../slices';
import type { ShownJob, Update } from './protocol';

const MAX_TEXT = 300;

export type Picture = Pick<Update, 'title' | 'phase' | 'tone' | 'reason' | 'fault'> & { jobs: ShownJob[] };

const TONES: Record<Situation, Update['tone']> = {
  undispatched: 'planned',
  working: 'running',
  paused: 'interrupted',
  interrupted: 'interrupted',
  needsDecision: 'blocked',
  needsBudget: 'blocked',
  notReady: 'blocked',
  planRefused: 'failed',
  failed: 'failed',
  cancelled: 'cancelled',
  nothingToApply: 'done',
  ready: 'done',
  applied: 'done',
};

/** The run's jobs go on waiting, even with no runner. */
export const awaitsUser = (situation?: Situation): boolean =>
  situation === 'needsDecision' || situation === 'needsBudget' || situation === 'paused';

const shown = (text: string) => clip(oneLine(text), MAX_TEXT);

const outline = (job: Job & { parent?: string }) => ({
  id: job.id,
  title: shown(job.title),
  needs: job.depends_on,
  parent: job.parent,
});

const usedBy = (job: Job) => needsToOvertake(job).filter((id) => job.only_uses?.includes(id));

export const planPicture = (name: string, { feature, jobs }: Manifest, fault?: string): Picture => ({
  title: shown(feature || name),
  phase: 'plan',
  tone: 'planned',
  fault: fault && shown(fault),
  jobs: jobs.map((job) => ({
    ...outline(job),
    onlyUses: usedBy(job),
    status: job.done ? 'done' : 'planned',
    detail: '',
    open: !job.done,
    spans: [],
  })),
});

interface Moment {
  now: number;
  /** A runner holds the run. */
  live: boolean;
  /** Why the run stopped, when no job is at fault. */
  stall?: string;
  situation: Situation;
  /** The situation in words. */
  text: string;
  blockers: string[];
}

export async function runPicture(state: RunState, timeline: Timeline, moment: Moment): Promise<Picture> {
  const { live, stall, situation, text, blockers } = moment;
  const now = live || awaitsUser(situation) ? moment.now : undefined;
  const selected = new Set(selectedJobs(state));
  const jobs: ShownJob[] = [];
  await eachInSlices(state.manifest.jobs, (job) => {
    const { status, attempts, awaited } = jobState(state, job.id);
    // The journal still says "running" after its runner was killed.
    const stopped = status === 'running' && !live && 'interrupted';
    const leftTo = isUnwatched(jobState(state, job.id), live) ? UNWATCHED : '';
    const idle = status === 'pending' && (!state.spec ? 'planned' : !selected.has(job) && 'unselected');
    jobs.push({
      ...outline(job),
      needs: [...job.depends_on, ...awaited],
      onlyUses: state.spec?.startEarly ? usedBy(job) : [],
      startedEarly: attempts[0]?.early,
      status: stopped || idle || status,
      detail: stopped || idle ? leftTo : shown(describeJob(state, job)),
      open: selected.has(job) && ['pending', 'running', 'blocked'].includes(status),
      spans: timeline.spansOf(job.id, idle ? undefined : now, live),
    });
  });
  const tone = TONES[situation];
  const isStuck = tone === 'failed' || tone === 'blocked';
  const reason = stall ?? (isStuck ? (faultOfJobs(jobs, tone) ?? blockers.join(' ')) : '');
  return {
    title: shown(state.manifest.feature || state.id),
    phase: shown(text),
    tone,
    reason: shown(reason),
    jobs,
  };
}

function faultOfJobs(jobs: ShownJob[], status: ShownJob['status']): string | undefined {
  const [first, ...others] = jobs.filter((job) => job.status === status);
  return first && `${first.id}${others.length > 0 ? ` (and ${others.length} more)` : ''}: ${first.detail}`;
}
