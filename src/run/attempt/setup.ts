import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { CONFIG_FILE } from '../../base/config';
import { SetupError } from '../../base/errors';
import { stampOf } from '../../base/files';
import { escapeGlob, scopeMatcher, type Scope } from '../../base/glob';
import { describeExit, formatCommand, runProcess } from '../../base/process';
import type { Protection } from '../../base/read-only';
import { tail } from '../../base/text';
import { folderIn, ranToEnd } from '../../gates/command';
import { globBelow, upFrom } from '../../gates/folders';
import { outsideCauses } from '../../gates/outside-causes';
import { forgetInstalls, isolate } from '../../git/isolation/environment';
import { protectionFor } from '../../git/isolation/protection';
import { activeEnvironment } from '../../git/isolation/python-layers';
import type { Lease, SetupRecord } from '../../git/pool/lease';
import type { WorktreePool } from '../../git/pool/pool';
import type { Worktree } from '../../git/worktree/worktree';
import type { SetupStep } from '../model/spec';
import { setupAt, type Setup } from './detect/added';

const LOCKFILES = ['*.lock', '*.lockb', '*-lock.*', 'npm-shrinkwrap.json', 'go.sum', 'requirements*.txt'];
const TIMEOUT_SEC = 30 * 60;

export interface SetupContext extends Setup {
  pool: WorktreePool;
  signal: AbortSignal;
}

interface PlannedStep extends SetupStep, Pick<SetupRecord, 'fingerprint' | 'watches' | 'forOneJob'> {
  cwd: string;
}

/** A worktree at `commit`, prepared by the set-up steps, with what they made as they left it. */
export async function leasePrepared(context: SetupContext, commit: string, prefer?: string): Promise<Lease> {
  const lease = await context.pool.lease(commit, prefer);
  try {
    const { worktree } = lease;
    const untracked = lease.steps.length > 0 ? await worktree.untracked() : [];
    // What a step made may since have been deleted, or committed.
    const isIntact = (step: SetupRecord) =>
      !step.forOneJob && step.made.every((made) => untracked.includes(made));
    const failure = await prepare(context, lease, commit, isIntact);
    if (failure) throw new SetupError(failure);
    return lease;
  } catch (error) {
    lease.release();
    throw error;
  }
}

/**
 * Gives the worktree, which shows a job's `content`, that job's own dependencies, free of its agent's edits.
 * A failure is then the job's.
 */
export async function prepareForJob(context: SetupContext, lease: Lease, content: string): Promise<void> {
  const { worktree } = lease;
  const isIntact = (step: SetupRecord) =>
    step.made.every((it) => existsSync(path.join(worktree.workTree, it)));
  worktree.setupFailure = await prepare(context, lease, content, isIntact, "with this job's changes");
}

/** Runs the steps that are due, and says why one failed. */
async function prepare(
  context: SetupContext,
  lease: Lease,
  revision: string,
  isIntact: (step: SetupRecord) => boolean,
  circumstance?: string,
): Promise<string | undefined> {
  const { worktree } = lease;
  const { signal } = context;
  const setup = await setupAt(worktree.origin.repo, context, revision);
  const current: SetupRecord[] = [];
  const due: PlannedStep[] = [];
  for (const step of await planSteps(setup, worktree)) {
    const record = lease.steps.find((it) => it.fingerprint === step.fingerprint);
    // The user's steps in one folder build on each other.
    const follows = !step.lockfile && due.some((earlier) => earlier.cwd === step.cwd);
    if (record && !follows && isIntact(record) && (await lease.inventory.restore(record.made)))
      current.push(record);
    else due.push({ ...step, forOneJob: !!record && circumstance !== undefined });
  }
  if (due.length > 0 || current.length < lease.steps.length) {
    lease.remember({ steps: current });
    await worktree.removeLitter(lease.kept, { ignored: true });
  }

  // A job keeps what its agent installed, unless set-up has to run again.
  const startsOver = due.length > 0 || circumstance === undefined;
  if (startsOver && current.length === 0) forgetInstalls(worktree);
  if (due.length > 0) await isolate(worktree, 'setup');

  let failure: string | undefined;
  const done: SetupRecord[] = [];
  for (const step of due) {
    await lease.include();
    failure = await runSetupStep(
      step,
      {
        workTree: worktree.workTree,
        env: worktree.admitProgram(),
        protection: protectionFor(worktree),
        signal,
      },
      circumstance,
    );
    lease.exclude();
    // What set-up changed in tracked files is not the job's doing.
    await worktree.show(revision);
    if (failure) {
      await worktree.removeLitter(lease.kept, { ignored: true });
      break;
    }
    const { kept } = lease;
    const made = (await worktree.untracked()).filter((it) => !kept.includes(it));
    const skipped = (await worktree.itemize(made)).map((it): [string, string] => [it, '']);
    done.push({
      fingerprint: step.fingerprint,
      watches: step.watches,
      forOneJob: step.forOneJob,
      made,
      skipped,
    });
    // A step may write into what those before it made.
    await lease.inventory.take([...kept, ...made]);
    lease.remember({ steps: [...current, ...done].map((record) => restamped(record, worktree)) });
  }
  await lease.include();
  if (startsOver) await isolate(worktree, 'job');
  return failure;
}

