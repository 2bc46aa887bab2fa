import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { formatAmount, UNITS } from '../base/amounts';
import { CONFIG_FILE, loadConfig, parseConfig, type Config } from '../base/config';
import { Refusal } from '../base/errors';
import { pathWithin } from '../base/files';
import { listSome } from '../base/text';
import { uncommittedFiles } from '../git/checkout/checkout';
import { readBlobs } from '../git/objects';
import type { Repository } from '../git/repository';
import { declaredCommands } from '../plan/verification';
import { readReviewRules, RULES_FILE } from '../review/packets/rules';
import { meaningOf, type Proposal } from '../run/engine';
import { RunBackends, testCommands, type DispatchedState, type RunSpec } from '../run';

/* A chat agent can edit any file, so only what is committed, or in the journal, counts as confirmed by the user. */

export interface Consent {
  proposal: Proposal;
  /** Why the user must be asked first. Empty when the run may start. */
  reasons: string[];
}

/** Throws a Refusal for what a chat agent may not even ask for. */
export async function consentFor(proposal: Proposal): Promise<Consent> {
  const { state } = proposal.target;
  return state ? toResume(proposal, state) : { proposal, reasons: await toBegin(proposal) };
}

const withoutReview = (spec: RunSpec): RunSpec => ({
  ...spec,
  options: { ...spec.options, review: undefined },
});
const withoutReviewers = (spec: RunSpec): RunSpec => ({
  ...withoutReview(spec),
  ...{ reviewers: [], reviewPartition: false, ci: undefined },
});

/** An edit to a dispatched run could widen a blocked job's scope, raise its budget or drop its reviewers. */
function toResume(proposal: Proposal, state: DispatchedState): Consent {
  const isSame = (essence: (spec: RunSpec) => RunSpec) =>
    meaningOf(essence(proposal.spec)) === meaningOf(essence(state.spec));
  const addsReview = state.spec.options.review === false && proposal.spec.options.review === true;
  if (!isSame(addsReview ? withoutReviewers : withoutReview)) {
    throw new Refusal(
      `The plan, manifest or settings of run ${state.id} have changed since it was dispatched, and only ` +
        `the user can change a run. They can undo the edit, or confirm it with: shardyard dispatch ${state.id}`,
    );
  }
  const isHeld =
    state.cancelled ||
    state.paused ||
    [...state.jobs.values()].some((it) => it.status === 'cancelled' || it.halt);
  return {
    proposal: addsReview ? proposal : { ...proposal, spec: state.spec },
    reasons: [
      ...(isHeld ? ['The run, or a job of it, was paused or cancelled, and would go on.'] : []),
      ...(addsReview ? ['The run was dispatched without review.'] : []),
    ],
  };
}

async function toBegin({ target, spec }: Proposal): Promise<string[]> {
  const { repo } = target.run;
  const { config } = loadConfig(repo.workTree);
  const [rules] = await readBlobs(repo, [`HEAD:${RULES_FILE}`]);
  const programs = await uncommittedPrograms(repo, [...spec.backends, ...spec.reviewers, ...spec.linters]);
  const builds =
    spec.setup.length + spec.linters.length + testCommands(spec).length > 0 ||
    !!(spec.ownScripts ?? spec.formatters);
  return [
    declaredCommands(spec.manifest, spec.manifest.jobs).length > 0 && 'The plan brings commands of its own.',
    (await isUncommitted(repo, config)) && `${CONFIG_FILE} has uncommitted settings.`,
    differs(spec.review?.rules, () => readReviewRules(rules && new TextDecoder().decode(rules))) &&
      `${RULES_FILE} has uncommitted rules.`,
    programs.length > 0 && `Its commands run uncommitted files: ${listSome(programs)}.`,
    !!spec.change && builds && "Fix rounds would run the reviewed change's own set-up, linters and tests.",
    raisesBudget(config, spec) &&
      `Its budget is not within the configured ${formatAmount(config.budget.run ?? {})}.`,
  ].filter((reason) => typeof reason === 'string');
}

/** Drafting starts an agent with no confirmation, so that agent must be one that the user has committed. */
export async function requireCommittedAgent(repo: Repository, backend?: string): Promise<void> {
  const configFile = loadConfig(repo.workTree);
  const uncommitted = (await isUncommitted(repo, configFile.config))
    ? [CONFIG_FILE]
    : await uncommittedPrograms(repo, [new RunBackends(configFile, repo.workTree).implementer(backend)]);
  if (uncommitted.length > 0)
    throw new Refusal(
      `The agent would run with uncommitted changes to ${listSome(uncommitted)}. The user can commit them, or run "shardyard plan" in a terminal.`,
    );
}

async function isUncommitted(repo: Repository, config: Config): Promise<boolean> {
  const [committed] = await readBlobs(repo, [`HEAD:${CONFIG_FILE}`]);
  return differs(config, () => parseConfig(new TextDecoder().decode(committed)).config);
}

/** Compared by meaning, so that a comment or a line ending asks nothing. A broken file counts as different. */
function differs(current: unknown, readCommitted: () => unknown): boolean {
  try {
    return !isDeepStrictEqual(current, readCommitted());
  } catch {
    return true;
  }
}

/** A committed command may name a script of the checkout, which is run as it is on disk. */
async function uncommittedPrograms(
  repo: Repository,
  programs: { command: readonly string[] }[],
): Promise<string[]> {
  const words = programs.flatMap(({ command }) => command);
  const named = new Set(words.map((word) => pathWithin(repo.workTree, path.resolve(repo.workTree, word))));
  return (await uncommittedFiles(repo)).filter((file) => named.has(file));
}

function raisesBudget({ budget }: Config, spec: RunSpec): boolean {
  return UNITS.some((unit) => (spec.budget.run?.[unit] ?? Infinity) > (budget.run?.[unit] ?? Infinity));
}
