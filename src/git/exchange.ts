import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf, SetupError } from '../base/errors';
import { redact } from '../base/secrets';
import { gitLine, type GitPlace } from './plumbing';

const SETTINGS = [
  // The other side is not trusted to send sound objects.
  'fetch.fsckObjects=true',
  // A transfer that has stalled would hold up all behind it.
  'http.lowSpeedLimit=1',
  'http.lowSpeedTime=60',
].flatMap((setting) => ['-c', setting]);
const PUSH = ['push', '--quiet', '--no-follow-tags', '--no-signed', '--recurse-submodules=no'];
const FETCH = [
  ...['fetch', '--quiet', '--no-tags', '--no-write-fetch-head'],
  ...['--no-recurse-submodules', '--no-auto-maintenance'],
];
const LONGEST_TRANSFER_MS = 30 * 60_000;
/** Keeps a command line short enough for Windows. */
const MOST_AT_ONCE = 100;

/** Gathers what is asked for while one transfer runs into the next, since a connection costs more than a commit. */
function batched<T>(transfer: (items: T[]) => Promise<unknown>) {
  let last: Promise<unknown> = Promise.resolve();
  let next: { items: T[]; done: Promise<unknown> } | undefined;
  const inTurn = (items: T[]) => {
    const done = last.then(nextTurn).then(() => {
      if (next?.items === items) next = undefined;
      return transfer([...new Set(items)]);
    });
    last = done.catch(() => undefined);
    return { items, done };
  };
  return async (item: T): Promise<void> => {
    const batch = (next = next && next.items.length < MOST_AT_ONCE ? next : inTurn([]));
    batch.items.push(item);
    await batch.done.catch((error: unknown) => {
      if (batch.items.length === 1) throw error;
      // The fault may be another's.
      return inTurn([item]).done;
    });
  };
}

/** Moves Shardyard's own refs to and from a remote, with the machine's credentials but no hooks or prompts. */
export class Exchange {
  private readonly pushInBatch = batched<string>((refspecs) => this.git(PUSH, refspecs));
  readonly fetch = batched<string>((refspecs) => this.git([...FETCH, '--prune'], refspecs));
  /**
   * Brings in a commit that was made on `base`, and moves no ref. Git then needs one round trip, where it would list the
   * remote's refs and go through the history of each local one.
   */
  readonly fetchCommit = batched<{ commit: string; base: string }>((wanted) =>
    this.git(
      [...FETCH, ...new Set(wanted.map(({ base }) => `--negotiation-tip=${base}`))],
      wanted.map(({ commit }) => commit),
    ),
  );

  constructor(
    private readonly place: GitPlace,
    readonly remote: string,
    private readonly signal?: AbortSignal,
  ) {}

  push(commit: string, ref: string): Promise<void> {
    return this.pushInBatch(`${commit}:${ref}`);
  }

  /** The remote's refs that start with `prefix`. */
  async list(prefix: string): Promise<{ commit: string; ref: string }[]> {
    const lines = (await this.git(['ls-remote', '--refs'], [`${prefix}*`])).matchAll(/^(\w+)\t(.+)$/gm);
    const found = Array.from(lines, ([, commit = '', ref = '']) => ({ commit, ref }));
    return found.filter(({ ref }) => ref.startsWith(prefix));
  }

  async removeAll(prefix: string): Promise<void> {
    const refspecs = (await this.list(prefix)).map(({ ref }) => `:${ref}`);
    while (refspecs.length > 0) await this.git(PUSH, refspecs.splice(0, MOST_AT_ONCE));
  }

  /** Throws a SetupError unless this machine may push. It changes nothing. */
  async requireAccess(ref: string): Promise<void> {
    await this.git([...PUSH, '--dry-run'], [`:${ref}`]);
  }

  private async git(command: string[], refs: string[]): Promise<string> {
    const limits = [AbortSignal.timeout(LONGEST_TRANSFER_MS), ...(this.signal ? [this.signal] : [])];
    const options = { env: { GIT_TERMINAL_PROMPT: '0' }, signal: AbortSignal.any(limits) };
    try {
      return await gitLine(this.place, [...SETTINGS, ...command, '--', this.remote, ...refs], options);
    } catch (error) {
      throw new SetupError(`The remote ${this.remote} cannot be used: ${redact(messageOf(error))}`);
    }
  }
}
