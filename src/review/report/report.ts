import { blocksApply, type Finding } from '../../base/finding';
import { count } from '../../base/text';

export type ReportedFinding = Finding & { id?: string; job?: string; fix?: string; dismissal?: string };

/** All that a review came to. Each format is made from this alone. */
export interface ReviewReport {
  target: string;
  verdict: string;
  /** The verdict of each pass, by its name. */
  passes?: Record<string, string>;
  reviewers: {
    vendor: string;
    success: boolean;
    error?: string | null;
    findings_count: number;
    job?: string;
  }[];
  quorum: { requested: number; received: number; met: boolean };
  /** The findings that are still open. */
  findings: ReportedFinding[];
  /** Dismissed, or else fixed. */
  closed?: ReportedFinding[];
  criteria?: {
    criterion: string;
    met: boolean;
    evidence: { vendor: string; met: boolean; evidence: string }[];
  }[];
  excluded?: { path: string; reason: string }[];
  /** What the fact-check took out. */
  removed?: { vendor: string; description: string; file_path?: string; reason: string }[];
}

const SCHEMA_VERSION = 1;

const STATUS_WORDS = { confirmed: 'Confirmed', unconfirmed: 'Unconfirmed', disagreement: 'Disagreement' };

function summaryOf({ findings }: ReviewReport) {
  const having = (status: Finding['status']) => findings.filter((it) => it.status === status).length;
  return {
    total_unique_findings: findings.length,
    confirmed_count: having('confirmed'),
    unconfirmed_count: having('unconfirmed'),
    disagreement_count: having('disagreement'),
    blocking_count: findings.filter(blocksApply).length,
  };
}

/** Every field is always there, so that a program need not test for it. */
export function reportJson(report: ReviewReport) {
  const { target, verdict, passes = {}, reviewers, quorum, findings } = report;
  const { closed = [], criteria = [], excluded = [], removed = [] } = report;
  return {
    ...{ schema_version: SCHEMA_VERSION, target, verdict, passes, reviewers, quorum },
    ...{ summary: summaryOf(report), findings, closed, criteria, excluded, removed },
  };
}

export function describeCounts(report: ReviewReport): string {
  const { confirmed_count, disagreement_count, unconfirmed_count } = summaryOf(report);
  if (report.findings.length === 0) return 'No open findings';
  return (
    `${count(report.findings.length, 'finding')}: ${confirmed_count} confirmed, ` +
    `${disagreement_count} in disagreement, ${unconfirmed_count} unconfirmed`
  );
}

/** Who stands behind a finding, as a sentence without its full stop. */
export function describeSupport({ status, members, single_vendor }: Finding): string {
  const vendors = [...new Set(members.map((it) => it.vendor))].join(', ');
  return `${STATUS_WORDS[status]}${single_vendor ? ' (single-vendor)' : ''}, reported by ${vendors}`;
}
