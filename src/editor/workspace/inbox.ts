import { inboxOf, isApplied, type InboxItem } from '../../run';
import { untilChanged } from './followed-run';
import type { RunSubject } from '../commands/subjects';
import type { Workspace } from './workspace';

/** The user has had the last word on a run that is applied or cancelled. */
const itemsOf = untilChanged(({ state }) =>
  state && !state.cancelled && !isApplied(state) ? inboxOf(state) : [],
);

/** All that waits for the user, in every run. */
export const decisionsIn = (workspace: Workspace): (RunSubject & { item: InboxItem })[] =>
  workspace.runs.flatMap((run) => itemsOf(run.followed).map((item) => ({ ...run, item })));
