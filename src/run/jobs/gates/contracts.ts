import { existsSync } from 'node:fs';
import path, { posix } from 'node:path';
import type { ContractsConfig } from '../../../base/config-sections/contracts';
import { scopeMatcher } from '../../../base/glob';
import type { BrokenImport } from '../../../gates/contracts/broken-imports';
import { checkContracts } from '../../../gates/contracts/contracts';
import { isSource } from '../../../gates/contracts/module';
import type { Change, GateProblem, GateResult } from '../../../gates/gate';
import { changedFiles } from '../../../git/objects';
import type { Job } from '../../../plan/manifest';
import { keepsPromise } from '../../../plan/promises';
import { grantedScope } from '../../model/job-state';
import { contractsOf, isDrop } from '../../model/spec';
import { jobState, type RunState } from '../../model/state';
import type { RunContext } from '../context';

const importsOnly = (rules: ContractsConfig): ContractsConfig => ({
  ...rules,
  interfaces: false,
  forbidden: [],
  traces: false,
});

export function checkJobContracts(context: RunContext, job: Job, change: Change): Promise<GateResult> {
  const { state, signal, git } = context;
  const isCovered = [...job.write_allowed, ...change.files.map((file) => file.path)].some(isSource);
  // Git's drop puts back old text, which the house rules are not for.
  const isByGit = isDrop(job) && jobState(state, job.id).attempts.length === 0;
  const terms = {
    rules: isByGit ? importsOnly(contractsOf(state.spec)) : contractsOf(state.spec),
    produces: isCovered ? job.produces : [],
    skeleton: job.skeleton,
    isPromised: (broken: BrokenImport) => isPromised(context, job, change, broken),
    mayBeFixed: (caller: string) =>
      jobsToCome(state, job).some((other) =>
        scopeMatcher(grantedScope(other, jobState(state, other.id)))(caller),
      ),
    start: state.base,
    tip: () => state.tip,
  };
  return git.checkContracts(change, terms, signal);
}

/** With every job in, no promise is left to excuse an import. */
export async function checkResultImports(
  context: RunContext,
  rules: ContractsConfig,
): Promise<GateProblem[]> {
  const { run, state, signal } = context;
  const { base, tip } = state;
  const change = { place: run.repo, base, tree: tip, files: await changedFiles(run.repo, base, tip) };
  const authors = (file: string) =>
    state.manifest.jobs.filter((job) => jobState(state, job.id).landed?.files.includes(file));
  const terms = {
    rules: importsOnly(rules),
    isPromised: (broken: BrokenImport) =>
      authors(broken.path).some((job) => isPromised(context, job, change, broken)),
    start: base,
    tip: () => tip,
  };
  return (await checkContracts(change, terms, signal)).problems;
}

/** An uncommitted skeleton is new to git, but its imports are not the job's doing. */
function isSkeletonsOwn({ skeleton, body = '' }: Job, { files }: Change, broken: BrokenImport): boolean {
  const isNew = files.some((it) => it.path === skeleton?.file && it.path === broken.path && !it.before);
  const statements = body.match(/\bfrom \S+ import (\([^()]*\)|.*)|\bimport\s[^'";]*['"].*|.*\brequire\(.*/g);
  const holds = (text: string) => text.includes(broken.specifier) && text.includes(broken.name ?? '');
  return isNew && !!statements?.some(holds);
}

function isPromised({ run, state }: RunContext, job: Job, change: Change, broken: BrokenImport): boolean {
  const { manifest, spec } = state;
  const ignored = jobState(state, job.id).attempts.flatMap((it) => it.result?.ignored ?? []);
  const isOwned = (file: string) =>
    manifest.jobs.some((it) => it.skeleton?.file === file) || change.files.some((it) => it.path === file);
  // What the job's own build made, and what the user has not committed, is in no tree.
  const isOutsideGit = (file: string) =>
    ignored.some((it) => file === it || file.startsWith(posix.join(it, '/'))) ||
    (!isOwned(file) && !isLanded(file) && existsSync(path.join(run.repo.workTree, file)));
  const isLanded = (file: string) => [...state.jobs.values()].some((it) => it.landed?.files.includes(file));
  if (broken.wanted.some(isOutsideGit) || isSkeletonsOwn(job, change, broken)) return true;
  const background = [manifest.context, ...spec.documents.map((it) => it.text)].join('\n');
  return jobsToCome(state, job).some((other) => keepsPromise(other, background, broken));
}

const jobsToCome = (state: RunState, job: Job) =>
  state.manifest.jobs.filter((other) => {
    const { status } = jobState(state, other.id);
    return other.id !== job.id && !other.done && status !== 'done' && status !== 'skipped';
  });
