import { LARGEST_BONUS, profilesOf, similarity, type Claim, type Profile } from './similarity';
import { dotProduct } from './terms';

/** Bounds on the work per claim, which only a flood of near-identical findings reaches. */
const MAX_LINKS = 8;
const MAX_COMPARED = 8;

interface Link {
  a: Profile;
  b: Profile;
  score: number;
}

/** For one term: the positions of the claims that have it, and its weight in each. */
interface Posting {
  holders: number[];
  weights: number[];
}

function accumulate(dots: Float64Array, { holders, weights }: Posting, weight: number) {
  for (let at = 0; at < holders.length; at++) {
    const holder = holders[at] ?? 0;
    dots[holder] = (dots[holder] ?? 0) + weight * (weights[at] ?? 0);
  }
}

/** What rules out most pairs is also held in flat arrays, which are far quicker to scan than objects. */
interface Candidates {
  profiles: readonly Profile[];
  fileNames: Int32Array;
  lengths: Float64Array;
}

function bestLinks(a: Profile, candidates: Candidates, dots: Float64Array, threshold: number): Link[] {
  const { profiles, fileNames, lengths } = candidates;
  const { fileName, length } = a;
  const best: Link[] = [];
  let floor = -Infinity;
  for (let at = 0; at < dots.length; at++) {
    const dot = dots[at] ?? 0;
    const bonus = fileName === fileNames[at] ? LARGEST_BONUS : 0;
    if (dot < (Math.max(threshold, floor) - bonus) * length * (lengths[at] ?? 0)) continue;
    const b = profiles[at] ?? a;
    const score = similarity(a, b, dot);
    if (score < threshold || score <= floor) continue;
    let rank = best.length;
    while ((best[rank - 1]?.score ?? Infinity) < score) rank--;
    best.splice(rank, 0, { a, b, score });
    if (best.length > MAX_LINKS) best.pop();
    floor = best[MAX_LINKS - 1]?.score ?? floor;
  }
  return best;
}

/** Each claim's best matches among those before it. An index by term gives all its dot products in one sweep. */
function findLinks(profiles: readonly Profile[], threshold: number): Link[] {
  const postings = new Map<number, Posting>();
  const fileNames = Int32Array.from(profiles, (it) => it.fileName);
  const lengths = Float64Array.from(profiles, (it) => it.length);
  const buffer = new Float64Array(profiles.length);
  return profiles.flatMap((profile, position) => {
    const dots = buffer.subarray(0, position).fill(0);
    profile.terms.forEach((term, at) => {
      const weight = profile.weights[at] ?? 0;
      let posting = postings.get(term);
      if (!posting) postings.set(term, (posting = { holders: [], weights: [] }));
      accumulate(dots, posting, weight);
      posting.holders.push(position);
      posting.weights.push(weight);
    });
    return bestLinks(profile, { profiles, fileNames, lengths }, dots, threshold);
  });
}

function meanSimilarity(ours: readonly Profile[], theirs: readonly Profile[]): number {
  const scores = ours
    .slice(0, MAX_COMPARED)
    .flatMap((a) => theirs.slice(0, MAX_COMPARED).map((b) => similarity(a, b, dotProduct(a, b))));
  return scores.reduce((sum, score) => sum + score, 0) / scores.length;
}

/**
 * Groups the claims that report one defect, best match first. Groups join only if they match on average,
 * so a finding that touches on two defects does not chain them. Ties go by the order of `claims`.
 */
export function groupClaims(claims: readonly Claim[], threshold: number): Claim[][] {
  const profiles = profilesOf(claims);
  const groupOf = new Map(profiles.map((profile) => [profile, [profile]]));
  for (const { a, b } of findLinks(profiles, threshold).sort((x, y) => y.score - x.score)) {
    const [small = [], large = []] = [groupOf.get(a) ?? [], groupOf.get(b) ?? []].sort(
      (x, y) => x.length - y.length,
    );
    if (small === large || meanSimilarity(small, large) < threshold) continue;
    for (const profile of small) {
      large.push(profile);
      groupOf.set(profile, large);
    }
  }
  return [...new Set(groupOf.values())].map((group) => group.map(({ claim }) => claim));
}
