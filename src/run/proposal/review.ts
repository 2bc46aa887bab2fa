import { loadConfig } from '../../base/config';
import { SetupError } from '../../base/errors';
import { escapeGlob } from '../../base/glob';
import { maskedText } from '../../gates/content/secrets';
import { currentBranch } from '../../git/checkout/checkout';
import { changedFiles, commitTree, listFiles } from '../../git/objects';
import { gitLine } from '../../git/plumbing';
import { headCommit, isAncestor, resolveCommit, type Repository } from '../../git/repository';
import { treeOf } from '../../git/trees';
import { checkoutTree, defaultBase, mergeBase } from '../../git/checkout/working-change';
import type { Manifest } from '../../plan/manifest';
import { buildPackets } from '../../review/packets/packets';
import { RULES_FILE } from '../../review/packets/rules';
import { listRuns } from '../store/catalog';
import { findRun, runsMatching } from '../store/find-run';
import { JOURNAL_VERSION } from '../model/events';
import { waitingBatches } from '../model/batches';
import { batch, integration, opensFinalReview } from '../model/stages/reviews';
import { fold } from '../model/fold';
import { readState, stateIfSound } from '../store/reader';
import { blankJob, type ReviewedChange } from '../model/spec';
import { initialState, isDispatched, panelsOf } from '../model/state';
import { requireState } from '../store/requests';
import type { Run } from '../store/run';
import { ciOn } from '../stages/ci';
import { dismissalsOf } from '../stages/review/earlier-rounds';
import { subjectOf } from '../stages/review/subject';
import { ownSecrets, withoutSecrets } from '../jobs/secrecy';
import { propose } from './dispatch';
import { freeRun, takenNames } from './naming';
import { loadRules, proposeFor, type DispatchRequest, type Proposal } from './proposal';
import { ofRun, type Target } from './target';

/* A review with no plan is a run whose one job has landed already, so it has the same journal, budget and fixes. */

export interface ReviewRequest extends DispatchRequest {
  /** A run, or any revision. The checkout unless given. */
  name?: string;
  base?: string;
  /** Paths of the repository that are no part of an uncommitted change, such as this review's reports. */
  leaveOut?: string[];
}

const JOB = 'change';
const REVIEW_RUN = /^[\d-]{11}review(-|$)/;
const NO_BASE = 'There is no default branch to compare with.';
const MAX_MESSAGES = 30;

/** Gives the reason instead, when there is nothing to review. */
export async function proposeReview(repo: Repository, request: ReviewRequest): Promise<Proposal | string> {
  const configFile = loadConfig(repo.workTree);
  const { recordFolder, stance } = configFile.config;
  const runs = listRuns(repo, recordFolder);
  const named = request.name === undefined ? undefined : await runToReview(repo, request.name);
  if (named && request.base === undefined) {
    if (panelsOf(requireState(named)).length === 0)
      return `No job of run ${named.id} has landed, so there is nothing to review.`;
    return propose(repo, repo.workTree, named.id, { ...request, review: true, reviewOnly: true });
  }

  const { change, since, hasBase } = await findChange(
    repo,
    { ...request, name: named?.branch ?? request.name },
    recordFolder,
  );
  if (change.files.length === 0 && !hasBase)
    throw new SetupError(`${NO_BASE} Name one with --base; in a shallow clone, fetch it first.`);
  if (change.files.length === 0)
    return `${change.name} does not differ from ${since}, so there is nothing to review. --base names another base.`;
  const tracked = await listFiles(repo, change.commit);
  const around = { repo, tracked, recordFolder, stance };
  const earlier = await reviewsOf(runs, change);
  const rules = JSON.stringify(loadRules(repo));
  const same =
    !request.fresh &&
    earlier.find(
      ({ state: { spec } }) =>
        spec.change?.tree === change.tree &&
        spec.change.parent === change.parent &&
        JSON.stringify(spec.review?.rules) === rules,
    );
  const fresh = async (): Promise<Target> => {
    const manifest = await manifestFor(repo, change, since);
    const run = freeRun(repo, manifest, '', await takenNames(repo, recordFolder));
    const dismissed = earlier[0] && dismissalsOf(earlier[0].state);
    const file = change.name;
    return { run, manifest, change, dismissed, problems: [], file, recordFolder, record: 'current' };
  };
  const target = same ? ofRun(around, same.run) : await fresh();
  const problems = [
    !hasBase && `${NO_BASE} Only uncommitted changes are reviewed.`,
    change.files.includes(RULES_FILE) && `The change edits ${RULES_FILE}, which says what is reviewed.`,
  ].flatMap((message) => (message ? { severity: 'warning' as const, message } : []));
  return proposeFor(
    { configFile, head: change.commit, tracked, target: { ...target, problems } },
    { ...request, review: true },
  );
}

