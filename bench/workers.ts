import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import { ensureInstalled } from '../scripts/install.mjs';
import { startCluster } from '../test/support/cluster';
import { bareEnvironment } from '../test/support/programs';
import { CLI, manifestOf } from '../test/support/project';
import { projectRoot } from '../test/support/scratch';
import { fileOf, independent, promptOf, repositoryOf, requireResult } from './speed/workload';

const [JOBS, SECONDS, PLACES, FILES] = [32, 10, 4, 500];
const TARGET = 1.25;
const AGENT = path.join(__dirname, 'speed/agent.sh');

/** The seconds from starting `dispatch` to its end, with workers that are up but have never seen the repository. */
async function measure(cluster, server, count: number): Promise<number> {
  const { workers, worker } = cluster.queue(server, `on-${count}`);
  const programs = { 'bench-agent': AGENT };
  const running = Array.from({ length: count }, (_, n) =>
    worker(`worker-${n + 1}`, { programs, places: PLACES }),
  );
  const workload = independent(JOBS, JOBS);
  const tasks = workload.waves.flat().map((task) => ({ ...task, seconds: SECONDS }));
  const repo = repositoryOf(FILES);
  const base = repo.commit({
    '.shardyard.yaml': stringify({
      workers,
      backends: { agent: { kind: 'command', command: ['bench-agent'] } },
    }),
    'plan.yaml': manifestOf(
      Object.fromEntries(tasks.map((it) => [it.id, { write_allowed: [fileOf(it)], body: promptOf(it) }])),
    ),
  });
  await Promise.all(running.map((it) => it.ready()));
  const project = { dir: repo.dir, env: bareEnvironment() };
  const shardyard = async (...args) => {
    const { code, output } = await cluster.shardyard(project, ...args);
    assert.equal(code, 0, output);
    if (process.env.SHOW_JOURNAL && args[0] === 'dispatch')
      console.log(readFileSync(path.join(repo.dir, '.git/shardyard/demo/journal.jsonl'), 'utf8'));
  };

  const started = performance.now();
  await shardyard('dispatch', 'plan.yaml', '--no-review');
  const seconds = (performance.now() - started) / 1000;
  await shardyard('apply');
  requireResult(repo, base, workload);
  for (const it of running) it.child.kill();
  await Promise.all(running);
  return seconds;
}

async function main() {
  const counts = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1, 2, 4];
  assert.ok(
    counts.every((it) => Number.isInteger(it) && it > 0),
    'Give numbers of workers, such as: workers 2 4',
  );
  ensureInstalled(path.join(projectRoot, 'test/temporal-worker'));
  const cluster = await startCluster([process.execPath, CLI]);
  try {
    const server = cluster.server();
    await server.start();
    console.log(`${JOBS} jobs of ${SECONDS} s on ${FILES} files, ${PLACES} places a worker`);
    for (const count of counts) {
      const ideal = Math.ceil(JOBS / (count * PLACES)) * SECONDS;
      const seconds = await measure(cluster, server, count);
      const verdict = seconds / ideal <= TARGET ? 'met' : 'missed';
      console.log(
        `workers: ${count}, ${seconds.toFixed(1)} s, ${(seconds / ideal).toFixed(2)} times the ideal ${ideal} s (target ${TARGET}, ${verdict})`,
      );
    }
  } finally {
    cluster.end();
  }
}

void main();
