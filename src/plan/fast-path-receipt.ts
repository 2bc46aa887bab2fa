import { createHash } from 'node:crypto';
import { isMap } from '../base/schemas';
import type { Manifest } from './manifest';

/** What the run knows of a fast path's review. */
export interface ReceiptFacts {
  runId: string;
  /** The text of the run's manifest.yaml. */
  manifestText: string;
  baseline: string;
  /** `git diff --no-color` of the result against the baseline. */
  finalDiff: string;
  reviewerBackend: string;
  reviewerTier: string;
  reviewerModel: string;
  worktree: string;
  attempt: number;
  verdict: 'approved' | 'issues' | 'error';
  rationale: string;
}

export const digestOf = (content: string | Buffer): string =>
  `sha256:${createHash('sha256').update(content).digest('hex')}`;

/** Sorted keys and no spaces, which is the form that Compound V takes digests of. */
function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join(',')}]`;
  if (!isMap(value)) return JSON.stringify(value);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  const members = keys.sort().map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`);
  return `{${members.join(',')}}`;
}

/** The digest that a record carries of all its other fields. */
export const sealOf = (record: object): string => digestOf(canonical({ ...record, digest: undefined }));

const bindings = (manifest: Manifest, facts: ReceiptFacts) => ({
  run_id: facts.runId,
  pre_eval_id: manifest.fast_path?.pre_eval_id,
  manifest_digest: digestOf(facts.manifestText),
  baseline_sha: facts.baseline,
  final_diff_digest: digestOf(facts.finalDiff),
  reviewer_backend: facts.reviewerBackend,
  reviewer_tier: facts.reviewerTier,
  reviewer_model: facts.reviewerModel,
  worktree: facts.worktree,
  attempt_id: facts.attempt,
  verdict: facts.verdict,
});

/** The content of review/receipt.json. */
export function makeReceipt(manifest: Manifest, facts: ReceiptFacts): object {
  const receipt = {
    ...bindings(manifest, facts),
    ts: new Date().toISOString().replace(/\.\d+Z$/, 'Z'),
    integration_rationale: facts.rationale,
  };
  return { ...receipt, digest: sealOf(receipt) };
}

export function checkReceipt(manifest: Manifest, receipt: unknown, expected: ReceiptFacts): string[] {
  if (!isMap(receipt)) return ['There is no readable review/receipt.json. Review the run.'];
  const stale = Object.entries(bindings(manifest, expected)).filter(
    ([key, value]) => String(receipt[key]) !== String(value),
  );
  const missing = ['ts', 'integration_rationale'].filter((key) => !receipt[key]);
  const isByOpus = receipt.reviewer_backend === 'claude' && /opus/i.test(String(receipt.reviewer_model));
  return [
    ...stale.map(([key]) => `The ${key} of the review receipt is not this run's. Review the run again.`),
    ...missing.map((key) => `The review receipt has no ${key}. Review the run again.`),
    receipt.digest !== sealOf(receipt) &&
      'The review receipt does not match its digest. Review the run again.',
    receipt.verdict !== 'approved' && 'The review did not approve the change. Fix it and review again.',
    !isByOpus &&
      'The review was not by claude with an Opus model, as fast_path requires. Review it with one.',
  ].filter((violation) => violation !== false);
}