/** A branch or commit of that name comes before a run whose id only contains it. */
async function runToReview(repo: Repository, name: string): Promise<Run | undefined> {
  const [run] = runsMatching(repo, name);
  const isRun = run && ([run.id, run.branch].includes(name) || !(await resolveCommit(repo, name)));
  return isRun ? findRun(repo, name) : undefined;
}

/** Newest first. Every detached checkout is named HEAD, so there the history must tell. */
async function reviewsOf(runs: Run[], { name, commit }: ReviewedChange) {
  const found = [];
  for (const run of runs.filter(({ id }) => REVIEW_RUN.test(id))) {
    const state = stateIfSound(run);
    const earlier = state?.spec.change;
    if (!state || earlier?.name !== name) continue;
    const head = earlier.uncommitted ? `${earlier.commit}^` : earlier.commit;
    if (name !== 'HEAD' || (await isAncestor(run.repo, head, commit))) found.push({ run, state });
  }
  return found;
}

async function findChange(
  repo: Repository,
  { name, base, leaveOut = [] }: ReviewRequest,
  recordFolder: string,
) {
  const head = name === undefined ? await headCommit(repo) : await resolveCommit(repo, name);
  if (!head)
    throw new SetupError(
      `There is no run, branch or commit "${name ?? ''}" in this repository. Check the name, or fetch it.`,
    );
  const known = base ?? (await defaultBase(repo));
  const since = known ?? 'HEAD';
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
  const tree = name === undefined ? await checkoutTree(repo, head, [recordFolder, ...leaveOut]) : committed;
  const uncommitted = tree !== committed;
  const commit = uncommitted ? await commitTree(repo, tree, [head], 'Uncommitted changes') : head;
  const files = (await changedFiles(repo, parent, commit)).map((file) => file.path);
  name ??= await currentBranch(repo);
  const change: ReviewedChange = { name, parent, commit, tree, files, uncommitted };
  return { change, since, hasBase: known !== undefined };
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
  const purpose = await maskedText(messages, await ownSecrets(repo, change.parent));
  const job = {
    ...blankJob(),
    id: JOB,
    title:
      change.name === since ? `Uncommitted changes on ${since}` : `Changes of ${change.name} since ${since}`,
    body: purpose ? `Its commit messages:\n\n${purpose}` : 'It has no commit yet.',
    done: true,
    write_allowed: change.files.map(escapeGlob),
    deny: [],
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
  while (isDispatched(state) && waitingBatches(state).length > 0)
    fold(state, { at, ...(opensFinalReview(state) ? integration : batch).start(state, undefined) });
  const previews = [];
  for (const [job, { ci, landed }] of panelsOf(state)) {
    if (!isDispatched(state) || !landed) continue;
    const subject = subjectOf(run.repo, state, job, ci ?? (await ciOn(state, landed.commit)));
    previews.push({ job, ...(await buildPackets(await withoutSecrets(run.repo, state, subject))) });
  }
  return previews;
}
