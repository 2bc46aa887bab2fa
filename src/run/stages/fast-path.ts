import { existsSync } from 'node:fs';
import path from 'node:path';
import { modelFor, type Backend } from '../../agents/backends';
import { messageOf, SetupError } from '../../base/errors';
import { readInput, toJson, writeAtomically } from '../../base/files';
import { blocksApply } from '../../base/finding';
import { isRegularFile, listEntries, readBlobs, unifiedDiff } from '../../git/objects';
import type { Repository } from '../../git/repository';
import { checkFastPath } from '../../plan/fast-path';
import { makeReceipt, type ReceiptFacts } from '../../plan/fast-path-receipt';
import { manifestFileOf } from '../store/catalog';
import { hasReviewed } from '../model/panel';
import type { RunSpec } from '../model/spec';
import { jobState, type RunState } from '../model/state';
import type { RunContext } from '../jobs/context';
import type { Run } from '../store/run';
import type { RunEvent } from '../model/events';

const RECEIPT = 'review/receipt.json';

const committedAt = (repo: Repository, commit: string) => async (file: string) => {
  const entry = (await listEntries(repo, commit, [file])).find((it) => it.path === file);
  return isRegularFile(entry) ? (await readBlobs(repo, [entry.oid]))[0] : undefined;
};

const deepModel = (reviewer: Backend) => modelFor(reviewer, { tier: 'deep' }) ?? '';
const signer = (spec: RunSpec) =>
  spec.reviewers.find((it) => it.vendor === 'claude' && /opus/i.test(deepModel(it)));

/** Refuses a fast path whose records do not hold, or that could not be checked again after review. */
export async function requireFastPath(
  { run, file, state }: { run: Run; file: string; state?: RunState },
  spec: RunSpec,
  head: string,
): Promise<void> {
  if (!spec.manifest.fast_path) return;
  const folders = [run.recordFolder(spec.recordFolder), path.dirname(path.resolve(run.repo.workTree, file))];
  const violations = await checkFastPath(spec.manifest, {
    mode: 'pre-dispatch',
    readCommitted: committedAt(run.repo, state?.base ?? head),
    receiptExists: !state && folders.some((folder) => existsSync(path.join(folder, RECEIPT))),
  });
  if (!signer(spec)) {
    violations.push(
      'fast_path needs review by claude with an Opus model. Turn that on, or remove fast_path to run this as an ordinary job.',
    );
  }
  if (violations.length > 0)
    throw new SetupError(violations.map((message) => ({ severity: 'error', file, message })));
}

/** Writes the review's receipt, and checks the fast path again with the receipt as it is on disk. */
export async function closeFastPath(context: RunContext): Promise<RunEvent> {
  const violations = await checkAfterReview(context).catch((error: unknown) => [messageOf(error)]);
  return { type: 'fast-path-finished', violations };
}

async function checkAfterReview({ run, state, pool }: RunContext): Promise<string[]> {
  const { spec, manifest } = state;
  const reviewer = signer(spec);
  const job = jobState(state, manifest.jobs[0]?.id ?? '');
  const review = reviewer && hasReviewed(job, reviewer.name) ? job.reviews.get(reviewer.name) : undefined;
  const objects =
    (typeof review === 'object' && review.findings.some((it) => it.disposition !== 'accept')) ||
    job.findings.some(blocksApply);
  const facts: ReceiptFacts = {
    runId: run.id,
    manifestText: readInput(manifestFileOf(run, spec.recordFolder)),
    baseline: state.base,
    finalDiff: await unifiedDiff(run.repo, state.base, state.tip),
    reviewerBackend: reviewer?.vendor ?? '',
    reviewerTier: 'deep',
    reviewerModel: reviewer ? deepModel(reviewer) : '',
    worktree: path.basename(pool.folder),
    attempt: job.attempts.length,
    verdict: !review ? 'error' : objects ? 'issues' : 'approved',
    rationale: 'One job changed one file, so there is nothing to integrate.',
  };
  const file = path.join(run.recordFolder(spec.recordFolder), RECEIPT);
  writeAtomically(file, toJson(makeReceipt(manifest, facts)));
  const receipt: unknown = JSON.parse(readInput(file));
  const violations = await checkFastPath(manifest, {
    mode: 'post-review',
    readCommitted: committedAt(run.repo, state.base),
    receipt,
    expected: facts,
  });
  const extra = job.landed?.files.filter((it) => it !== manifest.jobs[0]?.write_allowed[0]) ?? [];
  return [
    ...violations,
    ...extra.map((it) => `The change includes ${it}, and a fast path may change one file only.`),
  ];
}
