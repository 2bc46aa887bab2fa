/** Mulberry32, so that every run damages the same places. */
export function seeded(seed) {
  return (below) => {
    seed = (seed + 0x6d2b79f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), seed | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) % below;
  };
}

const withLines = (text, pick, ...added) => {
  const lines = text.split('\n');
  return lines.toSpliced(pick(lines.length), 0, ...added).join('\n');
};

/** None knows the language, so some damage lands in a comment or a string and leaves the file sound. */
export const DAMAGE = {
  bracket(text, pick) {
    const brackets = [...text.matchAll(/[()[\]{}]/g)];
    if (brackets.length === 0) return undefined;
    const { index } = brackets[pick(brackets.length)];
    return text.slice(0, index) + text.slice(index + 1);
  },
  cut: (text, pick) => text.slice(0, (text.length >> 1) + pick(Math.max(text.length >> 1, 1))),
  conflict: (text, pick) => withLines(text, pick, '<<<<<<< HEAD', '=======', '>>>>>>> other'),
  fence: (text) => `${text}\n\`\`\`\n`,
};
