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

/** Each claim's best matches among those before it. An index by term gives all its dot products in one sweep. */
function findLinks(profiles: readonly Profile[], threshold: number): Link[] {
  const holders = new Map<number, { positions: number[]; weights: number[] }>();
  const dots = new Float64Array(profiles.length);
  return profiles.flatMap((a, position) => {
    dots.fill(0, 0, position);
    a.terms.forEach((term, index) => {
      const weight = a.weights[index] ?? 0;
      const { positions, weights } = holders.get(term) ?? { positions: [], weights: [] };
      holders.set(term, { positions, weights });
      for (let n = 0; n < positions.length; n++) {
        const at = positions[n] ?? 0;
        dots[at] = (dots[at] ?? 0) + weight * (weights[n] ?? 0);
      }
      positions.push(position);
      weights.push(weight);
    });
    let best: Link[] = [];
    for (let at = 0, floor = 0; at < position; at++) {
      const b = profiles[at] ?? a;
      const dot = dots[at] ?? 0;
      const bonus = a.fileName && a.fileName === b.fileName ? LARGEST_BONUS : 0;
      // Most pairs cannot score enough, wherever they point.
      const isFar = dot < (Math.max(threshold, floor) - bonus) * a.length * b.length;
      if (isFar && !(a.missingTests && b.missingTests)) continue;
      const score = similarity(a, b, dot);
      if (score < threshold || score <= floor) continue;
      best = [...best, { a, b, score }].sort((x, y) => y.score - x.score).slice(0, MAX_LINKS);
      floor = best[MAX_LINKS - 1]?.score ?? 0;
    }
    return best;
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
