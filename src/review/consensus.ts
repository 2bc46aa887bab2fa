import { CRITICALITIES, type Disposition, type Finding, type VendorFinding } from '../base/finding';
import { groupClaims } from './grouping';
import type { Claim } from './similarity';
import { withoutUndefined } from './vendor-finding';

export interface VendorFindings {
  vendor: string;
  file: string;
  findings: readonly VendorFinding[];
  /** Whose vote this is, when `vendor` is another name for them, such as a model's. */
  voter?: string;
  /** The file records a review that failed, so its lack of findings means nothing. */
  error?: string;
}

export const MATCH_THRESHOLD = 0.325;

const MILDEST_FIRST: Disposition[] = ['accept', 'fix', 'regenerate', 'escalate'];

const gravity = ({ criticality }: Pick<Finding, 'criticality'>) => CRITICALITIES.indexOf(criticality);
const strictness = ({ finding }: Claim) => MILDEST_FIRST.indexOf(finding.disposition);
const compareText = (a: string, b: string) => (a < b ? -1 : Number(a > b));

const byOrigin = (a: Claim, b: Claim) =>
  compareText(a.vendor, b.vendor) ||
  compareText(a.file, b.file) ||
  a.index - b.index ||
  compareText(JSON.stringify(a), JSON.stringify(b));

/** Lines that were found by their code beat lines that were counted, which beat a bare file. */
function certainty({ file_path, line_range, line_resolution }: VendorFinding): number {
  if (file_path === undefined) return 0;
  if (!line_range) return 1;
  return line_resolution === 'hunk_new' || line_resolution === 'file' ? 3 : 2;
}

const width = ({ line_range }: VendorFinding) => (line_range ? line_range.end - line_range.start : 0);

function toFinding(group: Claim[]): Finding {
  const claims = group.toSorted(byOrigin);
  // A vendor that says one thing twice votes once, and its stricter word stands.
  const mildestFirst = claims.toSorted((a, b) => strictness(a) - strictness(b));
  const votes = new Map(mildestFirst.map(({ voter, finding }) => [voter, finding.disposition]));
  const [disposition = 'escalate', dissent] = new Set(votes.values());
  const ranked = claims
    .toSorted((a, b) => gravity(b.finding) - gravity(a.finding) || strictness(b) - strictness(a))
    .map(({ finding }) => finding);
  const lead = ranked.reduce((first) => first);
  const [place = lead] = ranked.toSorted((a, b) => certainty(b) - certainty(a) || width(a) - width(b));
  return withoutUndefined<Finding>({
    status: dissent ? 'disagreement' : votes.size > 1 ? 'confirmed' : 'unconfirmed',
    type: lead.type,
    criticality: lead.criticality,
    disposition: dissent ? 'escalate' : disposition,
    description: lead.description,
    resolution: ranked.find((it) => it.resolution)?.resolution,
    file_path: place.file_path ?? null,
    line_range: place.file_path === undefined ? null : (place.line_range ?? null),
    reported_path: place.file_path ? undefined : ranked.find((it) => it.reported_path)?.reported_path,
    members: claims.map(({ vendor, file, index, finding }) => ({
      vendor,
      file,
      index,
      disposition: finding.disposition,
      description: finding.description,
    })),
  });
}

/** One finding for each defect, most critical first. The order of `sources` makes no difference. */
export function mergeFindings(sources: readonly VendorFindings[], threshold = MATCH_THRESHOLD): Finding[] {
  const claims = sources.flatMap(({ vendor, voter = vendor, file, findings }) =>
    findings.map((finding, index) => ({ vendor, voter, file, index, finding })),
  );
  return groupClaims(claims.sort(byOrigin), threshold)
    .map(toFinding)
    .sort(
      (a, b) =>
        gravity(b) - gravity(a) ||
        compareText(a.file_path ?? '', b.file_path ?? '') ||
        (a.line_range?.start ?? 0) - (b.line_range?.start ?? 0),
    );
}
