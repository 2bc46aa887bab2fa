// Programs that the tests need and npm does not carry. Only Node built-ins here: this runs before any install.
import { spawnSync } from 'node:child_process';
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  mkdtempSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';

const RUFF = 'ruff=0.16.9';
const FLAKE8 = 'flake8=7.3.0';
const GO = 'go-nocgo=1.26.3';
const GIT_LFS = 'git-lfs=3.7.1';
const ACTIONLINT = 'actionlint=1.7.12';
const TEMPORAL = 'temporalio-cli=1.7.0';
const CODE_SERVER = 'code-server=4.114.0';

/** Shared by every clone and git worktree of the project. */
export const toolCache =
  process.env.SHARDYARD_TOOLS ??
  path.join(process.env.XDG_CACHE_HOME || path.join(homedir(), '.cache'), 'shardyard-tools');

function isProgram(file) {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

export function onPath(name, moreFolders = []) {
  const folders = [...(process.env.PATH ?? '').split(path.delimiter).filter(Boolean), ...moreFolders];
  const file = process.platform === 'win32' ? `${name}.exe` : name;
  return folders.map((folder) => path.resolve(folder, file)).find(isProgram);
}

function chosenBy(variable) {
  const file = process.env[variable];
  if (!file) return undefined;
  if (!isProgram(file)) throw new Error(`${variable} is ${file}, which is not an executable file.`);
  return path.resolve(file);
}

function runInstaller(program, args, env) {
  const result = spawnSync(program, args, { encoding: 'utf8', env: { ...process.env, ...env } });
  if (result.status === 0) return;
  const output = result.error?.message ?? `${result.stdout}${result.stderr}`.trim().slice(-2000);
  throw new Error(`${[path.basename(program), ...args].join(' ')} failed:\n${output}`);
}

const condaFolder = (spec) => path.join(toolCache, spec.replace('=', '-'));

/** Each process installs into a folder of its own and then links it, so none ever sees half an install. */
function fromConda(spec, variable) {
  const link = condaFolder(spec);
  if (existsSync(link)) return link;
  const micromamba = onPath('micromamba');
  if (!micromamba) {
    const name = spec.split('=')[0];
    throw new Error(
      `${name} is missing. Put it on PATH, set ${variable}, or install micromamba to fetch it.`,
    );
  }
  console.error(`Installing ${spec} from conda-forge into ${toolCache}`);
  mkdirSync(toolCache, { recursive: true });
  const own = mkdtempSync(`${link}.`);
  const [prefix, downloads] = [path.join(own, 'env'), path.join(own, 'downloads')];
  try {
    const where = ['--root-prefix', downloads, '--prefix', prefix];
    runInstaller(micromamba, ['create', '--yes', ...where, '--override-channels', '-c', 'conda-forge', spec]);
    rmSync(downloads, { recursive: true, force: true });
    symlinkSync(path.relative(toolCache, prefix), link);
  } catch (error) {
    rmSync(own, { recursive: true, force: true });
    if (!existsSync(link)) throw error;
  }
  return link;
}

function fromDebian(debianPackage, find, advice) {
  if (!find() && process.getuid?.() === 0 && onPath('apt-get')) {
    console.error(`Installing ${debianPackage} with apt-get`);
    // apt takes one caller at a time, and its own timeout does not cover "update".
    const apt = (...args) =>
      runInstaller('flock', ['/var/lib/apt', 'apt-get', '-o', 'DPkg::Lock::Timeout=300', ...args], {
        DEBIAN_FRONTEND: 'noninteractive',
      });
    apt('update');
    apt('install', '--yes', '--no-install-recommends', debianPackage);
  }
  const program = find();
  if (!program) throw new Error(`${debianPackage} is missing. ${advice}`);
  return program;
}

export const ruffPath = () =>
  chosenBy('SHARDYARD_RUFF') ?? onPath('ruff') ?? path.join(fromConda(RUFF, 'SHARDYARD_RUFF'), 'bin/ruff');

export const flake8Path = () =>
  chosenBy('SHARDYARD_FLAKE8') ??
  onPath('flake8') ??
  path.join(fromConda(FLAKE8, 'SHARDYARD_FLAKE8'), 'bin/flake8');

export const goPath = () =>
  chosenBy('SHARDYARD_GO') ?? onPath('go') ?? path.join(fromConda(GO, 'SHARDYARD_GO'), 'bin/go');

export const gitLfsPath = () =>
  chosenBy('SHARDYARD_GIT_LFS') ??
  onPath('git-lfs') ??
  path.join(fromConda(GIT_LFS, 'SHARDYARD_GIT_LFS'), 'bin/git-lfs');

export const gitCryptPath = () =>
  fromDebian('git-crypt', () => onPath('git-crypt'), 'Install it: a test encrypts files with it.');

export const actionlintPath = () =>
  chosenBy('SHARDYARD_ACTIONLINT') ??
  onPath('actionlint') ??
  path.join(fromConda(ACTIONLINT, 'SHARDYARD_ACTIONLINT'), 'bin/actionlint');

export const temporalPath = () =>
  chosenBy('SHARDYARD_TEMPORAL') ??
  onPath('temporal') ??
  path.join(fromConda(TEMPORAL, 'SHARDYARD_TEMPORAL'), 'bin/temporal');

export const sshKeygenPath = () =>
  fromDebian('openssh-client', () => onPath('ssh-keygen'), 'Install it: its "ssh-keygen" signs commits.');

export function chromiumPath() {
  const find = () => onPath('chromium') ?? onPath('chromium-browser') ?? onPath('google-chrome');
  const advice = 'Install it, or set SHARDYARD_CHROMIUM to Chromium or Chrome.';
  return chosenBy('SHARDYARD_CHROMIUM') ?? fromDebian('chromium', find, advice);
}

/** Chromium without its own windows and services, which cost more than a click test does. */
export function headlessShellPath() {
  const find = () => onPath('chromium-headless-shell');
  try {
    return chosenBy('SHARDYARD_CHROMIUM') ?? fromDebian('chromium-headless-shell', find, '');
  } catch {
    // Few systems have such a package, and the whole browser does the same.
    return chromiumPath();
  }
}

export const ipPath = () =>
  fromDebian(
    'iproute2',
    () => onPath('ip', ['/usr/sbin', '/sbin']),
    'Install it: its "ip" brings loopback up.',
  );

export const bwrapPath = () =>
  fromDebian('bubblewrap', () => onPath('bwrap'), 'Install it: the sandbox is made with its "bwrap".');

const ownCodeServer = () => chosenBy('SHARDYARD_CODE_SERVER') ?? onPath('code-server');

export const canProvideCodeServer = () =>
  Boolean(ownCodeServer() ?? onPath('micromamba')) || existsSync(condaFolder(CODE_SERVER));

export function codeServerProgram() {
  const own = ownCodeServer();
  if (own) return [own];
  const prefix = fromConda(CODE_SERVER, 'SHARDYARD_CODE_SERVER');
  // The package's wrapper script splits arguments at spaces and takes whichever node is first on PATH.
  return [path.join(prefix, 'bin/node'), path.join(prefix, 'share/code-server/out/node/entry.js')];
}
