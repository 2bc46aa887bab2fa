import { awaitedModels, type RunState } from '../../run';
import type { RunSubject } from '../commands/subjects';
import { ICONS, type Row } from '../sidebar/row';

/** A window that shows such a row lacks the model, or it would have answered. */
export function awaitedModelRows(subject: RunSubject, state: RunState): Row[] {
  return (subject.followed.live ? awaitedModels(state) : []).map((name) => ({
    key: `awaited ${name}`,
    label: `Review waits for ${name}`,
    description: 'not in this window',
    tooltip: `No open window has ${name}. Sign in to its provider, or click to choose another model.`,
    icon: ICONS.warning,
    command: { title: 'Choose Models', command: 'shardyard.chooseModels', arguments: [{ subject }] },
  }));
}
