import { spawn } from 'node:child_process';
import path from 'node:path';
import { AS_NODE, GUARD_PROGRAM } from '../../agents/guard/command';
import { inheritedEnvironment } from '../../base/process';
import type { DispatchedState } from '../model/state';
import { Outbox } from '../store/outbox';
import { digestOf } from '../store/plan-files';
import type { Run } from '../store/run';
import { announcementsOf } from '../view/announcements';
import { phaseOf } from '../view/status';

const SENDER = path.join(path.dirname(GUARD_PROGRAM), 'notify.js');

/** Tells the confirmed `notify` command what it has not been told. News comes from the state, so a crash loses none. */
export function notify(run: Run, state: DispatchedState, live: boolean): void {
  const command = state.spec.notify;
  if (!command) return;
  try {
    const outbox = new Outbox(run.outbox);
    const added = announcementsOf(state, live).filter(({ key, ...news }) => {
      const event = {
        id: digestOf(JSON.stringify([run.id, state.dispatchedAt, key])).slice(0, 16),
        ...news,
        run_id: run.id,
        phase: phaseOf(state),
        repository: run.repo.workTree,
        at: state.updatedAt,
      };
      return outbox.add({ command, cwd: run.repo.workTree, event });
    });
    // A runner that stops also sends what a killed one left.
    if (added.length > 0 || (!live && outbox.unsent.length > 0)) startSender(run);
  } catch {
    // On a full disk, say. That must not stop the run, and the next look finds the same news.
  }
}

function startSender(run: Run): void {
  spawn(process.execPath, [SENDER, run.outbox], {
    cwd: run.repo.workTree,
    env: { ...inheritedEnvironment(), ...AS_NODE },
    stdio: 'ignore',
    detached: true,
    windowsHide: true,
  })
    .on('error', () => undefined)
    .unref();
}
