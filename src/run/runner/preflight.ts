import path from 'node:path';
import { scopeMatcher } from '../../base/glob';
import { requirePython } from '../../gates/parsers/python';
import { programOf, requireLinter, requireProgram } from '../../gates/readiness';
import { requireFilters } from '../../git/worktree/filters';
import type { Worktree } from '../../git/worktree/worktree';
import type { Job } from '../../plan/manifest';
import { commandsFor } from '../../plan/verification';
import { setupFor } from '../model/own-scripts';
import { scopeOf } from '../model/spec';
import { openJobs } from '../model/state';
import { holdsJobs } from '../schedule/readiness';
import { schedule } from '../schedule/scheduler';
import type { RunContext } from '../jobs/context';
import { leasePrepared } from '../attempt/setup';

const BASH_ONLY = ['source', 'pushd', 'shopt', 'declare', 'time'];
const NAMES_PYTHON = /(\.|\.\{([^}]*,)?)py[iw]?([,}]|$)/i;

const startsNothing = ({ state }: RunContext) => openJobs(state).length === 0 || holdsJobs(state);

/** Begins a checkout for each job that starts at once, so that they wait for no other preparation. */
export async function startCheckouts(context: RunContext): Promise<void> {
  const { run, state, pool } = context;
  if (startsNothing(context) || state.spec.workers) return;
  await requireFilters(run.repo, state.tip);
  pool.prepare(state.tip, schedule(state, Date.now()).steps.filter((step) => step.kind === 'job').length);
}

/** Throws a SetupError for what would stop the jobs after their agents were paid. One of the jobs gets this worktree. */
export async function preflight(context: RunContext): Promise<void> {
  const { state, signal } = context;
  if (startsNothing(context)) return;
  const jobs = openJobs(state);
  await requireFilters(context.run.repo, state.tip);
  if (state.spec.workers) return preflightAtHome(context, jobs);
  const lease = await leasePrepared({ ...context, ...setupFor(state) }, state.tip);
  const { worktree } = lease;
  const checks = await Promise.allSettled([
    ...state.spec.linters.map((linter) => requireLinter(linter, worktree, signal)),
    requireTests(context, jobs, worktree),
    ...ownPrograms(context, jobs).map((program) =>
      requireProgram(program, 'A command of the plan', worktree),
    ),
    needsPython(jobs) && requirePython(signal),
  ]);
  // A linter may have left files there, which only a reset removes.
  if (state.spec.linters.length > 0) lease.release();
  else context.pool.keepAsSpare(lease);
  for (const check of checks) if (check.status === 'rejected') throw check.reason;
}

const needsPython = (jobs: Job[]) =>
  jobs.some((job) => job.write_allowed.some((glob) => NAMES_PYTHON.test(glob)));

/** With workers, this machine only checks syntax and runs the tests of the result. */
async function preflightAtHome(context: RunContext, jobs: Job[]): Promise<void> {
  const { state, signal } = context;
  if (needsPython(jobs)) await requirePython(signal);
  if (!state.spec.test) return;
  const lease = await leasePrepared({ ...context, ...setupFor(state) }, state.tip);
  await requireTests(context, jobs, lease.worktree).finally(() => lease.release());
}

async function requireTests({ state }: RunContext, jobs: Job[], worktree: Worktree): Promise<void> {
  const program = state.spec.test && programOf(state.spec.test);
  if (!program) return;
  const file = path.posix.normalize(program);
  // A job may yet write the script, or add the package that brings the program.
  const mayAppear =
    program.includes('/') &&
    (/(^|\/)(node_modules|\.?venv)\//.test(file) || jobs.some((job) => scopeMatcher(scopeOf(job))(file)));
  if (!mayAppear) await requireProgram(program, '`gates.test`', worktree);
}

/** Those on PATH, since a job may write any other. A check calls no agent first, so its own can wait. */
function ownPrograms({ state }: RunContext, jobs: Job[]): string[] {
  const commands = jobs.filter((job) => !job.check).flatMap((job) => commandsFor(state.manifest, job, []));
  const programs = commands.flatMap(({ command, env }) => (env?.PATH ? [] : (programOf(command) ?? [])));
  return [...new Set(programs)].filter((program) => !program.includes('/') && !BASH_ONLY.includes(program));
}
