import { randomUUID } from 'node:crypto';
import type { Backend } from '../../agents/backends';
import { SetupError } from '../../base/errors';
import { count } from '../../base/text';
import { plainName, type WorkersConfig } from '../../base/config-sections/workers';
import { Exchange } from '../../git/exchange';
import { runGit } from '../../git/plumbing';
import type { Repository } from '../../git/repository';
import { workerCommand } from './delivery';
import { connect, refusedBy, temporal } from './load-temporal';
import { checkupSchema, ownQueue, presenceQueue, PROBE_REF, RELEASE } from './protocol';
import type { Sight, TemporalServer } from './temporal';

const ANSWER_MS = 5000;
const CHECKUP_MS = 60_000;

export interface WorkersCheckup {
  name: string;
  status: 'ok' | 'warning' | 'error';
  detail: string;
}

/** A filter's store or key is not on the workers, so files would come back as dead pointers, or unencrypted. */
export async function filterProblem(repo: Repository, commit: string): Promise<string | undefined> {
  const search = ['grep', '-h', '-E', '^[^#].*[[:space:]]filter=', commit, '--', ':(glob)**/.gitattributes'];
  const filter = /\sfilter=(\S+)/.exec((await runGit(repo, search, { accept: [1] })).stdout.toString())?.[1];
  return (
    filter &&
    `Workers cannot serve this repository, because .gitattributes uses the git filter "${filter}", whose files and keys stay on this machine. Remove "workers".`
  );
}

/** Asks the remote, the server and each worker. It calls no agent and pushes nothing. */
export async function examineWorkers(
  repo: Repository,
  config: WorkersConfig,
  backends: Backend[],
): Promise<WorkersCheckup[]> {
  const remote = new Exchange(repo, config.remote, AbortSignal.timeout(CHECKUP_MS))
    .requireAccess(PROBE_REF)
    .then((): WorkersCheckup => ({ name: 'remote', status: 'ok', detail: `${config.remote} takes pushes` }))
    .catch(asError('remote'));
  const queue = examineQueue(config, backends).catch(asError('Temporal'));
  return [await remote, await queue].flat();
}

const asError =
  (name: string) =>
  (error: unknown): WorkersCheckup => {
    if (error instanceof SetupError) return { name, status: 'error', detail: error.message };
    throw error;
  };

async function examineQueue(config: WorkersConfig, backends: Backend[]) {
  const { temporal: address, queue, remote } = config;
  // Only what finds the program is sent, since an argument may be a key.
  const programs = backends.map(({ name, kind, command }) => ({ name, kind, command: command.slice(0, 1) }));
  const server = connect(address);
  try {
    await server.probe();
    const names = (await server.pollersOf(presenceQueue(queue))).filter(
      (it) => plainName.safeParse(it).success,
    );
    const input = { release: RELEASE, remote, backends: programs };
    const workers = (await Promise.all(names.map((it) => examineWorker(server, queue, it, input)))).flat();
    const none = `None serves queue ${queue}, so a run would wait. Start one with: ${workerCommand(config)}`;
    return [
      { name: 'Temporal', status: 'ok', detail: `${address} answers` },
      ...(workers.length > 0 ? workers : [{ name: 'workers', status: 'error', detail: none } as const]),
    ] satisfies WorkersCheckup[];
  } catch (error) {
    const { reason, mayPass } = temporal().troubleOf(error);
    if (!mayPass) throw refusedBy(address, reason);
    throw new SetupError(
      `${address} cannot be reached (${reason}), so a run would wait. Check the address, the network and TEMPORAL_TLS. ` +
        `For a trial, start a server with: temporal server start-dev --port ${address.replace(/.*:/, '')}`,
    );
  } finally {
    await server.close();
  }
}

/** Nothing for a worker that has gone, which Temporal lists for some minutes more. */
async function examineWorker(server: TemporalServer, queue: string, worker: string, input: object) {
  const id = randomUUID();
  const start = { id, queue: ownQueue(queue, worker), input, waitMs: ANSWER_MS, limitMs: CHECKUP_MS };
  await server.start('checkup', start);
  let seen: Sight = {};
  while (!seen.fate) seen = await server.look(id, seen);
  const { fate } = seen;
  if (fate === 'unclaimed') return [];
  const result = typeof fate === 'object' && 'result' in fate ? fate.result : undefined;
  const { places = 0, problems = ['It gave no answer that could be read.'] } =
    checkupSchema.safeParse(result).data ?? {};
  const name = `worker ${worker}`;
  return problems.length > 0
    ? { name, status: 'error' as const, detail: problems.join(' ') }
    : {
        name,
        status: 'ok' as const,
        detail: `${count(places, 'place')}; has the agents, and reaches the remote`,
      };
}
