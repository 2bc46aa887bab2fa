import type { Finding, VendorFinding, Vote } from '../../base/finding';
import type { CiReport } from '../../github/ci';
import type { FactCheck } from '../../review/checks/fact-check';
import type { PacketMetadata } from '../../review/packets/packets';
import type { Review } from '../../review/reviewer';

export type ReviewResult = Review & {
  factCheck?: FactCheck;
  /** Every file was excluded, so no call was made. */
  unread?: boolean;
};

/** `job` names the panel: a job's id, a batch of jobs, or a round of the integration pass. */
export type PanelEvent = { job: string } & (
  | { type: 'review-started'; reviewer: string; vendor: string; quorum: number }
  | { type: 'review-deferred'; reviewer: string }
  | { type: 'review-briefed'; ci: CiReport }
  | { type: 'review-packed'; metadata: PacketMetadata }
  /** The answer to one packet. */
  | { type: 'review-answered'; reviewer: string; part: Review }
  /** `merged` is the consensus of the panel so far. Earlier dismissals (`carried`) and `votes` hold for it too. */
  | ({
      type: 'review-finished';
      reviewer: string;
      merged: Finding[];
      carried?: [string, string][];
      votes?: [string, Vote[]][];
    } & ReviewResult)
);

/** All the reviews of one change. */
export interface Panel {
  landed?: { commit: string; parent: string; files: string[] };
  /** As it was when the first reviewer started, so that all are told the same. */
  ci?: CiReport;
  packets?: PacketMetadata;
  /** By reviewer. */
  reviews: Map<string, ReviewResult | 'running'>;
  /** Paid for, and not yet part of a finished review. */
  answers: Map<string, Review[]>;
  /** What a reviewer that is asked again had reported. Its silence the next time takes nothing back. */
  kept: Map<string, VendorFinding[]>;
  /** Each reviewer that was ever asked, with its vendor, and how many vendors had to answer. */
  vendors: Map<string, string>;
  quorum: number;
  findings: Finding[];
}

export const emptyPanel = (): Panel => ({
  reviews: new Map(),
  answers: new Map(),
  kept: new Map(),
  vendors: new Map(),
  quorum: 0,
  findings: [],
});

export const finishedReviews = ({ reviews }: Pick<Panel, 'reviews'>): [string, ReviewResult][] =>
  [...reviews].flatMap(([reviewer, review]) => (review === 'running' ? [] : [[reviewer, review]]));

export function hasReviewed({ reviews }: Panel, reviewer: string): boolean {
  const review = reviews.get(reviewer) ?? 'running';
  return review !== 'running' && review.error === undefined;
}

/** How many vendors are voters on the file that has the fewest. */
export function vendorsHeard(panel: Panel): number {
  const heard = finishedReviews(panel).filter(([, review]) => review.error === undefined);
  const votersOn = (file?: string) =>
    new Set(
      heard.flatMap(([name, { ineligible }]) =>
        file && ineligible?.includes(file) ? [] : panel.vendors.get(name),
      ),
    ).size;
  return heard
    .flatMap(([, review]) => review.ineligible ?? [])
    .reduce((fewest, file) => Math.min(fewest, votersOn(file)), votersOn());
}

/** The findings that the fact-check disproved, and those that only repeat one which a fix left open. */
export const removedBy = ({ factCheck, fixes = [] }: ReviewResult): number[] => [
  ...(factCheck?.decisions.filter((it) => it.verdict === 'removed').map((it) => it.index) ?? []),
  ...fixes.flatMap((it) => it.repeat ?? []),
];

export function foldPanel(panel: Panel, event: PanelEvent): void {
  switch (event.type) {
    case 'review-started':
      panel.reviews.set(event.reviewer, 'running');
      panel.vendors.set(event.reviewer, event.vendor);
      panel.quorum = Math.max(panel.quorum, event.quorum);
      break;
    case 'review-deferred':
      panel.reviews.delete(event.reviewer);
      break;
    case 'review-briefed':
      panel.ci = event.ci;
      break;
    case 'review-packed':
      panel.packets = event.metadata;
      break;
    case 'review-answered':
      panel.answers.set(event.reviewer, [...(panel.answers.get(event.reviewer) ?? []), event.part]);
      break;
    case 'review-finished':
      panel.reviews.set(event.reviewer, event);
      if (event.error === undefined) panel.answers.delete(event.reviewer);
      panel.findings = event.merged;
      break;
  }
}

/** Those who failed are asked again, and so are those whose skipped files left the quorum short. */
export function reopenPanel(panel: Panel): void {
  const isShort = vendorsHeard(panel) < panel.quorum;
  for (const [reviewer, { error, ineligible, findings }] of finishedReviews(panel)) {
    if (error === undefined && !(isShort && ineligible?.length)) continue;
    panel.reviews.delete(reviewer);
    panel.kept.set(reviewer, findings);
  }
}
