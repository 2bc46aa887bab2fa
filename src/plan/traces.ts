import { parseMarkdown } from './markdown/blocks';

const CITED_ID = String.raw`\b([a-z]{1,12}(?:[-_][a-z]{1,12}){0,2})[-_]?(\d+(?:\.\d+){0,5})\b`;
const NUMBERED = String.raw`\b(?:requirements?|reqs?)[: #]+(\d+(?:\.\d+){0,5}(?:, ?\d+(?:\.\d+){0,5})*)`;
const OPENS_WITH_CITED_ID = new RegExp(
  String.raw`^[\W\d]{0,12}(?:id\W{1,4})?(?:${NUMBERED}|${CITED_ID})`,
  'i',
);
const OPENS_WITH_NUMBER = /^[#\s|*-]*(\d+(?:\.\d+){0,5})[.)\s]/;

const spell = (prefix: string, number: string) =>
  `${prefix.toLowerCase().replace(/^r(eq(uirement)?)?$/, 'req')}-${number.replace(/\b0+(?=\d)/g, '')}`;

/** Whatever may be a requirement's id, in one spelling: `REQ-007` and "Requirement 7" are both `req-7`. */
export function idsIn(text: string): string[] {
  return [...text.matchAll(new RegExp(`${NUMBERED}|${CITED_ID}`, 'gi'))].flatMap(
    ([, numbers, prefix = '', number = '']) =>
      numbers?.split(/, ?/).map((it) => spell('req', it)) ?? spell(prefix, number),
  );
}

/** `req-1.2` gives itself and `req-1`. */
export const lineage = (id: string): string[] =>
  id.split('.').map((_, n, parts) => parts.slice(0, n + 1).join('.'));

export const statedId = (text: string): string | undefined =>
  idsIn(OPENS_WITH_CITED_ID.exec(text)?.[0] ?? '')[0];

export function idOf(text: string): string | undefined {
  const number = OPENS_WITH_NUMBER.exec(text)?.[1];
  return statedId(text) ?? (number && spell('req', number));
}

const ID = String.raw`[a-z]+(?:[-_][a-z]+)*[-_]?\d+(?:\.\d+)*|requirement\s+\d+(?:\.\d+)*`;
const OPENS_WITH_ID = new RegExp(String.raw`^[\W\d_]{0,12}(?:id\W{1,4})?(${ID})(?![^\W_]|-\w)`, 'i');
/** These open a wrapped line of prose as readily as an id does. */
const NOT_AN_ID = /^(utf|sha|md|iso|rfc|aes|rsa|https?|ipv|oauth|tls|base|es|x|v|h|s|python)[-_]?\d/i;

const keyOf = (id: string) => idsIn(id)[0] ?? id.toLowerCase();

/** The ids that open a document's headings, items, rows and lines, as it spells them. */
export function listedIds(document: string): string[] {
  const lines = parseMarkdown(document).blocks.flatMap(({ language, text }) =>
    language === undefined ? text.split('\n') : [],
  );
  const ids = lines.flatMap((line) => OPENS_WITH_ID.exec(line.trim())?.[1] ?? []);
  const spelt = ids.filter((id) => !NOT_AN_ID.test(id)).map((id) => id.replace(/^requirement\s+/i, 'REQ-'));
  const byKey = new Map<string, string>();
  for (const id of spelt) if (!byKey.has(keyOf(id))) byKey.set(keyOf(id), id);
  return [...byKey.values()];
}

/** Whether a file's `@traces` markers cite an id, or a part of it such as REQ-1.2 of REQ-1. */
export function coveredBy(code: string): (id: string) => boolean {
  const markers = code.match(/@traces\b.*/g) ?? [];
  const cited = markers.flatMap((marker) => marker.match(new RegExp(ID, 'gi')) ?? []);
  const keys = new Set(cited.map(keyOf).flatMap(lineage));
  return (id) => keys.has(keyOf(id));
}
