import { SetupError, type Problem } from '../../base/errors';
import { knownSecrets, redact } from '../../base/secrets';
import { PUSH_LIMIT } from '../../gates/content/hold';
import { findSecrets, KEPT_BACK, masked, notIn, type Secret } from '../../gates/content/secrets';
import { changedFiles, commitTree, isRegularFile, readBlob, sizesOf, updatedTree } from '../../git/objects';
import { gitLine, type GitPlace } from '../../git/plumbing';
import { resolveCommit } from '../../git/repository';
import type { AttemptRequest } from '../attempt/executor';
import type { Request } from './protocol';

/* Keeps each machine's secrets out of what it sends, since the remote and Temporal keep what passes through them. */

const withKnown = (own: readonly Secret[]) => [
  ...own,
  ...knownSecrets().map((value) => ({ kind: 'a secret of this machine', value })),
];

/** The keys of a request whose values are read by a model, and not run. */
const PROSE = new Set(['prompt', 'followUp', 'title', 'body', 'acceptance']);

function mapTexts<T>(value: T, change: (text: string, key: string) => string, key = ''): T {
  if (typeof value === 'string') return change(value, key) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => mapTexts(item, change, key)) as T;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, it]) => [name, mapTexts(it, change, name)]),
  ) as T;
}

function secretsIn(value: unknown, own: readonly Secret[]): Promise<Secret[]> {
  const texts: string[] = [];
  mapTexts(value, (text) => (texts.push(text), text));
  // With a NUL in it, the whole would count as binary and not be searched.
  return findSecrets('text', Buffer.from(texts.join('\n').replaceAll('\0', '')), withKnown(own));
}

const hidden = (text: string, secrets: Secret[]) =>
  secrets.length > 0 ? masked(Buffer.from(text), secrets).toString() : text;

/** For all that a worker says. */
export async function withoutSecrets<T>(value: T): Promise<T> {
  const secrets = await secretsIn(value, []);
  return mapTexts(value, (text) => hidden(text, secrets));
}

/** `tree`, with the secrets that it adds to `base` replaced. */
export async function treeToSend(place: GitPlace, base: string, tree: string, own: readonly Secret[] = []) {
  const files = await changedFiles(place, base, tree);
  const sizes = await sizesOf(place, files);
  const entries: string[] = [];
  for (const { path, after } of files) {
    if (!isRegularFile(after) || (sizes.get(after.oid) ?? 0) > PUSH_LIMIT) continue;
    const bytes = await readBlob(place, after.oid, path);
    const secrets = await notIn(place, base, await findSecrets(path, bytes, withKnown(own)));
    if (secrets.length === 0) continue;
    const input = masked(bytes, secrets, KEPT_BACK.value);
    const oid = await gitLine(place, ['hash-object', '-w', '--no-filters', '--stdin'], { input });
    entries.push(`${after.mode} ${oid}\t${path}\0`);
  }
  return entries.length > 0 ? updatedTree(place, tree, ['--index-info'], entries.join('')) : tree;
}

/** The request, with a copy of its superseded work that may be sent, and that its prompts name instead. */
export async function withSupersededToSend(place: GitPlace, request: AttemptRequest, own: readonly Secret[]) {
  const { superseded } = request;
  const parent = superseded && (await resolveCommit(place, `${superseded}^`));
  if (!superseded || !parent) return { ...request, superseded: undefined };
  const copy = await commitTree(
    place,
    await treeToSend(place, parent, superseded, own),
    [parent],
    'Saved work',
  );
  const renamed = mapTexts(request, (text, key) =>
    PROSE.has(key) ? text.replaceAll(superseded, copy) : text,
  );
  return { ...renamed, superseded: copy };
}

const refusalOf = (clean: string) =>
  `A command or setting holds a secret, which is not sent to workers: ${clean}\n` +
  'Have it read the secret from an environment variable, set that on the workers, and dispatch again.';

/** For the commands that are first sent after an agent has been paid. */
export async function requireSendable(
  place: GitPlace,
  base: string,
  commands: { command: string; problem: (message: string) => Problem }[],
  own: readonly Secret[],
): Promise<void> {
  const secrets = await notIn(place, base, await secretsIn(commands, own));
  for (const { command, problem } of commands) {
    const clean = hidden(command, secrets);
    if (clean !== command) throw new SetupError([problem(refusalOf(clean))]);
  }
}

/** Masks its prompts. A command would not work masked, so one with a secret is refused. */
export async function requestToSend<T extends Request>(place: GitPlace, request: T, own: readonly Secret[]) {
  // What is committed goes to the remote anyway.
  const secrets = await notIn(place, request.base, await secretsIn(request, own));
  return mapTexts(request, (text, key) => {
    const clean = hidden(text, secrets);
    if (PROSE.has(key)) return redact(clean);
    if (clean === text) return text;
    throw new SetupError(refusalOf(clean));
  });
}
