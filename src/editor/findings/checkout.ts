import path from 'node:path';
import { renamesBetween } from '../../git/history';
import { stampOf } from '../../base/files';
import { currentBranch } from '../../git/checkout/checkout';
import { headCommit, type Repository } from '../../git/repository';
import { checkoutTree, mergeBase } from '../../git/checkout/working-change';
import {
  branchHistory,
  firstBase,
  fixedFindings,
  jobState,
  readTakenFixes,
  takenFixesFile,
  type DispatchedState,
  type Run,
  takenJobs,
} from '../../run';

/* How the user's checkout stands to the commits that were reviewed. */

/** Differs after a commit, a merge or a change of branch, and costs no process. */
export const headStamp = ({ gitDir }: Repository): string =>
  ['HEAD', 'logs/HEAD', 'reftable/tables.list'].map((name) => stampOf(path.join(gitDir, name))).join();

/** Differs after a fix was taken, or a file was saved that a taken one may be in. It costs no process. */
export function takenStamp(run: Run, state: DispatchedState): string {
  const list = stampOf(takenFixesFile(run));
  if (list === 'missing') return list;
  const files = new Set(fixedFindings(state).flatMap((it) => jobState(state, it.fix).landed?.files ?? []));
  return [list, ...[...files].map((it) => stampOf(path.join(run.repo.workTree, it)))].join();
}

/** The commits of a run whose work is in the checkout: by Apply, the user's own merge, a taken fix, or from the start. */
export async function commitsInCheckout(run: Run, state: DispatchedState): Promise<Set<string>> {
  const { repo } = run;
  const { applied, spec, tip } = state;
  const base = firstBase(state) ?? state.base;
  const chain = [base, ...branchHistory(state).map((it) => it.commit)];
  const branch = await currentBranch(repo);
  // The branch's name still tells after an amend or a rebase, and for work that was never committed.
  const reached = [
    await mergeBase(repo, tip, 'HEAD'),
    applied?.into === branch ? applied.commit : undefined,
    spec.change?.name === branch ? base : undefined,
  ];
  const commits = new Set(chain.slice(0, chain.findLastIndex((commit) => reached.includes(commit)) + 1));
  const commitsOf = (jobs: string[]) => jobs.flatMap((job) => jobState(state, job).landed?.commit ?? []);
  // An uncommitted fix can be undone before the journal hears of it, so the files decide.
  if (spec.change?.uncommitted) for (const it of commitsOf(readTakenFixes(run).flat())) commits.delete(it);
  return new Set([...commits, ...commitsOf(await takenJobs(run, state))]);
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
