const ID = String.raw`\b([a-z]{1,12}(?:[-_][a-z]{1,12}){0,2})[-_]?(\d+(?:\.\d+){0,5})\b`;
const NUMBERED = String.raw`\b(?:requirements?|reqs?)[: #]+(\d+(?:\.\d+){0,5}(?:, ?\d+(?:\.\d+){0,5})*)`;
const OPENS_WITH_ID = new RegExp(String.raw`^[\W\d]{0,12}(?:id\W{1,4})?(?:${NUMBERED}|${ID})`, 'i');
const OPENS_WITH_NUMBER = /^[#\s|*-]*(\d+(?:\.\d+){0,5})[.)\s]/;

const spell = (prefix: string, number: string) =>
  `${prefix.toLowerCase().replace(/^r(eq(uirement)?)?$/, 'req')}-${number.replace(/\b0+(?=\d)/g, '')}`;

/** Whatever may be a requirement's id, in one spelling: `REQ-007` and "Requirement 7" are both `req-7`. */
export function idsIn(text: string): string[] {
  return [...text.matchAll(new RegExp(`${NUMBERED}|${ID}`, 'gi'))].flatMap(
    ([, numbers, prefix = '', number = '']) =>
      numbers?.split(/, ?/).map((it) => spell('req', it)) ?? spell(prefix, number),
  );
}

/** `req-1.2` gives itself and `req-1`. */
export const lineage = (id: string): string[] =>
  id.split('.').map((_, n, parts) => parts.slice(0, n + 1).join('.'));

export const statedId = (text: string): string | undefined => idsIn(OPENS_WITH_ID.exec(text)?.[0] ?? '')[0];

export function idOf(text: string): string | undefined {
  const number = OPENS_WITH_NUMBER.exec(text)?.[1];
  return statedId(text) ?? (number && spell('req', number));
}
