import path from 'node:path';
import { renamesBetween } from '../../git/history';
import { stampOf } from '../../base/files';
import { currentBranch } from '../../git/checkout/checkout';
import { headCommit, type Repository } from '../../git/repository';
import { checkoutTree, mergeBase } from '../../git/checkout/working-change';
import { landings, type DispatchedState } from '../../run';

/* How the user's checkout stands to the commits that were reviewed. */

/** Differs after a commit, a merge or a change of branch, and costs no process. */
export const headStamp = ({ gitDir }: Repository): string =>
  ['HEAD', 'logs/HEAD', 'reftable/tables.list'].map((name) => stampOf(path.join(gitDir, name))).join();

/** The commits of a run whose work is in the checkout, by Apply, by the user's own merge, or from the start. */
export async function commitsInCheckout(repo: Repository, state: DispatchedState): Promise<Set<string>> {
  const { applied, spec, base, tip } = state;
  const chain = [base, ...landings(state).map((it) => it.commit)];
  const branch = await currentBranch(repo);
  // The branch's name still tells after an amend or a rebase, and for work that was never committed.
  const reached = [
    await mergeBase(repo, tip, 'HEAD'),
    applied?.into === branch ? applied.commit : undefined,
    spec.change?.name === branch ? base : undefined,
  ];
  return new Set(chain.slice(0, chain.findLastIndex((commit) => reached.includes(commit)) + 1));
}

/** Finds the present names of files that have left their place. It looks at the checkout once, when first asked. */
export function renameFinder(repo: Repository, recordFolder: string) {
  let tree: string | undefined;
  const byCommit = new Map<string, Map<string, string>>();
  return async (commit: string, file: string): Promise<string | undefined> => {
    tree ??= await checkoutTree(repo, await headCommit(repo), [recordFolder]);
    const renames = byCommit.get(commit) ?? (await renamesBetween(repo, commit, tree));
    byCommit.set(commit, renames);
    return renames.get(file);
  };
}
