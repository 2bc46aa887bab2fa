import { posix } from 'node:path';
import * as z from 'zod';
import { tryJson } from '../../../base/json';
import { formatCommand, type Command } from '../../../base/process';
import { findProgram } from '../../../base/programs';
import { listFiles, readBlobs } from '../../../git/objects';
import type { Repository } from '../../../git/repository';
import type { SetupStep } from '../../model/spec';

/** The text of each file in the project's folder that is worth reading, and an empty text for every other tracked file. */
type Files = ReadonlyMap<string, string>;

interface Checks {
  types?: string[];
  tests?: string[];
}

/** In the order in which make looks for them. */
const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
const MYPY_SETTINGS = ['mypy.ini', '.mypy.ini', 'pyproject.toml', 'setup.cfg'];
const READ = ['package.json', 'tox.ini', ...MYPY_SETTINGS, ...MAKEFILES];

const TYPE_SCRIPTS = ['typecheck', 'type-check', 'check-types', 'check:types', 'test:types', 'tsc'];
const DEV_SCRIPTS = ['dev', 'start', 'serve'];
const LOCKFILES = [
  ['pnpm-lock.yaml', 'pnpm'],
  ['yarn.lock', 'yarn'],
  ['bun.lock', 'bun'],
  ['bun.lockb', 'bun'],
  ['package-lock.json', 'npm'],
] as const;

/** To npm, pnpm and Jest, `-w` means a workspace or workers. */
const WATCHES =
  /--watch(All)?(?![\w-]|[= ]false)|\b(tsc|mocha|vitest|ava)\s([^&|;]*\s)?-w\b|\bvitest (watch|dev)\b|(^|[\s;&|])(nodemon|tsc-watch)\s|\bcypress open\b|\brun [\w:-]*\bwatch\b/;

const manifestSchema = z.object({
  packageManager: z.string().catch(''),
  scripts: z.record(z.string(), z.string().catch('')).catch({}),
});

/** The own checks of the project in `folder`, type checks first, without those whose program is not installed. Runs nothing. */
export async function detectTests(
  repo: Repository,
  commit: string,
  tracked: readonly string[],
  setup: readonly SetupStep[],
  folder = '.',
): Promise<Command[]> {
  const files = await filesOf(repo, commit, tracked, folder);
  const installs = setup.filter(({ cwd = '.' }) => cwd === folder).map((step) => formatCommand(step.command));
  const checks: Checks[] = [
    packageScripts(files),
    pythonChecks(files, installs),
    files.has('go.mod') ? { tests: ['go', 'test', './...'] } : {},
    files.has('Cargo.toml') ? { tests: ['cargo', 'test'] } : {},
  ];
  const canRun = (command?: string[]): command is string[] =>
    Boolean(command?.[0] && findProgram(command[0], repo.workTree));
  const tests = checks.map((it) => it.tests).filter(canRun);
  return [
    ...checks.map((it) => it.types).filter(canRun),
    ...(tests.length > 0 ? tests : [makeTarget(files, 'test')].filter(canRun)),
  ];
}

/** What starts the project for someone who wants to try it. Runs nothing. */
export async function detectDevScript(repo: Repository, commit: string): Promise<string[] | undefined> {
  const files = await filesOf(repo, commit, await listFiles(repo, commit), '.');
  const { manager, scripts } = packageOf(files);
  const script = DEV_SCRIPTS.find((name) => scripts[name]?.trim());
  return script ? [manager, 'run', script] : DEV_SCRIPTS.map((it) => makeTarget(files, it)).find(Boolean);
}

async function filesOf(repo: Repository, commit: string, tracked: readonly string[], folder: string) {
  const prefix = folder === '.' ? '' : `${folder}/`;
  const files = new Map(
    tracked.filter((it) => it.startsWith(prefix)).map((it) => [it.slice(prefix.length), '']),
  );
  const present = READ.filter((file) => files.has(file));
  const blobs = await readBlobs(
    repo,
    present.map((file) => `${commit}:${prefix}${file}`),
  );
  present.forEach((file, n) => files.set(file, new TextDecoder().decode(blobs[n])));
  return files;
}

