import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import { ipPath, onPath } from '../../scripts/tools.mjs';
import { bareEnvironment } from '../../test/support/programs';
import { projectRoot, scratchFolder } from '../../test/support/scratch';
import { ralphyPath } from './ralphy';
import { fileOf, promptOf, requireResult, type Repo, type Workload } from './workload';

const AGENT = path.join(__dirname, 'agent.sh');
const TIMEOUT_MS = 10 * 60_000;
const PEER_TIMEOUT_MS = 90_000;
const TICKS_IN_SECOND = 100;

export interface Timing {
  seconds: number;
  /** User and system time of the whole process tree. */
  cpu: number;
}

function childrensCpu(): number {
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ')[1].split(' ');
  return (Number(fields[13]) + Number(fields[14])) / TICKS_IN_SECOND;
}

/** Runs a command with only loopback up, a throwaway HOME, and the scripted agent as the only `claude`. */
export function timed(repo: Repo, command: string[], { input = '', env = {}, timeout = TIMEOUT_MS } = {}) {
  const unshare = onPath('unshare');
  if (!unshare) throw new Error('The contenders run in a network namespace, which needs Linux and unshare.');
  const asRoot = process.getuid() === 0 ? [] : ['--map-root-user'];
  const offline = ['--net', ...asRoot, 'sh', '-c', '"$0" link set lo up && exec "$@"', ipPath()];
  const bare = { ...bareEnvironment({ claude: AGENT, which: onPath('which') }), ...env };
  // What an earlier contender wrote must not be flushed at this one's cost.
  spawnSync('sync', ['--file-system', repo.dir]);
  const [started, cpuBefore] = [performance.now(), childrensCpu()];
  const { status, error, stdout, stderr } = spawnSync(unshare, [...offline, ...command], {
    cwd: repo.dir,
    env: bare,
    input,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    timeout,
    killSignal: 'SIGKILL',
  });
  if (status !== 0)
    throw new Error(
      `${command.join(' ')} failed: ${error?.message ?? ''}\n${`${stdout}${stderr}`.slice(-3000)}`,
    );
  return { seconds: (performance.now() - started) / 1000, cpu: childrensCpu() - cpuBefore, stdout, stderr };
}

function checked<T>(repo: Repo, workload: Workload, files: object, run: () => T): T {
  const base = Object.keys(files).length > 0 ? repo.commit(files) : repo.git('rev-parse', 'HEAD');
  const result = run();
  requireResult(repo, base, workload);
  return result;
}

export interface Dispatch extends Timing {
  /** The part of `seconds` until the last job was on the run branch and `dispatch` had ended. */
  dispatchSeconds: number;
  peakMb: number;
}

/** `dispatch` with its default gates, then `apply`. `home` holds the pool. */
export function shardyard(repo: Repo, workload: Workload, home = scratchFolder('pool')): Dispatch {
  const tasks = workload.waves.flat();
  const jobs = tasks.map((task) => ({
    id: task.id,
    body: promptOf(task),
    write_allowed: [fileOf(task)],
    depends_on: task.needs,
  }));
  const config = { backends: { scripted: { kind: 'command', command: [AGENT] } } };
  const manifest = `${tasks[0].id}.yaml`;
  const files = { [manifest]: stringify({ jobs }), '.shardyard.yaml': stringify(config) };
  const node = [process.execPath, '--require', path.join(__dirname, 'peak.cjs')];
  const cli = (...args: string[]) =>
    timed(repo, [...node, path.join(projectRoot, 'dist/cli.js'), ...args], { env: { SHARDYARD_HOME: home } });
  return checked(repo, workload, files, () => {
    const flags = ['--backend', 'scripted', '--no-review', '--json', '--max-parallel'];
    const dispatch = cli('dispatch', manifest, ...flags, String(workload.parallel));
    const apply = cli('apply', JSON.parse(dispatch.stdout).run_id);
    return {
      seconds: dispatch.seconds + apply.seconds,
      cpu: dispatch.cpu + apply.cpu,
      dispatchSeconds: dispatch.seconds,
      peakMb: (Number(/^peak (\d+)$/m.exec(dispatch.stderr)?.[1]) * 1024) / 1e6,
    };
  });
}

export function ralphy(repo: Repo, workload: Workload): Timing {
  const tasks = workload.waves.flatMap((wave, n) =>
    wave.map((task) => ({ title: promptOf(task), completed: false, parallel_group: n + 1 })),
  );
  const flags = ['--claude', '--fast', '--no-browser', '--parallel', '--max-parallel'];
  const command = [ralphyPath(), '--yaml', 'tasks.yaml', ...flags, String(workload.parallel)];
  return checked(repo, workload, { 'tasks.yaml': stringify({ tasks }) }, () =>
    timed(repo, command, { timeout: PEER_TIMEOUT_MS }),
  );
}

export function script(repo: Repo, workload: Workload): Timing {
  const input = workload.waves.map((wave) => `${wave.map(promptOf).join()}\n`).join('');
  const command = [path.join(__dirname, 'waves.sh'), scratchFolder('waves')];
  return checked(repo, workload, {}, () => timed(repo, command, { input }));
}
