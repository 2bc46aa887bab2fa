import { tmpdir } from 'node:os';
import {
  backendAsWritten,
  billingWarning,
  BUILT_IN_BACKENDS,
  findBackend,
  located,
  type Backend,
} from '../../agents/backends';
import { CHOOSE_COMMAND, choiceFile, chosenModels } from '../../agents/editor-models/choice';
import { makerOf } from '../../agents/editor-models/makers';
import { sandboxProblem } from '../../agents/sandbox';
import { CONFIG_FILE, defaultConfig, loadConfig, type ConfigFile } from '../../base/config';
import { messageOf } from '../../base/errors';
import { AGENT_NAMES, isUntestedAgent } from '../../base/known-agents';
import { describeExit, formatCommand, runProcess } from '../../base/process';
import { findProgram } from '../../base/programs';
import { clip, oneLine, tail } from '../../base/text';
import { resolveLinters } from '../../gates/linters';
import { WorktreePool } from '../../git/pool/pool';
import { headCommit, requireRecentGit, type Repository } from '../../git/repository';
import { setupOf, withSetup, workersOf } from '../proposal/settings';
import { RunBackends } from '../proposal/backends';
import { examineWorkers } from '../workers/checkups';
import { trackedFiles } from '../store/plan-files';

/** One thing that a run relies on. `absent` is for what is optional and not installed. */
export interface Checkup {
  group: 'repository' | 'agent' | 'linter' | 'setup' | 'workers';
  name: string;
  status: 'ok' | 'warning' | 'error' | 'absent';
  /** Where it was found. */
  path?: string;
  detail: string;
}

type Outcome = Omit<Checkup, 'group' | 'name'>;

export const EDITOR_MODELS = 'editor models';
const VERSION_TIMEOUT_MS = 20_000;

async function examine(
  group: Checkup['group'],
  name: string,
  look: () => Outcome | Promise<Outcome>,
): Promise<Checkup> {
  try {
    return { group, name, ...(await look()) };
  } catch (error) {
    return { group, name, status: 'error', detail: messageOf(error) };
  }
}

/** Looks for all that a run would use. With `startAgents`, each known agent is asked for its version, and each worker what it lacks. */
export async function diagnose(
  repo: Repository,
  { startAgents }: { startAgents: boolean },
): Promise<Checkup[]> {
  let loaded: ConfigFile | undefined;
  const basics = [
    await examine('repository', 'git', async () => {
      await requireRecentGit(repo);
      await headCommit(repo);
      return { status: 'ok', path: repo.workTree, detail: `worktrees go to ${WorktreePool.folderFor(repo)}` };
    }),
    await examine('repository', CONFIG_FILE, async () => {
      loaded = loadConfig(repo.workTree);
      const problem = loaded.config.sandbox && (await sandboxProblem());
      return problem
        ? { status: 'error', detail: problem }
        : { status: 'ok', detail: 'valid, or not needed' };
    }),
  ];
  const configFile = loaded ?? defaultConfig();
  const names = new Set([...Object.keys(configFile.config.backends), ...AGENT_NAMES]);
  const agents = [...names].map((name) =>
    examine('agent', name, () => {
      const written = configFile.config.workers && backendAsWritten(name, configFile);
      const backend = written
        ? located(written, repo.workTree)
        : findBackend(name, configFile, repo.workTree);
      return examineAgent(backend, startAgents);
    }),
  );
  const found = [
    ...basics,
    ...(await Promise.all(agents)).filter((it) => it.status !== 'absent' || !isUntestedAgent(it.name)),
    await examine('agent', EDITOR_MODELS, () => examineEditorModels(repo)),
  ];
  // The rest depends on the configuration, and would be judged by the defaults.
  if (!loaded) return found;
  return [
    ...found,
    await examineRoles(repo, configFile),
    ...(await examineTools(repo, configFile)),
    ...(startAgents ? await examineQueue(repo, configFile) : []),
  ];
}

