import { blocksApply } from '../../base/finding';
import { listSome } from '../../base/text';
import { withoutUndefined } from '../../base/values';
import { mergeFindings, type VendorFindings } from '../consensus/consensus';
import type { ReviewReport } from './report';

const QUORUM = 2;

const voters = (sources: readonly VendorFindings[]) =>
  new Set(sources.map((it) => it.voter ?? it.vendor)).size;

function removals({ vendor, findings, removed = [] }: VendorFindings) {
  const reason = 'The fact-check removed it.';
  return findings
    .filter((_, index) => removed.includes(index))
    .map(({ description, file_path }) => withoutUndefined({ vendor, description, file_path, reason }));
}

/** What saved findings files come to by themselves, with no cross-check and no dismissals. */
export function reportOnFiles(sources: readonly VendorFindings[]): ReviewReport {
  const findings = mergeFindings(sources);
  const requested = Math.min(QUORUM, voters(sources));
  const received = voters(sources.filter((it) => it.error === undefined));
  const met = received >= requested;
  return {
    target: listSome([...new Set(sources.map((it) => it.target ?? it.file))], 3),
    verdict: findings.some(blocksApply) ? 'blocked' : met ? 'pass' : 'incomplete',
    reviewers: sources.map(({ vendor, error, findings: own }) => ({
      vendor,
      success: error === undefined,
      error: error ?? null,
      findings_count: own.length,
    })),
    quorum: { requested, received, met },
    findings,
    removed: sources.flatMap(removals),
  };
}
