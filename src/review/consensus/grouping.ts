import { LARGEST_BONUS, mayBeTwoSides, profilesOf, similarity, type Claim, type Profile } from './similarity';
import { dotProduct } from './terms';

/** Bounds on the work per claim, which only a flood of near-identical findings reaches. */
const MAX_LINKS = 8;
const MAX_COMPARED = 8;
/** A vendor's second finding that fits a group much worse than the first is about something else nearby. */
const SECOND_SIDE_SHARE = 2 / 3;

interface Link {
  a: Profile;
  b: Profile;
  score: number;
}

/** For one term: the positions of the claims that have it, and its weight in each. The first `filled` are set. */
interface Posting {
  holders: Int32Array;
  weights: Float64Array;
  filled: number;
}

function emptyPostings(profiles: readonly Profile[]): Posting[] {
  const sizes: number[] = [];
  for (const { terms } of profiles) for (const term of terms) sizes[term] = (sizes[term] ?? 0) + 1;
  return sizes.map((size) => ({ holders: new Int32Array(size), weights: new Float64Array(size), filled: 0 }));
}

/** Adds the term's part to the claim's dot product with each earlier holder, and enters the claim as one. */
function accumulate(dots: Float64Array, posting: Posting, position: number, weight: number) {
  const { holders, weights, filled } = posting;
  for (let at = 0; at < filled; at++) {
    const holder = holders[at] ?? 0;
    dots[holder] = (dots[holder] ?? 0) + weight * (weights[at] ?? 0);
  }
  holders[filled] = position;
  weights[filled] = weight;
  posting.filled++;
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
  let needed = threshold;
  for (let at = 0; at < dots.length; at++) {
    const dot = dots[at] ?? 0;
    const bonus = fileName !== 0 && fileName === fileNames[at] ? LARGEST_BONUS : 0;
    if (dot < (needed - bonus) * length * (lengths[at] ?? 0)) continue;
    const b = profiles[at] ?? a;
    const score = similarity(a, b, dot);
    if (score < threshold || score <= floor) continue;
    let rank = best.length;
    while ((best[rank - 1]?.score ?? Infinity) < score) rank--;
    best.splice(rank, 0, { a, b, score });
    if (best.length > MAX_LINKS) best.pop();
    floor = best[MAX_LINKS - 1]?.score ?? floor;
    needed = Math.max(threshold, floor);
  }
  return best;
}

/** Each claim's best matches among those before it. An index by term gives all its dot products in one sweep. */
function findLinks(profiles: readonly Profile[], threshold: number): Link[] {
  const postings = emptyPostings(profiles);
  const fileNames = Int32Array.from(profiles, (it) => it.fileName);
  const lengths = Float64Array.from(profiles, (it) => it.length);
  const buffer = new Float64Array(profiles.length);
  return profiles.flatMap((profile, position) => {
    const dots = buffer.subarray(0, position).fill(0);
    profile.terms.forEach((term, at) => {
      const posting = postings[term];
      if (posting) accumulate(dots, posting, position, profile.weights[at] ?? 0);
    });
    return bestLinks(profile, { profiles, fileNames, lengths }, dots, threshold);
  });
}

interface Group {
  members: Profile[];
  /** The score of its best link. */
  best: number;
}

function belongTogether(ours: Group, theirs: Group, threshold: number): boolean {
  const pairs = ours.members
    .slice(0, MAX_COMPARED)
    .flatMap((a) => theirs.members.slice(0, MAX_COMPARED).map((b) => [a, b, dotProduct(a, b)] as const));
  const mean = (some: typeof pairs) => some.reduce((sum, pair) => sum + similarity(...pair), 0) / some.length;
  if (mean(pairs) >= threshold) return true;
  const others = pairs.filter((pair) => !mayBeTwoSides(...pair));
  if (others.length === 0 || others.length === pairs.length) return false;
  return mean(others) >= Math.max(threshold, SECOND_SIDE_SHARE * Math.max(ours.best, theirs.best));
}

/**
 * Groups the claims that report one defect, best match first. Groups join only if they match on average,
 * so a finding that touches on two defects does not chain them. Ties go by the order of `claims`.
 */
export function groupClaims(claims: readonly Claim[], threshold: number): Claim[][] {
  const profiles = profilesOf(claims);
  const groupOf = new Map<Profile, Group>(profiles.map((it) => [it, { members: [it], best: 0 }]));
  for (const { a, b, score } of findLinks(profiles, threshold).sort((x, y) => y.score - x.score)) {
    const [small, large] = [a, b]
      .flatMap((profile) => groupOf.get(profile) ?? [])
      .sort((x, y) => x.members.length - y.members.length);
    if (!small || !large || small === large || !belongTogether(small, large, threshold)) continue;
    large.best = Math.max(large.best, small.best, score);
    for (const profile of small.members) {
      large.members.push(profile);
      groupOf.set(profile, large);
    }
  }
  return [...new Set(groupOf.values())].map(({ members }) => members.map(({ claim }) => claim));
}
