import { listSome } from '../base/text';
import { listAlong } from '../git/trees';
import type { Change } from './gate';

export interface NameFault {
  /** The end of a sentence that starts with the path. */
  reason: string;
  /** The other spellings that it collides with. */
  twins?: string[];
}

const MAX_NAME_BYTES = 255;
const DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\.|$)/i;
const FORBIDDEN_ON_WINDOWS = /[<>:"\\|?*]|[^ -\u{10ffff}]/u;

/** Equal for names that are one file on macOS or Windows. Upper case comes first to join ς with σ. */
export const foldName = (name: string): string => name.normalize('NFD').toUpperCase().toLowerCase();

/** These files, and every folder above them. */
function withFolders(files: Iterable<string>): Set<string> {
  const paths = new Set<string>();
  for (let file of files) {
    while (file && !paths.has(file)) {
      paths.add(file);
      file = file.slice(0, Math.max(file.lastIndexOf('/'), 0));
    }
  }
  return paths;
}

/** Gives the other spellings that a path of `wanted` has among `paths`. */
function twinFinder(wanted: Iterable<string>, paths: Iterable<string>): (path: string) => string[] {
  const spellings = new Map([...wanted].map((path): [string, string[]] => [foldName(path), []]));
  for (const path of paths) spellings.get(foldName(path))?.push(path);
  return (path) => spellings.get(foldName(path))?.filter((other) => other !== path) ?? [];
}

/** Whether a file or folder of one list is spelled another way in the other. Starts no git. */
export function mayCollide(files: readonly string[], others: readonly string[]): boolean {
  const own = withFolders(files);
  const twinsOf = twinFinder(own, withFolders(others));
  return [...own].some((path) => twinsOf(path).length > 0);
}

/** The new files that some platform could not check out. Names that the base already has are not the job's doing. */
export async function findNameFaults({ place, tree, files }: Change): Promise<Map<string, NameFault>> {
  const faults = new Map<string, NameFault>();
  const added = new Set(files.filter((file) => !file.before).map((file) => file.path));
  if (added.size === 0) return faults;
  const near = new Set([...withFolders(added)].map(foldName));
  const listed = await listAlong(place, tree, (folder) => near.has(foldName(folder)));
  const deleted = files.filter((file) => !file.after).map((file) => file.path);
  const old = withFolders(listed.filter((file) => !added.has(file)).concat(deleted));
  const twinsOf = twinFinder(withFolders(added), withFolders(listed));

  for (const file of added) {
    const fresh = [...withFolders([file])].filter((path) => !old.has(path)).reverse();
    const twins = fresh.flatMap(twinsOf);
    const colliding = fresh.find((path) => twinsOf(path).length > 0);
    const reasons = [
      fresh.map((path) => whyUnportable(path.slice(path.lastIndexOf('/') + 1))).find(Boolean),
      colliding && describeCollision(file, colliding, twinsOf(colliding)),
    ].filter(Boolean);
    if (reasons.length > 0) faults.set(file, { reason: reasons.join(' and '), ...(colliding && { twins }) });
  }
  return faults;
}

function describeCollision(file: string, path: string, twins: string[]): string {
  const subject = path === file ? '' : `lies in ${listSome([path])}, which `;
  return twins.every((twin) => twin.normalize() === path.normalize())
    ? `${subject}differs only in Unicode form from ${listSome(twins)}, so they collide on macOS`
    : `${subject}differs only in letter case from ${listSome(twins)}, so they collide on macOS and Windows`;
}

function whyUnportable(name: string): string | undefined {
  const refusal = (platform: string, cause: string) =>
    `cannot be checked out on ${platform}, because ${JSON.stringify(name)} ${cause}`;
  // Bytes that are not UTF-8 were read as the replacement character.
  if (name.includes('\ufffd')) return refusal('macOS or Windows', 'is not valid UTF-8');
  if (Buffer.byteLength(name) > MAX_NAME_BYTES)
    return refusal('Linux', `is over ${MAX_NAME_BYTES} bytes long`);
  const [forbidden] = FORBIDDEN_ON_WINDOWS.exec(name) ?? [];
  if (forbidden) return refusal('Windows', `contains ${JSON.stringify(forbidden)}`);
  if (/[. ]$/.test(name)) return refusal('Windows', `ends in a ${name.endsWith('.') ? 'dot' : 'space'}`);
  return DEVICE.test(name) ? refusal('Windows', 'is the name of a device there') : undefined;
}
