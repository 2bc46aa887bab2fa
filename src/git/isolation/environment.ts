import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { pathWithin, unlessMissing } from '../../base/files';
import type { Repository } from '../repository';
import type { Worktree } from '../worktree/worktree';
import { protectionFor, TOOL_STATE } from './protection';
import { activeEnvironment, makeLayer, programsOf } from './python-layers';
import { importedFolders } from './python-path';

/** Where tools put what they build. */
const BUILD_OUTPUT =
  /^(CARGO_(BUILD_)?(TARGET|BUILD)_DIR|GOBIN|MIX_BUILD_(PATH|ROOT)|DUNE_BUILD_DIR|ZIG_LOCAL_CACHE_DIR|KBUILD_OUTPUT|MAKEOBJDIR(PREFIX)?|TOX_WORK_DIR|(MESON_|CMAKE_)?(BUILD|OUT|OUTPUT|OBJ|DIST|TARGET)_?(DIR|PATH)|(Base)?(Intermediate)?OutputPath|ArtifactsPath)$/;
/** Without these, each tool uses its usual place in the project. */
const SHARED_PLACE =
  /^(UV_PROJECT_ENVIRONMENT|PIPENV_CUSTOM_VENV_NAME|COMPOSER_VENDOR_DIR|MIX_DEPS_PATH|COVERAGE_FILE)$/;
const NOT_THE_PROJECTS = /^(SHARDYARD_|GIT_|(OLD)?PWD$|TMP|TEMP$|_$)/;
const SEARCH_PATH = /^(PATH|\w+PATH|PERL5LIB|RUBYLIB|COMPOSE_FILE)$/i;

type Place = Pick<Worktree, 'workTree' | 'setVariables'> & { origin: { repo: Repository } };

const ownFolder = ({ workTree }: Pick<Place, 'workTree'>, ...parts: string[]) =>
  path.join(path.dirname(workTree), 'own', ...parts);
const joined = (folders: (string | undefined)[]) =>
  [...new Set(folders)].filter(Boolean).join(path.delimiter);

/**
 * Replaces each inherited setting through which jobs would reach each other or the user's files. What set-up
 * installs stays with the worktree, and what anything else installs lasts until the next call.
 */
export async function isolate(worktree: Place, purpose: 'setup' | 'job'): Promise<void> {
  const env = { ...ownPlaces(worktree), ...worktreePaths(worktree) };
  const imported = await importedFolders(worktree.origin.repo);
  if (imported.length > 0) {
    const twins = imported.map((folder) => path.join(worktree.workTree, folder));
    env.PYTHONPATH = joined([...twins, env.PYTHONPATH ?? process.env.PYTHONPATH]);
  }
  if (env.GOBIN) env.PATH = joined([env.GOBIN, env.PATH ?? process.env.PATH]);
  const python = await ownPython(worktree, purpose, env.PATH ?? process.env.PATH ?? '');
  worktree.setVariables({ ...env, ...python });
}

/** Where and with what settings an agent runs in this worktree. */
export const agentPlace = (worktree: Worktree) => ({
  cwd: worktree.workTree,
  env: worktree.admitProgram(),
  protection: protectionFor(worktree),
  ownFolder: ownFolder(worktree),
});

/** Removes what was installed and built outside the worktree's own folder. */
export function forgetInstalls(worktree: Pick<Place, 'workTree'>): void {
  rmSync(ownFolder(worktree), { recursive: true, force: true });
}

function ownPlaces(worktree: Place): NodeJS.ProcessEnv {
  // Compose otherwise takes the name from the project's files or from the folder, and both are alike in all worktrees.
  const id = createHash('sha256').update(worktree.workTree).digest('hex').slice(0, 10);
  const env: NodeJS.ProcessEnv = { COMPOSE_PROJECT_NAME: `shardyard-${id}` };
  for (const [name, value = ''] of [...cargoSettings(), ...Object.entries(process.env)]) {
    const isOwn = pathWithin(worktree.workTree, path.resolve(worktree.workTree, value)) !== undefined;
    if (SHARED_PLACE.test(name) && !(isOwn && /[./]/.test(value))) env[name] = undefined;
    if (!BUILD_OUTPUT.test(name) || isOwn) continue;
    const folder = ownFolder(worktree, name);
    mkdirSync(folder, { recursive: true });
    env[name] = /[\\/]$/.test(value) ? folder + path.sep : folder;
  }
  return env;
}

