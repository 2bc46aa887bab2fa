/** "12.5" is 1250 cents. Whole cents keep sums exact. */
export function parseAmount(text) {
  const match = /^(\d+)(?:\.(\d\d?))?$/.exec(text);
  if (!match) throw new Error(`"${text}" is not an amount`);
  return Number(match[1]) * 100 + Number((match[2] ?? '').padEnd(2, '0'));
}
