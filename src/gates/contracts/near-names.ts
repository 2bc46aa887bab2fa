const MAX_SUGGESTIONS = 3;
const LEAST_LIKENESS = 0.45;

function pairsOf(name: string): Set<string> {
  const letters = ` ${name.toLowerCase().replace(/[-_]/g, '')} `;
  return new Set(Array.from(letters.slice(1), (_, at) => letters.slice(at, at + 2)));
}

/** The known names that share the most pairs of letters with this one, nearest first. */
export function nearNames(name: string, known: Iterable<string>): string[] {
  const pairs = pairsOf(name);
  return [...new Set(known)]
    .map((other) => {
      const theirs = pairsOf(other);
      const shared = [...theirs].filter((pair) => pairs.has(pair)).length;
      return { other, likeness: (2 * shared) / (pairs.size + theirs.size) };
    })
    .filter(({ other, likeness }) => other !== name && likeness >= LEAST_LIKENESS)
    .sort((a, b) => b.likeness - a.likeness)
    .slice(0, MAX_SUGGESTIONS)
    .map(({ other }) => other);
}

export const suggestion = (near: readonly string[]): string =>
  near.length > 0 ? ` Did you mean ${near.join(' or ')}?` : '';
