import { readFileSync } from 'node:fs';
import { unlessMissing, writeAtomically } from '../../base/files';
import { memo } from '../../base/memo';
import { hideAlso, redact } from '../../base/secrets';
import { checkContent } from '../../gates/content/content';
import { hasRule } from '../../gates/content/hold';
import { maskedRange } from '../../gates/content/masked-range';
import { findSecrets, includedSecrets, notIn, type Secret } from '../../gates/content/secrets';
import { changedFiles } from '../../git/objects';
import type { Repository } from '../../git/repository';
import type { AttemptResult } from '../model/events';
import { jobState, type DispatchedState } from '../model/state';
import { attemptCall, type Run } from '../store/run';

/* Keeps the secrets that a run meets from reviewers, and out of all that it writes down. */

const KEPT_ANSWERS = 8;
const [knownSecrets, knownTwins] = [
  memo<Secret[]>(KEPT_ANSWERS),
  memo<{ base: string; commit: string }>(KEPT_ANSWERS),
];

/** Where the work begins. A review with no plan has its change as its base. */
const startOf = ({ spec, base }: DispatchedState) => spec.change?.parent ?? base;

/** From now on the journal, transcripts and pull requests hide these, and the password of an address by itself. */
function hide(secrets: readonly Secret[]): void {
  hideAlso(secrets.flatMap(({ value }) => [value, /:\/\/[^:]*:([^@]*\d[^@]*)@/.exec(value)?.[1] ?? value]));
}

/** The values of the .worktreeinclude files as they are now, except those that `commit` has for all to see. */
export async function ownSecrets(repo: Repository, commit: string): Promise<Secret[]> {
  const all = await includedSecrets(repo);
  const secrets = await knownSecrets(JSON.stringify([commit, all]), () => notIn(repo, commit, all));
  hide(secrets);
  return secrets;
}

export const secretsOfRun = (repo: Repository, state: DispatchedState): Promise<Secret[]> =>
  ownSecrets(repo, startOf(state));

/** The files in which the user let a secret pass. */
export const excusedSecrets = ({ jobs }: DispatchedState): string[] =>
  [...jobs.values()].flatMap((job) => job.excused.filter((it) => hasRule(it, 'secret')).map((it) => it.path));

/** No secret is stored, so each process finds again those that have landed. It gives where they are. */
export async function recallSecrets(place: Repository, state: DispatchedState) {
  const own = await secretsOfRun(place, state);
  const base = startOf(state);
  const suspects = new Set([...excusedSecrets(state), ...(state.spec.change?.files ?? [])]);
  if (suspects.size === 0) return [];
  const files = (await changedFiles(place, base, state.tip)).filter((it) => suspects.has(it.path));
  const { holds, secrets } = await checkContent({ place, base, tree: state.tip, files }, own);
  hide(secrets);
  return holds.filter((it) => it.rule === 'secret');
}

/** An agent's last words are journaled before any gate has seen its work. */
export async function hideSecretsIn({
  summary,
  failure,
  escalation,
  assumptions,
}: AttemptResult): Promise<void> {
  const words = [summary, failure?.message, escalation?.reason, escalation?.options, assumptions]
    .flat()
    .join('\n');
  hide(await findSecrets('answer', Buffer.from(words), []));
}

/** A job's transcripts were written before the gate found these. */
export function hideInTranscripts(
  { run, state }: { run: Run; state: DispatchedState },
  job: string,
  secrets: readonly Secret[],
): void {
  if (secrets.length === 0) return;
  hide(secrets);
  for (const { number } of jobState(state, job).attempts) {
    const file = run.transcriptFile(job, attemptCall(number));
    const text = unlessMissing(() => readFileSync(file, 'utf8'));
    if (text) writeAtomically(file, redact(text));
  }
}

/** The same change as reviewers may see it. */
export async function withoutSecrets<T extends { base: string; commit: string }>(
  repo: Repository,
  state: DispatchedState,
  range: T,
): Promise<T> {
  const { base, commit } = range;
  const own = await secretsOfRun(repo, state);
  // What has landed holds a secret only if it was approved, or passed no gate.
  const isClean = excusedSecrets(state).length === 0 && !state.spec.change;
  const earlier = isClean ? [] : await changedFiles(repo, startOf(state), base);
  const key = JSON.stringify([repo.commonDir, base, commit, earlier, own]);
  return { ...range, ...(await knownTwins(key, () => maskedRange(repo, { base, commit }, earlier, own))) };
}
