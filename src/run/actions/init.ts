import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { BUILT_IN_BACKENDS, findBackend } from '../../agents/backends';
import { CONFIG_FILE, defaultConfig } from '../../base/config';
import { hasCode, Refusal } from '../../base/errors';
import { formatCommand } from '../../base/process';
import { oneLine } from '../../base/text';
import type { Repository } from '../../git/repository';
import { detectSetup } from '../attempt/detect/setup';
import { detectTests } from '../attempt/detect/tests';
import { diagnose } from './doctor';
import { trackedFiles } from '../store/plan-files';

async function starterText(repo: Repository): Promise<string> {
  const tracked = await trackedFiles(repo);
  const agents = BUILT_IN_BACKENDS.filter((name) => findBackend(name, defaultConfig(), repo.workTree));
  const { steps } = await detectSetup(repo, tracked);
  const linters = (await diagnose(repo, { startAgents: false })).filter(
    (it) => it.group === 'linter' && it.status === 'ok',
  );
  const tests = await detectTests(repo, 'HEAD', tracked, steps);
  const found = (items: string[]) => oneLine(items.join('; ')) || 'none';
  const active = agents.length > 0 ? '' : '# ';
  return `# Shardyard's settings for this repository. Every key is optional; those commented out show an example.

# Agents found: ${found(agents)}.
${active}backend: ${agents[0] ?? 'claude'}
# Two vendors must agree for a finding to be confirmed.
${active}reviewers: [${agents.length > 0 ? agents.slice(0, 3).join(', ') : 'claude, codex'}]

# backends:
#   mine: { kind: command, command: [./my-agent], fallback: ${agents[0] ?? 'claude'} }

# Jobs at a time, and fix rounds for a job that fails a gate.
maxParallel: 4
retries: 2

# The most that a run, and one job, may spend: dollars, or such as "2m tokens".
# budget: { run: 20, job: 5 }

# Installs found from lockfiles: ${found(steps.map(({ command, cwd }) => formatCommand(command) + (cwd ? ` in ${cwd}` : '')))}.
# A command here takes their place.
# setup: ./scripts/bootstrap

# Linters found: ${found(linters.map((it) => it.name))}. The tests run on the merged result.
# gates:
#   test: ${tests.map(formatCommand).join(' && ') || 'make test'}

# On Linux, lets agents write only to their worktree and their own state.
# sandbox: true
`;
}

/** Writes a commented configuration for this repository, and gives its path. Never overwrites one. */
export async function writeStarterConfig(repo: Repository): Promise<string> {
  const file = path.join(repo.workTree, CONFIG_FILE);
  const text = await starterText(repo);
  try {
    writeFileSync(file, text, { flag: 'wx' });
  } catch (error) {
    throw hasCode(error, 'EEXIST')
      ? new Refusal(`${file} exists, and was left as it is. Edit it, or delete it first.`)
      : error;
  }
  return file;
}
