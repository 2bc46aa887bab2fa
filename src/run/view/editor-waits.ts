import { listSome } from '../../base/text';
import type { RunState } from '../model/state';

/** The editor's models whose question no window has taken, by name. */
export function awaitedModels({ ledger, spec }: RunState): string[] {
  const waiting = [...ledger.holds].filter(([account]) => ledger.accounts.get(account)?.live?.awaitsEditor);
  return (spec?.reviewers ?? [])
    .filter(({ name }) => waiting.some(([, hold]) => hold.backend === name))
    .map((it) => it.model ?? it.name);
}

/** Undefined when no review waits for a window. */
export function describeEditorWait(state: RunState): string | undefined {
  const models = awaitedModels(state);
  return models.length > 0 ? `waiting for a VS Code window that has ${listSome(models)}` : undefined;
}