const restamped = (record: SetupRecord, { workTree }: Worktree): SetupRecord => ({
  ...record,
  skipped: record.skipped.map(([file]) => [file, stampOf(path.join(workTree, file))]),
});

async function planSteps(steps: readonly SetupStep[], worktree: Worktree): Promise<PlannedStep[]> {
  if (steps.length === 0) return [];
  const lockfiles = await worktree.tracked([
    ...LOCKFILES.map((name) => `:(glob)**/${name}`),
    ...steps.flatMap(({ lockfile }) => (lockfile ? `:(literal)${lockfile}` : [])),
  ]);
  const within = (scope: Scope) => {
    const covers = scopeMatcher(scope);
    return lockfiles.filter((it) => covers(it.path));
  };
  const folderOf = ({ cwd = '.' }: SetupStep) =>
    path.posix.join(cwd.replaceAll('\\', '/'), '.').replace(/\/$/, '');

  // What a step installs goes into a layer on this environment.
  const python = [activeEnvironment()].filter(Boolean);

  return steps.flatMap((step, position) => {
    const cwd = folderOf(step);
    const deeper = steps
      .map(folderOf)
      .filter((it) => it !== cwd && `${it}/`.startsWith(cwd === '.' ? '' : `${cwd}/`));
    const deny = deeper.map((it) => globBelow(it, '**'));
    const below = LOCKFILES.map((name) => globBelow(cwd, `**/${name}`));
    let allow = step.lockfile ? [escapeGlob(step.lockfile)] : below;
    if (within({ allow, deny }).length === 0) {
      // A job has removed the lockfile that this step was detected from.
      if (step.lockfile) return [];
      const above = path.posix.isAbsolute(cwd) ? [] : upFrom(cwd);
      allow = [...below, ...above.flatMap((it) => LOCKFILES.map((name) => globBelow(it, name)))];
    }
    const inputs = JSON.stringify([position, step.command, cwd, within({ allow, deny }), ...python]);
    // A frozen install fails when package.json and its lockfile disagree. The job that caused that should hear of it.
    const manifests =
      step.lockfile && !/(uv\.lock|\.toml)$/.test(step.lockfile) ? [globBelow(cwd, '**/package.json')] : [];
    const watches = { allow: [...allow, ...manifests], deny };
    return { ...step, cwd, watches, fingerprint: createHash('sha256').update(inputs).digest('hex') };
  });
}

/** Runs one step, and says why it failed. Throws a SetupError when the files cannot be the cause. */
export async function runSetupStep(
  step: SetupStep,
  place: { workTree: string; env: NodeJS.ProcessEnv; protection?: Protection; signal?: AbortSignal },
  circumstance?: string,
): Promise<string | undefined> {
  const { cwd: folder = '.' } = step;
  const { env, protection, signal } = place;
  const name = `The setup command (${formatCommand(step.command)}${folder === '.' ? '' : `, in ${folder}`})`;
  const origin = step.lockfile
    ? ` It was chosen for ${step.lockfile}; \`setup\` in ${CONFIG_FILE} replaces it.`
    : '';
  const advice = `Fix it and dispatch again.${origin}`;
  const cwd = folderIn(place, folder);
  if (!cwd) return `${name} has no such folder to run in ${circumstance ?? 'among the committed files'}.`;
  const result = await runProcess(step.command, {
    cwd,
    // Hooks would only slow the agent's own commits, which never land.
    env: { ...env, HUSKY: '0' },
    protection,
    signal,
    timeoutMs: (step.timeout_sec ?? TIMEOUT_SEC) * 1000,
    keep: 100_000,
  }).catch((error: unknown) => {
    throw error instanceof SetupError ? new SetupError(`${name} failed. ${error.message} ${advice}`) : error;
  });
  signal?.throwIfAborted();
  if (result.exitCode === 0 && !result.timedOut) return undefined;
  const ending = `${name} ${describeExit(result)}`;
  const output = tail(result.stdout + result.stderr);
  const isOutside = outsideCauses(output).some(({ kind }) => kind === 'machine' || kind === 'service');
  if (circumstance && ranToEnd(result) && !isOutside) return `${ending} ${circumstance}.\n${output}`;
  throw new SetupError(`${ending}. ${advice}\n${output}`);
}
