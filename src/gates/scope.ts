import path from 'node:path';
import { globMatcher } from '../base/glob';
import { listEntries, readBlobs, type ChangedFile } from '../git/objects';
import { GITLINK, SYMLINK } from '../git/trees';
import { editedSubmodules } from '../git/worktree/submodule-edits';
import type { Change } from './gate';
import { findNameFaults, type NameFault } from './scope-names';
import { whyProtected, type Grant } from './protected-files';

export interface OutOfScope extends NameFault {
  path: string;
}

/** Linux gives up on a path after this many links. */
const MAX_LINKS_FOLLOWED = 40;

/** Gives why a job may not write a path, if it may not. */
export function refusalBy(grant: Grant): (file: string) => string | undefined {
  const allowed = globMatcher(grant.allow);
  const denials = grant.deny.map((glob) => ({ glob, matches: globMatcher([glob]) }));
  const protection = whyProtected(grant);
  return (file) => {
    const denial = denials.find(({ matches }) => matches(file));
    if (denial) return `is denied by ${denial.glob}`;
    if (!allowed(file)) return "is outside the job's scope";
    const role = protection(file);
    return (
      role &&
      `is protected because it ${role}, so a wildcard does not allow it (approve it, or name it in the job's write_allowed)`
    );
  };
}

/** `nameFaults` saves a look at the tree when they are known. */
export async function findOutOfScope(
  change: Change,
  grant: Grant,
  nameFaults?: ReadonlyMap<string, NameFault>,
): Promise<OutOfScope[]> {
  const refusal = refusalBy({ ...grant, removed: await removedFolders(change, grant) });
  const names = nameFaults ?? (await findNameFaults(change));
  const addsLink = change.files.some((file) => file.after?.mode === SYMLINK);
  const links = addsLink ? await readLinks(change) : new Map<string, string>();
  const edited = await editedSubmodules(change.place, change.files);

  const kindFault = ({ path: file, before, after }: ChangedFile) => {
    if (after?.mode === GITLINK) {
      return before?.mode === GITLINK ? 'moves a submodule to another commit' : 'is a new submodule';
    }
    const target = links.get(file);
    if (target === undefined || !leavesRepository(file, links)) return undefined;
    return `is a symbolic link to ${target}, outside the repository's files`;
  };
  return change.files.flatMap((file) => {
    const name = names.get(file.path);
    const faults = [refusal(file.path), kindFault(file), name?.reason];
    const reason = edited.get(file.path) ?? faults.filter(Boolean).join(' and ');
    return reason ? { ...name, path: file.path, reason } : [];
  });
}

/** The folders that the scope names, and of which the change leaves nothing. */
async function removedFolders({ place, tree, files }: Change, { allow }: Grant): Promise<string[]> {
  const emptied = allow
    .map((glob) => glob.replace(/\/\*\*$/, '/'))
    .filter((it) => it.endsWith('/') && files.some((file) => !file.after && file.path.startsWith(it)));
  if (emptied.length === 0) return [];
  const left = await listEntries(place, tree, emptied);
  return emptied.filter((folder) => !left.some((entry) => entry.path.startsWith(folder)));
}

async function readLinks({ place, tree }: Change): Promise<Map<string, string>> {
  const links = (await listEntries(place, tree)).filter((entry) => entry.mode === SYMLINK);
  const oids = links.map((link) => link.oid);
  const targets = await readBlobs(place, oids);
  return new Map(links.map((link, n) => [link.path, String(targets[n])]));
}

/** Walks the path as a file system would, since `here/..` is outside when `here` is a link to `.`. */
function leavesRepository(link: string, links: ReadonlyMap<string, string>): boolean {
  const ahead = link.split('/');
  const reached: string[] = [];
  let followed = 0;
  for (let part; (part = ahead.shift()) !== undefined && followed <= MAX_LINKS_FOLLOWED;) {
    if (part === '' || part === '.') continue;
    if (part.toLowerCase() === '.git') return true;
    if (part === '..') {
      if (reached.pop() === undefined) return true;
      continue;
    }
    const target = links.get([...reached, part].join('/'));
    if (target === undefined) {
      reached.push(part);
      continue;
    }
    // Windows' rules cover both kinds of absolute path.
    if (path.win32.isAbsolute(target)) return true;
    ahead.unshift(...target.split(/[\\/]/));
    followed++;
  }
  return false;
}
