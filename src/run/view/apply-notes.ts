import type { RunState } from '../model/state';
import { weakenedCheckNotes } from './content-notes';
import { leftOutNotes } from './left-out';
import { caveatsOf } from './verdict';

/** What every front's Apply tells the user about the result, one sentence each. None of it blocks. */
export function applyNotes(state: RunState): string[] {
  return [...caveatsOf(state), ...leftOutNotes(state), ...weakenedCheckNotes(state)];
}
