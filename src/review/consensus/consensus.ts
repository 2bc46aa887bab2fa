import { gravity, type Disposition, type Finding, type VendorFinding } from '../../base/finding';
import { addToList, withoutUndefined } from '../../base/values';
import { groupClaims } from './grouping';
import { isSameFile, type Claim } from './similarity';

export interface VendorFindings {
  vendor: string;
  file: string;
  findings: readonly VendorFinding[];
  /** What was reviewed, as a saved file names it. */
  target?: string;
  /** Whose vote this is, when `vendor` is another name for them, such as a model's. */
  voter?: string;
  /** The file records a review that failed, so its lack of findings means nothing. */
  error?: string;
  /** Indexes that the fact-check removed. They are left out, and the others keep their index. */
  removed?: number[];
  /** Files on which the vendor is no voter. Its findings there stay members and cast no vote. */
  ineligible?: string[];
}

export const MATCH_THRESHOLD = 0.325;

const MILDEST_FIRST: Disposition[] = ['accept', 'fix', 'regenerate', 'escalate'];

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

/** A vendor that says one thing twice votes once, and its stricter word stands. */
function tally(claims: Claim[], file: string | undefined): Pick<Finding, 'status' | 'disposition'> {
  const mildestFirst = claims.toSorted((a, b) => strictness(a) - strictness(b));
  const eligible = mildestFirst.filter(({ ineligible, finding }) => {
    const subject = finding.file_path ?? file;
    return subject === undefined || !ineligible?.some((skipped) => isSameFile(skipped, subject, finding));
  });
  const voting = eligible.length > 0 ? eligible : mildestFirst.slice(-1);
  const votes = new Map(voting.map(({ voter, finding }) => [voter, finding.disposition]));
  const [disposition = 'escalate', dissent] = new Set(votes.values());
  if (dissent) return { status: 'disagreement', disposition: 'escalate' };
  return { status: votes.size > 1 ? 'confirmed' : 'unconfirmed', disposition };
}

function toFinding(group: Claim[]): Finding {
  const claims = group.toSorted(byOrigin);
  const ranked = claims
    .toSorted((a, b) => gravity(b.finding) - gravity(a.finding) || strictness(b) - strictness(a))
    .map(({ finding }) => finding);
  const lead = ranked.reduce((first) => first);
  const [place = lead] = ranked.toSorted((a, b) => certainty(b) - certainty(a) || width(a) - width(b));
  const { status, disposition } = tally(claims, place.file_path);
  return withoutUndefined<Finding>({
    status,
    type: lead.type,
    criticality: lead.criticality,
    disposition,
    description: lead.description,
    resolution: ranked.find((it) => it.resolution)?.resolution,
    file_path: place.file_path ?? null,
    line_range: place.file_path === undefined ? null : (place.line_range ?? null),
    reported_path: place.file_path ? undefined : ranked.find((it) => it.reported_path)?.reported_path,
    criterion: lead.criterion,
    members: claims.map(({ vendor, file, index, finding }) => ({
      vendor,
      file,
      index,
      disposition: finding.disposition,
      description: finding.description,
    })),
  });
}

function claimsOf({ vendor, voter = vendor, file, findings, removed, ineligible }: VendorFindings): Claim[] {
  const gone = new Set(removed);
  return findings.flatMap((finding, index) =>
    gone.has(index) ? [] : [{ vendor, voter, file, index, finding, ineligible }],
  );
}

/** Criteria of one plan share most of their words, so only their exact text tells them apart. */
function byCriterion(claims: readonly Claim[]): Claim[][] {
  const groups = new Map<string, Claim[]>();
  for (const claim of claims) {
    const { criterion } = claim.finding;
    if (criterion !== undefined) addToList(groups, criterion, claim);
  }
  return [...groups.values()];
}

/** One finding for each defect, most critical first. The order of `sources` makes no difference. */
export function mergeFindings(sources: readonly VendorFindings[], threshold = MATCH_THRESHOLD): Finding[] {
  const claims = sources.flatMap(claimsOf).sort(byOrigin);
  const defects = claims.filter(({ finding }) => finding.criterion === undefined);
  return [...byCriterion(claims), ...groupClaims(defects, threshold)]
    .map(toFinding)
    .sort(
      (a, b) =>
        gravity(b) - gravity(a) ||
        compareText(a.file_path ?? '', b.file_path ?? '') ||
        (a.line_range?.start ?? 0) - (b.line_range?.start ?? 0),
    );
}
