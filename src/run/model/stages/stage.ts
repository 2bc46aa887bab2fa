import type { Backend } from '../../../agents/backends';
import type { Entry, RunEvent } from '../events';
import type { DispatchedState, RunState } from '../state';

/** One reason why a run may not be applied. view/blockers.ts puts it into words. */
export interface Blocker {
  kind:
    // The subject is the id of a job, a finding or a round of the final review.
    | 'open-job'
    | 'provisional'
    | 'finding'
    | 'short-quorum'
    | 'unchecked-finding'
    | 'unreviewed-fix'
    // The subject is a stage's name.
    | 'not-run'
    | 'failed'
    // The subject is text: a CI step's name, a criterion, or what a check reported.
    | 'ci-step'
    | 'unmet-criterion'
    | 'problem';
  subject: string;
}

export const blockers = (kind: Blocker['kind'], subjects: readonly (string | { id: string })[]): Blocker[] =>
  subjects.map((it) => ({ kind, subject: typeof it === 'string' ? it : it.id }));

/** One reviewer's part of a stage. It starts once its backend and the budget allow. */
export interface Turn {
  reviewer: Backend;
  account: string;
  /** The job, batch or round of the final review, whose change it reads. */
  panel?: string;
  /** How long its backend may be waited for, in milliseconds. */
  patience?: number;
}

/** How far the jobs have come. */
export interface Progress {
  /** Every selected job is done or skipped. */
  isBuilt: boolean;
  /** No job may start, as during `shardyard review`. */
  isHeld: boolean;
  /** The run is built, nothing runs or waits, and no earlier stage is due. */
  isIdle: boolean;
  /** Built or not, nothing runs, starts or waits for the clock. */
  isQuiet: boolean;
  now: number;
}

/** The rules of a step that concerns the whole run. They are pure: its work is in run/stages/. */
export interface Stage<T extends Turn | undefined = undefined> {
  /** Whether it should start now, or the turns that should. The scheduler does not ask while it is running. */
  due(state: DispatchedState, progress: Progress): T extends Turn ? Iterable<T> : boolean;
  /** When it becomes due with no event, by the clock alone. */
  dueAt?(state: DispatchedState): number;
  /** How many more turns may start. */
  room?(state: DispatchedState): number;
  /** While this holds, nothing else starts. */
  holdsRun?(state: RunState): boolean;
  /** The event that the runner journals before the work begins. */
  start(state: DispatchedState, turn: T): RunEvent;
  /** How its events fold. It counts as running from `…-started` until `…-finished`, `…-ended` or `…-deferred`. */
  on: { [Type in Entry['type']]?: ((state: RunState, entry: Extract<Entry, { type: Type }>) => void) | null };
  /** The fields of those events that tell apart turns which run side by side. */
  turnsDifferBy?: ('job' | 'reviewer')[];
  /** Forgets what the next dispatch should try again. */
  resume?(state: RunState, isEdited: boolean): void;
  blocks?(state: RunState): Blocker[];
}
