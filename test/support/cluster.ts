import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { ipPath, onPath, temporalPath } from '../../scripts/tools.mjs';
import { killMarked } from '../../src/base/process-tree';
import { bareEnvironment } from './programs';
import { launch, project, SHARDYARD, until } from './project';
import { projectRoot, scratchFolder } from './scratch';

const MARK = 'SHARDYARD_TEST_CLUSTER';
const [HUB, FAR] = ['10.77.0.1', '10.77.0.2'];
const isRoot = process.getuid() === 0;

/** Where Node finds the worker's package, as it would beside an installed CLI. */
export function workerPackages() {
  const folder = path.join(projectRoot, 'test/temporal-worker/node_modules');
  if (!existsSync(folder))
    throw new Error('The worker package is missing. Run "npm ci" in test/temporal-worker.');
  return folder;
}

export const serverCommand = (ip, port, database?) => [
  ...[
    temporalPath(),
    'server',
    'start-dev',
    '--headless',
    '--log-level',
    'error',
    '--ip',
    ip,
    '--port',
    `${port}`,
  ],
  ...(database ? ['--db-filename', database] : []),
];

/** Gives the words that run a program in a new network namespace, which lasts as long as this process or `env`'s mark. */
async function namespace(env, within = []) {
  const unshare = [onPath('unshare'), '--net', ...(isRoot || within.length > 0 ? [] : ['--map-root-user'])];
  const [program, ...args] = [...within, ...unshare, 'sh', '-c', 'echo; exec cat'];
  const holder = spawn(program, args, { env, stdio: ['pipe', 'pipe', 'inherit'] });
  await once(holder.stdout, 'data');
  const asUser = isRoot ? [] : ['--user', '--preserve-credentials'];
  const enter = [onPath('nsenter'), '--target', `${holder.pid}`, '--net', ...asUser];
  const ip = (line) => execFileSync(enter[0], [...enter.slice(1), ipPath(), ...line.split(' ')]);
  ip('link set lo up');
  return { enter, ip, pid: holder.pid };
}

/** The words that run a program for which these folders are empty. */
function hiding(folders) {
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  const script = 'while [ "$1" != -- ]; do "$0" -n -t tmpfs none "$1" || exit; shift; done; shift; exec "$@"';
  return [onPath('unshare'), '--mount', 'sh', '-c', script, onPath('mount'), ...folders, '--'];
}

/**
 * Two network namespaces with nothing but a cable between them. The hub has a git daemon, Temporal's dev servers,
 * the runners and most workers. Each worker has a home, a pool and a working folder of its own, and cannot see the
 * runner's checkout and pool, or the remote's folder. `cli` is the command that starts Shardyard.
 */
export async function startCluster(cli = SHARDYARD) {
  const mark = { [MARK]: randomUUID() };
  const end = () => killMarked(MARK, mark[MARK]);
  process.once('exit', end);
  const env = { ...bareEnvironment(), ...mark };
  const hub = await namespace(env);
  const far = await namespace(env, hub.enter);
  hub.ip(`link add hub type veth peer name far netns ${far.pid}`);
  for (const [side, name, address] of [
    [hub, 'hub', HUB],
    [far, 'far', FAR],
  ] as const) {
    side.ip(`address add ${address}/24 dev ${name}`);
    side.ip(`link set ${name} up`);
  }
  const inHub = (command, options = {}) =>
    launch([...hub.enter, ...command], { cwd: env.HOME, ...options, env: { ...env, ...options.env } });

  const remotes = scratchFolder('remotes');
  const daemon = ['daemon', '--verbose', '--export-all', '--enable=receive-pack', `--listen=${HUB}`];
  await inHub(['git', ...daemon, `--base-path=${remotes}`]).prints(/Ready to rumble/);

  let ports = 7000;
  /** A server that is not yet started. */
  const server = () => {
    const port = (ports += 10);
    let running;
    const start = (database?, ...flags) =>
      (running = inHub([...serverCommand('0.0.0.0', port, database), ...flags])).prints(/Server: /);
    const kill = () => (running.child.kill('SIGKILL'), running);
    return { address: `${HUB}:${port}`, start, kill };
  };

  /** Another address for a server that is running, at which it wants this API key. */
  const behindKey = async ({ address }, key) => {
    const port = (ports += 10);
    const checker = path.join(projectRoot, 'test/workers/key-checker.cjs');
    await inHub([process.execPath, checker, `${port}`, address, key]).prints(/Listening/);
    return { address: `${HUB}:${port}` };
  };

  /** A queue and an empty remote, with the setting that names them. */
  const queue = ({ address }, name, more = {}) => {
    const folder = path.join(remotes, name);
    const git = (...args) =>
      execFileSync('git', ['--git-dir', folder, ...args], { encoding: 'utf8', maxBuffer: 1e8 });
    git('init', '--quiet', '--bare');
    const workers = { temporal: address, queue: name, remote: `git://${HUB}/${name}`, ...more };
    const hidden = [remotes, process.env.SHARDYARD_HOME];
    const ownProject = (options) => {
      const p = project({ ...options, config: { workers, ...options.config } });
      hidden.push(p.dir);
      return p;
    };
    /** `programs` are on its PATH alone. With the `home` of an earlier one, it is that one started again. */
    const worker = (
      workerName,
      { programs = {}, places = 4, isFar = false, home = scratchFolder('worker'), ...rest } = {},
    ) => {
      const own = {
        ...bareEnvironment(programs),
        SHARDYARD_HOME: home,
        NODE_PATH: workerPackages(),
        ...mark,
      };
      const flags = [
        '--temporal',
        address,
        '--queue',
        name,
        '--max-parallel',
        `${places}`,
        '--name',
        workerName,
      ];
      const command = rest.command ?? [...cli, 'worker', ...flags];
      const running = launch([...(isFar ? far : hub).enter, ...hiding(hidden), ...command], {
        cwd: own.HOME,
        env: { ...own, WORKER: workerName, ...rest.env },
      });
      return Object.assign(running, { home, ready: () => running.prints(/serves queue/) });
    };
    return { workers, git, worker, project: ownProject };
  };

  /** The CLI in a project's checkout. */
  const shardyard = (p, ...args) => inHub([...cli, ...args], { cwd: p.dir, env: p.env });
  return {
    server,
    behindKey,
    queue,
    inHub,
    shardyard,
    end,
    setCable: (state) => hub.ip(`link set hub ${state}`),
  };
}

/** A program for `programs`. */
export function shellProgram(lines) {
  const file = path.join(scratchFolder('program'), 'program');
  writeFileSync(file, `#!/bin/sh\n${lines}\n`, { mode: 0o755 });
  return file;
}

/** Waits for an event of a project's journal that has these fields. */
export const journaled = (p, like) =>
  until(
    () => p.journal().find((event) => Object.entries(like).every(([key, value]) => event[key] === value)),
    () =>
      `${JSON.stringify(like)} in:\n${p
        .journal()
        .slice(1)
        .map((it) => JSON.stringify(it))
        .join('\n')}`,
  );