/** Cargo also takes its output folders from the user's configuration, which these variables override. */
function cargoSettings(): [name: string, value: string][] {
  const file = path.join(process.env.CARGO_HOME ?? path.join(homedir(), '.cargo'), 'config.toml');
  const text = unlessMissing(() => readFileSync(file, 'utf8')) ?? '';
  return [...text.matchAll(/^\s*(?:build\.)?(target|build)-dir\s*=/gm)].map(([, kind]) => [
    kind === 'target' ? 'CARGO_TARGET_DIR' : 'CARGO_BUILD_BUILD_DIR',
    file,
  ]);
}

/** A path into the checkout becomes the same path in the worktree, or jobs would run the user's code for their own. */
function worktreePaths({ workTree, origin: { repo } }: Place): NodeJS.ProcessEnv {
  // In a repository of dotfiles, such paths are the user's tools.
  if (pathWithin(repo.workTree, homedir()) !== undefined) return {};
  const twinOf = (file: string) => {
    const inner = path.isAbsolute(file) ? pathWithin(repo.workTree, file) : undefined;
    return inner === undefined ? undefined : path.join(workTree, inner);
  };
  const python = activeEnvironment();
  const env: NodeJS.ProcessEnv = {};
  for (const [name, value = ''] of Object.entries(process.env)) {
    if (!value.includes(repo.workTree)) continue;
    if ([NOT_THE_PROJECTS, TOOL_STATE, BUILD_OUTPUT, SHARED_PLACE].some((it) => it.test(name))) continue;
    const files = SEARCH_PATH.test(name) ? value.split(path.delimiter) : [value];
    const moved = files.flatMap((file) => {
      const twin = twinOf(file);
      if (!twin || (python && pathWithin(python, file) !== undefined)) return [file];
      // Set-up may yet make a folder of programs, such as node_modules/.bin.
      if (name === 'PATH') return [twin, file];
      return [existsSync(twin) ? twin : file];
    });
    env[name] = moved.join(path.delimiter);
  }
  return env;
}

/** The user's packages stay in reach, below a layer for set-up and one for the job. */
async function ownPython(
  worktree: Place,
  purpose: 'setup' | 'job',
  searched: string,
): Promise<NodeJS.ProcessEnv> {
  const users = activeEnvironment();
  if (!users) return {};
  const id = createHash('sha256').update(users).digest('hex').slice(0, 10);
  const [forSetup, forJob] = [ownFolder(worktree, `python-${id}`), ownFolder(worktree, 'python')];
  const hasSetup = existsSync(path.join(forSetup, 'pyvenv.cfg'));
  const layer = purpose === 'setup' ? forSetup : forJob;
  const isMade = (layer === forSetup && hasSetup) || (await makeLayer(layer, hasSetup ? forSetup : users));

  const folders = searched.split(path.delimiter);
  const isUsers = (folder: string) => path.resolve(folder) === programsOf(users);
  // Only programs that have a forwarder, or that belong to a broken virtual environment, can be done without.
  const isReplaced = isMade ? process.platform !== 'win32' : !existsSync(path.join(users, 'conda-meta'));
  const place = process.platform === 'win32' ? 0 : Math.max(0, folders.findIndex(isUsers));
  if (isMade) folders.splice(place, 0, programsOf(layer));
  const { CONDA_PREFIX, UV_PYTHON } = process.env;
  return {
    PATH: joined(folders.filter((folder) => !(isReplaced && isUsers(folder)))),
    VIRTUAL_ENV: isMade ? layer : undefined,
    ...{ PIP_TARGET: undefined, PIP_PREFIX: undefined, UV_SYSTEM_PYTHON: undefined },
    // Without it, `conda install` would change the base environment.
    ...(CONDA_PREFIX && { CONDA_PREFIX: layer }),
    ...(UV_PYTHON?.startsWith(users) && { UV_PYTHON: undefined }),
  };
}
