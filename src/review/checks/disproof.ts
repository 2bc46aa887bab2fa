import type { VendorFinding } from '../../base/finding';
import { linesBetween, mentionsIn } from '../answers/locations';
import { readFileDiff } from '../packets/diff';
import { findQuote, squeeze, type ReviewedTree } from '../placement/reviewed-tree';

/* What code can verify of a fact-checker's claim that a finding is wrong. */

export const GROUNDS = ['A_absent_from_subject_diff', 'B_contradicted_by_diff_line'] as const;
export type Ground = (typeof GROUNDS)[number];

export const groundOf = (value: unknown): Ground | undefined =>
  GROUNDS.find((it) => typeof value === 'string' && [it, it.charAt(0)].includes(value.trim()));

/** Defects that a few lines of diff can seem to rule out, and do not. */
const PROTECTED = Object.entries({
  memory_safety:
    /memory safe|(over|under)(flow|run)|\b(null|nil) ?(pointer|ptr|deref|reference)|dereferenc|off by (one|1)|out of (bounds|range)|past the end|\bleak|use after free|double free|dangling|uninitiali[sz]ed/,
  concurrency:
    /concurren|\brac(es?|y|ing)\b|(dead|live) ?lock|mutex|atomic|thread ?(un)?safe|synchroni[sz]|toctou|\block(s|ed|ing)?\b/,
  declaration_consistency: /signature|linkage|declaration|contract mismatch/,
  behavioral_compatibility:
    /compatib|breaking change|behaviou?r(al)? change|chang\w+ .{0,30}default|default.{0,40} chang|\bbreaks? .{0,30}(caller|client|consumer)/,
  unused_parameter:
    /(unused|ignore[sd]) .{0,30}\b(param|arg)|\b(param|arg)\w* .{0,50}(unused|ignored|(never|not|n't) (used|read))/,
});

/** The subject for which this finding is never removed, if it has one. */
export function protectionOf({ type, description, criterion }: VendorFinding): string | undefined {
  if (criterion !== undefined) return 'acceptance_criterion';
  const text = `${type} ${description}`.toLowerCase().replace(/[\s_\p{Pd}]+/gu, ' ');
  return PROTECTED.find(([, pattern]) => pattern.test(text))?.[0];
}

interface Facts {
  /** Of every changed file, by path. */
  diffs: Map<string, string>;
  tree: ReviewedTree;
}

const SHORTEST_PROOF = 6;
const NEARBY_LINES = 10;
const KEYWORDS = new Set(
  'and async await break case catch class const continue def default else end except export false finally for from func function import let new nil none not null pass return self the then this true try undefined var while with'.split(
    ' ',
  ),
);
const COMMENT = /^\s*(\/\/|\/\*|\*(\s|\/|$)|#(?!include|define)|--\s|<!--|"""|''')/;
const ABOUT_ABSENCE =
  /\b(miss(es|ing)|lack\w*|absent|omit\w*|forg[eo]t\w*|without|no|not|never|nothing|nowhere|should|needs?|remov\w+|delet\w+|drop\w*|callers?|call sites?|unchanged|elsewhere)\b|n['’]t\b/i;

const namesIn = (text: string) =>
  (text.toLowerCase().match(/[\p{L}_$][\p{L}\p{N}_$]{2,}/gu) ?? []).filter((word) => !KEYWORDS.has(word));

const isTrivial = (line: string) => squeeze(line).length < SHORTEST_PROOF || namesIn(line).length === 0;

/** The added and unchanged lines of one file's diff, with their numbers. */
const newSide = (diff: string) =>
  readFileDiff(diff).hunks.flatMap(({ newStart, lines }) =>
    lines
      .filter((line) => /^[+ ]/.test(line))
      .map((line, at) => ({ number: newStart + at, text: line.slice(1) })),
  );

function objectionToLine(finding: VendorFinding, diff: string, evidence = ''): string | undefined {
  const spellings = [evidence, evidence.replace(/^\s*\+/, '')].map(squeeze);
  const matches = newSide(diff).filter(({ text }) => spellings.includes(squeeze(text)));
  const text = matches[0]?.text;
  if (text === undefined) return "the line is not on the new side of this file's diff";
  if (isTrivial(text) || COMMENT.test(text)) return 'the line is trivial or a comment';
  const { description, existing_code: quote = '', line_range: range } = finding;
  if (squeeze(quote).includes(squeeze(text))) return 'the finding quotes that very line';
  const named = new Set(namesIn(`${description} ${quote}`));
  const near = matches.some(
    ({ number }) => range && linesBetween(range, { start: number, end: number }) <= NEARBY_LINES,
  );
  return near || namesIn(text).some((name) => named.has(name))
    ? undefined
    : 'the line is unrelated to the finding';
}

async function objectionToAbsence(finding: VendorFinding, path: string, { diffs, tree }: Facts) {
  const { type, description, existing_code: quote = '' } = finding;
  const lines = quote.split('\n').filter((line) => !isTrivial(line));
  if (lines.length === 0) return 'the finding quotes no code';
  const elsewhere = mentionsIn(description).some((it) => (tree.resolve(it.path) ?? path) !== path);
  if (type === 'spec_gap' || elsewhere || ABOUT_ABSENCE.test(description)) {
    return 'the finding may be about something missing, or about code outside the diff';
  }
  const { after, before } = await tree.read(path);
  const whole = [...diffs.values()].join('');
  const bare = lines.map((line) => line.replace(/^\s*(\d+\s*[:|]|[+-])?/, '').trim());
  const squeezed = squeeze(whole);
  const stands = (line: string) =>
    [after, before].some((source) => findQuote(source, line, 'new').length > 0);
  if (bare.some((line) => stands(line) || squeezed.includes(squeeze(line))) || (await tree.holdsAny(bare))) {
    return 'the quoted code exists';
  }
  // Reviewers misquote real code, so only a name that is not there shows the code to be made up.
  const known = [squeezed, ...after.lines.map((it) => it.text)].join('\n').toLowerCase();
  return namesIn(quote).every((name) => known.includes(name))
    ? 'the quote may be a loose copy of real code'
    : undefined;
}

/** Why the claim does not prove the finding wrong; undefined when all that can be checked of it holds. */
export async function objectionTo(
  finding: VendorFinding,
  { ground, evidence_line }: { ground: Ground; evidence_line?: string },
  facts: Facts,
): Promise<string | undefined> {
  const { file_path: path = '' } = finding;
  const diff = facts.diffs.get(path);
  if (diff === undefined) return 'the finding is not on a changed file';
  return ground === 'A_absent_from_subject_diff'
    ? objectionToAbsence(finding, path, facts)
    : objectionToLine(finding, diff, evidence_line);
}
