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
function batched(transfer: (refspecs: string[]) => Promise<unknown>) {
  let last: Promise<unknown> = Promise.resolve();
  let next: { refspecs: string[]; done: Promise<unknown> } | undefined;
  const inTurn = (refspecs: string[]) => {
    const done = last.then(nextTurn).then(() => {
      if (next?.refspecs === refspecs) next = undefined;
      return transfer([...new Set(refspecs)]);
    });
    last = done.catch(() => undefined);
    return { refspecs, done };
  };
  return async (refspec: string): Promise<void> => {
    const batch = (next = next && next.refspecs.length < MOST_AT_ONCE ? next : inTurn([]));
    batch.refspecs.push(refspec);
    await batch.done.catch((error: unknown) => {
      if (batch.refspecs.length === 1) throw error;
      // The fault may be another's.
      return inTurn([refspec]).done;
    });
  };
}

/** Moves Shardyard's own refs to and from a remote, with the machine's credentials but no hooks or prompts. */
export class Exchange {
  private readonly pushInBatch = batched((refspecs) => this.git(PUSH, refspecs));
  /** With no destination in the refspec, it brings in the objects and moves no ref. */
  readonly fetch = batched((refspecs) => this.git(FETCH, refspecs));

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
