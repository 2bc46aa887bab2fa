import { ci } from './ci';
import type { Entry, StageEvent } from '../events';
import { provisionalJobs } from '../provisional';
import { openJobs, type RunState } from '../state';
import { CHECKS, fastPath } from './checks';
import { batch, crossCheck, fix, integration, partition, review } from './reviews';
import { blockers, type Blocker, type Stage, type Turn } from './stage';
import { sync } from './sync';

/** In the order in which they get budget and list their blockers. Those that wait for an idle run come last. */
export const STAGES = {
  sync,
  partition,
  ci,
  review,
  'cross-check': crossCheck,
  integration,
  ...CHECKS,
  batch,
  fix,
  'fast-path': fastPath,
};

export type StageName = keyof typeof STAGES;

export const stages = Object.entries(STAGES) as [StageName, Stage<Turn | undefined>][];

const ENDS = /-(finished|ended|deferred)$/;

const owners = new Map(
  stages.flatMap(([name, stage]) => {
    const types = Object.keys(stage.on);
    const takesTime = types.some((type) => ENDS.test(type));
    return types.map((type) => [type, { name, stage, takesTime }]);
  }),
);

export const isStageEvent = (event: { type: string }): event is StageEvent => owners.has(event.type);

export function foldStage(state: RunState, entry: Entry): void {
  const owner = owners.get(entry.type);
  if (!owner) return;
  const { name, stage, takesTime } = owner;
  const turn = entry as { job?: string; reviewer?: string };
  const key = [name, ...(stage.turnsDifferBy ?? []).map((field) => turn[field])].join(' ');
  if (takesTime && entry.type.endsWith('-started')) state.running.add(key);
  if (ENDS.test(entry.type)) state.running.delete(key);
  stage.on[entry.type]?.(state, entry as never);
}

declare module '../state' {
  interface RunState {
    /** What blocked the run at the latest override. The journal has only the sentences, which a release may reword. */
    overridden?: Blocker[];
  }
}

/** Why the run should not be applied as it stands. Empty when it can be. */
export const blockersOf = (state: RunState): Blocker[] => [
  ...blockers('open-job', openJobs(state)),
  ...blockers('provisional', provisionalJobs(state)),
  ...stages.flatMap(([, stage]) => stage.blocks?.(state) ?? []),
];