function packageOf(files: Files) {
  // A broken manifest is for its package manager to report.
  const { packageManager, scripts } =
    manifestSchema.safeParse(tryJson(files.get('package.json') ?? '')).data ?? manifestSchema.parse({});
  const [, manager] = LOCKFILES.find(([, program]) => program === packageManager.split('@')[0]) ??
    LOCKFILES.find(([lockfile]) => files.has(lockfile)) ?? ['', 'npm'];
  return { manager, scripts };
}

function packageScripts(files: Files): Checks {
  const { manager, scripts } = packageOf(files);
  const endsWithVerdict = (name: string) => {
    const script = scripts[name]?.trim();
    return script && !/no tests? specified/i.test(script) && !WATCHES.test(script);
  };
  // `bun test` is Bun's own runner, and `yarn tsc` need not be the script.
  const firstOf = (names: string[]) => names.filter(endsWithVerdict).map((name) => [manager, 'run', name])[0];
  return { types: firstOf(TYPE_SCRIPTS), tests: firstOf(['test']) };
}

function pythonChecks(files: Files, installs: string[]): Checks {
  const hasAny = (...names: string[]) => names.some((name) => files.has(name));
  const hasSection = (file: string, name: string) =>
    new RegExp(`^\\s*\\[+\\s*${name}[\\].\\s]`, 'm').test(files.get(file) ?? '');
  const pytest =
    hasAny('pytest.ini', '.pytest.ini', 'pytest.toml', '.pytest.toml') ||
    hasAny('conftest.py', 'tests/conftest.py', 'test/conftest.py') ||
    hasSection('pyproject.toml', 'tool\\.pytest') ||
    hasSection('setup.cfg', 'tool:pytest') ||
    hasSection('tox.ini', 'pytest') ||
    (/["']pytest\b/.test(files.get('pyproject.toml') ?? '') &&
      [...files.keys()].some((file) => /^test_.*\.py$|_test\.py$/.test(posix.basename(file))));
  const mypy =
    hasAny('mypy.ini', '.mypy.ini') ||
    hasSection('pyproject.toml', 'tool\\.mypy') ||
    hasSection('setup.cfg', 'mypy');
  const pyright = hasAny('pyrightconfig.json') || hasSection('pyproject.toml', 'tool\\.pyright');
  if (!pytest && !mypy && !pyright) return {};

  const runner = pythonRunner(installs);
  const checker = mypy ? ['mypy', ...(namesMypyTargets(files) ? [] : ['.'])] : ['pyright'];
  return {
    types: mypy || pyright ? [...runner, ...checker] : undefined,
    tests: pytest ? [...runner, 'pytest'] : undefined,
  };
}

/** mypy refuses to start without targets, and one on the command line replaces those of its settings. */
function namesMypyTargets(files: Files): boolean {
  const section = /^\s*\[\s*(?:tool\.)?mypy\s*\](?:(?!^\s*\[)[^])*?^\s*(?:files|packages|modules)\s*[=:]/m;
  return MYPY_SETTINGS.some((file) => section.test(files.get(file) ?? ''));
}

/** Only the manager that set-up installs with has the project's packages in a worktree. */
function pythonRunner(installs: string[]): string[] {
  if (installs.some((line) => /\buv sync\b/.test(line))) return ['uv', 'run', '--no-sync'];
  return installs.some((line) => /\bpoetry (install|sync)\b/.test(line)) ? ['poetry', 'run'] : [];
}

function makeTarget(files: Files, target: string): string[] | undefined {
  const text = MAKEFILES.map((name) => files.get(name)).find((it) => it !== undefined) ?? '';
  const rule = new RegExp(String.raw`^(?:[\w.-]+ +)*${target}(?: +[\w.-]+)* *::?(?![:=])`, 'm');
  return rule.test(text) ? ['make', target] : undefined;
}
