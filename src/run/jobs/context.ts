import type { WorktreePool } from '../../git/pool/pool';
import type { RunEvent } from '../model/events';
import type { DispatchedState } from '../model/state';
import type { Run } from '../store/run';

/** What every step of a live run works with. */
export interface RunContext {
  run: Run;
  /** Always current: `append` folds into it. */
  state: DispatchedState;
  append: (event: RunEvent) => void;
  pool: WorktreePool;
  /** Aborted by a cancel, and when the runner is told to stop. */
  signal: AbortSignal;
}

/** Tells the user something, once however often it comes up. */
export function notice({ state, append }: Pick<RunContext, 'state' | 'append'>, message: string): void {
  if (!state.notices.includes(message)) append({ type: 'notice', message });
}
