import { loadConfig } from '../../src/base/config';
import { formatGateProblem } from '../../src/gates/gate';
import { checkLint } from '../../src/gates/lint';
import { resolveLinters } from '../../src/gates/linters';
import { requireLinter } from '../../src/gates/readiness';
import { changedFiles, listFiles } from '../../src/git/objects';
import { WorktreePool } from '../../src/git/pool/pool';
import { openRepository } from '../../src/git/repository';
import { writeFiles } from '../support/scratch';

/** The change from the commit before a scratch repository's last one. */
export async function lastChange(scratch) {
  const place = await openRepository(scratch.dir);
  const [base, tree] = scratch.git('rev-parse', 'HEAD~', 'HEAD^{tree}').split('\n');
  return { place, base, tree, files: await changedFiles(place, base, tree) };
}

export async function lintersOf(scratch) {
  const repo = await openRepository(scratch.dir);
  return resolveLinters(repo, await listFiles(repo, 'HEAD'), loadConfig(scratch.dir));
}

/** Calls `use` with a pooled worktree in which a job has written these files, and with its change. */
export async function afterJob(scratch, files, use) {
  const base = scratch.git('rev-parse', 'HEAD');
  const lease = await new WorktreePool(await openRepository(scratch.dir)).lease(base);
  try {
    writeFiles(lease.worktree.workTree, files);
    const snapshot = await lease.worktree.snapshot(base, [], 'refs/shardyard/test/1');
    return await use(lease.worktree, { place: lease.worktree, base, ...snapshot });
  } finally {
    lease.release();
  }
}

export const asText = ({ problems, unchecked }) => ({ problems: problems.map(formatGateProblem), unchecked });

export async function lintJob(scratch, files) {
  const frozen = JSON.parse(JSON.stringify(await lintersOf(scratch)));
  return asText(await afterJob(scratch, files, (worktree, change) => checkLint(change, worktree, frozen)));
}

/** Each problem as "path:line (rule)". */
export const briefly = ({ problems }) => problems.map((problem) => problem.replace(/:\d+: .* \(/, ' ('));

/** What a run does with its linters before any agent starts. */
export async function tryLinters(scratch) {
  const linters = await lintersOf(scratch);
  await afterJob(scratch, {}, async (worktree) => {
    for (const linter of linters) await requireLinter(linter, worktree, new AbortController().signal);
  });
}

export async function withPath(folders, run) {
  const before = process.env.PATH;
  process.env.PATH = folders;
  try {
    return await run();
  } finally {
    process.env.PATH = before;
  }
}
