import { cpSync } from 'node:fs';
import path from 'node:path';
import { rawFields, rawInput } from '../checkout/on-disk';
import { withSpareIndex } from '../objects';
import { gitLine, runGit } from '../plumbing';
import type { Repository } from '../repository';
import { asText } from '../trees';
import { coveredBy } from '../worktree/path-sets';
import { WHOLE_TREE } from '../worktree/saved-index';
import { notTheJobs } from './lease';
import { WorktreePool } from './pool';
import { slotRecord, slotsOf, workTreeIn, type SlotRecord } from './slots';

/** Git fails on a file that the agent removes or shortens just as it is read. */
const TRIES = 3;

/**
 * The files of the agent whose work is to be saved at `ref`, as they are now. It takes no lock and changes nothing in
 * the worktree. Undefined when no worktree here holds such work.
 */
export async function peekAt(repo: Repository, ref: string): Promise<string | undefined> {
  for (let tries = 1; ; tries++) {
    const slot = slotsOf(repo, WorktreePool.folderFor(repo)).find(
      (it) => slotRecord(it)?.unsaved?.ref === ref,
    );
    const record = slot && slotRecord(slot);
    if (!record) return undefined;
    try {
      const tree = await treeOfSlot(repo, slot, record);
      // The worktree may have gone to another job meanwhile.
      return slotRecord(slot)?.unsaved?.ref === ref ? tree : undefined;
    } catch (error) {
      if (tries === TRIES) throw error;
    }
  }
}

function treeOfSlot(repo: Repository, slot: string, record: SlotRecord): Promise<string> {
  const place = { ...repo, workTree: workTreeIn(slot) };
  const isSkipped = coveredBy(notTheJobs(record, place.workTree));
  return withSpareIndex(async (env) => {
    // Git goes by the index's own time to know which files it must read again.
    cpSync(path.join(slot, 'index'), env.GIT_INDEX_FILE, { preserveTimestamps: true });
    const list = ['ls-files', '-z', '--modified', '--others', '--exclude-standard'];
    const changed = await rawFields(place, [...WHOLE_TREE, ...list], { env });
    const input = rawInput(changed.filter((it) => !it.endsWith('/') && !isSkipped(asText(it))));
    const update = ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'];
    await runGit(place, [...WHOLE_TREE, '-c', 'core.safecrlf=false', ...update], { env, input });
    return gitLine(place, ['write-tree'], { env });
  });
}
