import { requestSync } from '../../run/engine';
import type { Host } from '../host';
import { inform, withProgress } from '../messages';
import { startIfConfirmed } from './dispatch';
import type { RunSubject } from './subjects';

/** Updates a run from `branch`, by default the one that it is for. */
export async function syncRun(host: Host, subject: RunSubject, branch?: string): Promise<void> {
  const { goesOn, news } = await withProgress(() => requestSync(subject.followed.run, branch));
  if (goesOn) return startIfConfirmed(host, subject);
  host.workspace.refresh();
  void inform(news);
}
