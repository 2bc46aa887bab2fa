import { loadConfig } from '../../base/config';
import { SetupError } from '../../base/errors';
import { escapeGlob } from '../../base/glob';
import { currentBranch } from '../../git/checkout';
import { changedFiles, commitTree, listFiles } from '../../git/objects';
import { gitLine } from '../../git/plumbing';
import { headCommit, resolveCommit, type Repository } from '../../git/repository';
import { checkoutTree, defaultBase, mergeBase, treeOf } from '../../git/working-change';
import type { Manifest } from '../../plan/manifest';
import { buildPackets } from '../../review/packets';
import { listRuns } from '../catalog';
import { JOURNAL_VERSION } from '../journal/events';
import { readState } from '../journal/journal';
import type { ReviewedChange } from '../journal/spec';
import { fold, initialState, isDispatched, panelsOf } from '../journal/state';
import { requireState } from '../requests';
import type { Run } from '../run';
import { ciOn } from '../runner/ci-waiting';
import { dismissalsOf, subjectOf } from '../runner/review-subject';
import { propose } from './dispatch';
import { proposeFor, type DispatchRequest, type Proposal } from './proposal';
import { freeRun, ofRun, takenNames, type Target } from './target';

/* A review with no plan is a run whose one job has landed already, so it has the same journal, budget and fixes. */

export interface ReviewRequest extends DispatchRequest {
  /** A run, or any revision. The checkout unless given. */
  name?: string;
  base?: string;
}

const JOB = 'change';
const REVIEW_RUN = /^[\d-]{11}review(-|$)/;
const MAX_MESSAGES = 30;

/** Gives the reason instead, when there is nothing to review. */
export async function proposeReview(repo: Repository, request: ReviewRequest): Promise<Proposal | string> {
  const configFile = loadConfig(repo.workTree);
  const { recordFolder, stance } = configFile.config;
  const runs = listRuns(repo, recordFolder);
  const named = runs.find((run) => [run.id, run.branch].includes(request.name ?? ''));
  if (named && request.base === undefined) {
    if (panelsOf(requireState(named)).length === 0)
      return `No job of run ${named.id} has landed, so there is nothing to review.`;
    return propose(repo, repo.workTree, named.id, { ...request, review: true, reviewOnly: true });
  }

  const { change, since } = await findChange(
    repo,
    { ...request, name: named?.branch ?? request.name },
    recordFolder,
  );
  if (change.files.length === 0)
    return `${change.name} does not differ from ${since}, so there is nothing to review. --base names another base.`;
  const tracked = await listFiles(repo, change.commit);
  const around = { repo, tracked, recordFolder, stance };
  const earlier = reviewsOf(runs, change.name);
  const same =
    !request.fresh &&
    earlier.find(
      ({ state: { spec } }) => spec.change?.tree === change.tree && spec.change.parent === change.parent,
    );
  const fresh = async (): Promise<Target> => {
    const manifest = await manifestFor(repo, change, since);
    const run = freeRun(repo, manifest, '', await takenNames(around));
    const dismissed = earlier[0] && dismissalsOf(earlier[0].state);
    return {
      run,
      manifest,
      change,
      dismissed,
      problems: [],
      file: change.name,
      recordFolder,
      record: 'current',
    };
  };
  const target = same ? ofRun(around, same.run) : await fresh();
  return proposeFor({ configFile, head: change.commit, tracked, target }, { ...request, review: true });
}

function reviewsOf(runs: Run[], name: string) {
  return runs
    .filter((run) => REVIEW_RUN.test(run.id))
    .flatMap((run) => {
      const state = readState(run);
      return state?.spec.change?.name === name ? { run, state } : [];
    });
}

async function findChange(repo: Repository, { name, base }: ReviewRequest, recordFolder: string) {
  const head = name === undefined ? await headCommit(repo) : await resolveCommit(repo, name);
  if (!head) throw new SetupError(`There is no run, branch or commit "${name ?? ''}" in this repository.`);
  const since = base ?? (await defaultBase(repo)) ?? 'HEAD';
  const baseCommit = await resolveCommit(repo, since);
  if (!baseCommit)
    throw new SetupError(
      `The base "${since}" is no branch or commit of this repository. It may need fetching.`,
    );
  const parent = await mergeBase(repo, baseCommit, head);
  if (!parent)
    throw new SetupError(
      `The change has no history in common with ${since}. If this clone is shallow, fetch more of it.`,
    );

  const committed = await treeOf(repo, head);
  const tree = name === undefined ? await checkoutTree(repo, head, recordFolder) : committed;
  const uncommitted = tree !== committed;
  const commit = uncommitted ? await commitTree(repo, tree, [head], 'Uncommitted changes') : head;
  const files = (await changedFiles(repo, parent, commit)).map((file) => file.path);
  const change: ReviewedChange = {
    name: name ?? (await currentBranch(repo)),
    parent,
    commit,
    tree,
    files,
    uncommitted,
  };
  return { change, since };
}

/** Its commit messages are all that says what the change is for. */
async function manifestFor(repo: Repository, change: ReviewedChange, since: string): Promise<Manifest> {
  const range = `${change.parent}..${change.commit}${change.uncommitted ? '^' : ''}`;
  const messages = await gitLine(repo, [
    'rev-list',
    '--no-commit-header',
    '--no-merges',
    '--reverse',
    `--max-count=${MAX_MESSAGES}`,
    '--format=- %B',
    range,
  ]);
  const job = {
    id: JOB,
    title: `Changes of ${change.name} since ${since}`,
    body: messages ? `Its commit messages:\n\n${messages}` : 'It has no commit yet.',
    done: true,
    depends_on: [],
    reasons: {},
    write_allowed: change.files.map(escapeGlob),
    deny: [],
    read_allowed: [],
    acceptance: [],
  };
  return {
    version: 1,
    feature: `Review ${change.name}`,
    audits: {},
    global_constraints: [],
    acceptance_criteria: [],
    jobs: [job],
  };
}

/** The packets that the reviewers would get, if the proposal were accepted. */
export async function previewReview({ target, spec }: Proposal) {
  const { run } = target;
  const state = readState(run) ?? initialState(run.id, spec.manifest);
  const at = new Date().toISOString();
  fold(
    state,
    isDispatched(state)
      ? { at, type: 'resumed', spec }
      : { at, type: 'dispatched', version: JOURNAL_VERSION, base: spec.change?.commit ?? '', spec },
  );
  const previews = [];
  for (const [job, { ci, landed }] of panelsOf(state)) {
    if (!isDispatched(state) || !landed) continue;
    const subject = subjectOf(run.repo, state, job, ci ?? (await ciOn(state, landed.commit)));
    previews.push({ job, ...(await buildPackets(subject)) });
  }
  return previews;
}
