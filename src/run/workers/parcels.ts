import { commitTree } from '../../git/objects';
import type { GitPlace } from '../../git/plumbing';
import { readObjects } from '../../git/store';

/*
 * A parcel is a commit whose tree is the files and whose message is JSON. Its parents bring along the history that
 * is needed. Making or reading one starts no process, and it has no size limit as a Temporal payload has.
 */

export const pack = (place: GitPlace, tree: string, parents: string[], content: unknown): Promise<string> =>
  commitTree(place, tree, parents, `Shardyard parcel\n\n${JSON.stringify(content)}`);

/** Undefined for anything that is no parcel. */
export async function unpack(place: GitPlace, commit: string): Promise<unknown> {
  const [object] = await readObjects(place, [commit]);
  if (object?.type !== 'commit') return undefined;
  try {
    return JSON.parse(object.content.toString('utf8', object.content.lastIndexOf('\n\n')));
  } catch {
    return undefined;
  }
}