async function examineAgent(backend: Backend | undefined, start: boolean): Promise<Outcome> {
  if (!backend) return { status: 'absent', detail: 'not found' };
  const warning = billingWarning(backend);
  const found = { status: warning ? 'warning' : 'ok', path: backend.command[0] } as const;
  const kind = backend.kind + (isUntestedAgent(backend.kind) ? ', untested' : '');
  // Nobody knows what another program would do with --version.
  if (!start || !BUILT_IN_BACKENDS.includes(backend.kind)) return { ...found, detail: warning ?? kind };
  const result = await runProcess([...backend.command, '--version'], {
    cwd: tmpdir(),
    timeoutMs: VERSION_TIMEOUT_MS,
    keep: 2000,
  });
  if (result.exitCode !== 0) {
    const detail = `It ${describeExit(result)} when asked for its version. ${tail(result.stderr, 300)}`;
    return { ...found, status: 'error', detail };
  }
  return { ...found, detail: [clip(oneLine(result.stdout), 80), warning].filter(Boolean).join('. ') };
}

function examineEditorModels({ commonDir }: Repository): Outcome {
  const models = chosenModels(commonDir).map(
    (it) =>
      `${it.name} (${makerOf(it)?.title ?? 'maker unknown, so no vote of its own'}, through ${it.provider})`,
  );
  if (models.length === 0)
    return {
      status: 'absent',
      detail: `none is a reviewer. To add one, such as Copilot's, run ${CHOOSE_COMMAND} in VS Code.`,
    };
  const detail = `${models.join(', ')}; asked only while this repository is open in VS Code`;
  return { status: 'ok', path: choiceFile(commonDir), detail };
}

function examineRoles(repo: Repository, configFile: ConfigFile): Promise<Checkup> {
  return examine('agent', 'roles', () => {
    const backends = new RunBackends(configFile, repo.workTree);
    const { workers } = configFile.config;
    const { name } = new RunBackends(configFile, repo.workTree, !!workers).implementer();
    const implementer = `${name} implements${workers ? ' on the workers' : ''}`;
    const reviewers = backends.allReviewers(repo.commonDir).map((it) => it.name);
    if (reviewers.length > 0)
      return { status: 'ok', detail: `${implementer}; reviewed by ${reviewers.join(', ')}` };
    return {
      status: 'warning',
      detail: `${implementer}, and nobody reviews. Name reviewers in ${CONFIG_FILE}.`,
    };
  });
}

async function examineQueue(repo: Repository, configFile: ConfigFile): Promise<Checkup[]> {
  const { workers } = configFile.config;
  if (!workers) return [];
  try {
    await workersOf(repo, configFile, 'HEAD');
    const backend = new RunBackends(configFile, repo.workTree, true).implementer();
    return (await examineWorkers(repo, workers, [backend])).map((it) => ({ group: 'workers', ...it }));
  } catch (error) {
    return [{ group: 'workers', name: 'workers', status: 'error', detail: messageOf(error) }];
  }
}

async function examineTools(repo: Repository, configFile: ConfigFile): Promise<Checkup[]> {
  const tracked = await trackedFiles(repo);
  const { steps, warnings } = await setupOf(repo, tracked, configFile);
  const tools: Checkup[] = [];
  try {
    for (const { name, programs, command } of await resolveLinters(
      repo,
      tracked,
      withSetup(configFile, steps),
    )) {
      const path = programs.map((it) => findProgram(it, repo.workTree)).find(Boolean);
      const detail = formatCommand(command) + (path ? '' : ', once set-up has installed it');
      tools.push({ group: 'linter', name, status: 'ok', path, detail });
    }
  } catch (error) {
    tools.push({ group: 'linter', name: 'linters', status: 'error', detail: messageOf(error) });
  }
  if (tools.length === 0)
    tools.push({ group: 'linter', name: 'linters', status: 'absent', detail: 'none is configured' });
  const setup = { group: 'setup', name: 'set-up' } as const;
  for (const { command, cwd } of steps)
    tools.push({ ...setup, status: 'ok', path: cwd, detail: formatCommand(command) });
  return [...tools, ...warnings.map((detail): Checkup => ({ ...setup, status: 'warning', detail }))];
}
