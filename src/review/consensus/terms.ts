import { stemmer } from 'stemmer';
import type { VendorFinding } from '../../base/finding';
import { SEVERITY_PREFIX } from '../answers/vendor-finding';

/** Grammar, and the words in which any finding is put. A small set has no statistics to discount them. */
const STOP_WORDS = new Set(
  `a about after all also an and any are as at be because been before being both but by can cannot could did do
  does each either for from had has have here how if in instead into is it its just may might more must no nor not
  of on once only or other our out over rather same should since so some still such than that the their them then
  there these they this those through to too under until up via was we were what when where whether which while who
  will with without would yet you add bug call called calls cause causes code consider error file fix function
  incorrect issue line lines make makes method missing need needs never problem result return returned returns use
  used uses using value variable wrong`.split(/\s+/),
);

/** Reviewers name the defect first, then give evidence, which findings on the same code have in common. */
const OPENING_SENTENCE = /^[^]{40,}?[.!?](?=\s)/;
/** The remedy helps to tell what is meant, but different defects can share one. */
const RESOLUTION_WEIGHT = 0.5;
/** Imagined findings that share no term, which keep a term of two findings out of two from counting as common. */
const PRIOR_FINDINGS = 10;
/** A defect that recurs all over a change makes its own words common, and they must still count. */
const LEAST_RARITY = 0.15;

type Wording = Pick<VendorFinding, 'description' | 'resolution'>;

/** A finding's term numbers in rising order, and the TF-IDF weight of each. */
export interface TermVector {
  terms: Int32Array;
  weights: Float64Array;
  length: number;
  /** How many different terms the description has. */
  size: number;
}

/** `fetchIssues` gives `fetch`, `issu` and `fetchissues`, so that it meets both prose and `fetch_issues`. */
function termsOf(word: string): string[] {
  const parts = word
    .split(/_+|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})/u)
    .map((part) => part.toLowerCase())
    .filter(Boolean);
  const stems = parts
    .filter((part) => !STOP_WORDS.has(part) && !/^[a-z]$/.test(part))
    .map((part) => stemmer(part));
  return parts.length > 1 ? [...stems, parts.join('')] : stems;
}

const WORD = /[\p{L}\p{N}_]+/gu;

export const termsIn = (text: string): string[] => (text.match(WORD) ?? []).flatMap(termsOf);

/** Gives each new text the next number. */
export function numbering(): (text: string) => number {
  const numbers = new Map([['', 0]]);
  return (text) => numbers.get(text) ?? numbers.set(text, numbers.size).size - 1;
}

export function withTermVectors<T extends { finding: Wording }>(items: readonly T[]): [T, TermVector][] {
  const numbered = numbering();
  const known = new Map<string, number[]>();
  const holders: number[] = [];
  const counted = items.map((item) => {
    const counts = new Map<number, number>();
    function tally(text: string, weight: number) {
      for (const word of text.match(WORD) ?? []) {
        let terms = known.get(word);
        if (!terms) known.set(word, (terms = termsOf(word).map(numbered)));
        for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + weight);
      }
    }
    const body = item.finding.description.replace(SEVERITY_PREFIX, '');
    const opening = OPENING_SENTENCE.exec(body)?.[0] ?? '';
    tally(opening, 2);
    tally(body.slice(opening.length), 1);
    const { size } = counts;
    tally(item.finding.resolution ?? '', RESOLUTION_WEIGHT);
    for (const term of counts.keys()) holders[term] = (holders[term] ?? 0) + 1;
    return { item, counts, size };
  });
  const total = items.length + PRIOR_FINDINGS;
  // A term of one finding is no rarer than a term of two, or what a pair shares would weigh the least.
  const rarity = (held = 0) =>
    Math.max(Math.log(total / Math.max(2, held)) / Math.log(total / 2), LEAST_RARITY);
  const dampened = (count = 0) => (count > 1 ? 1 + Math.log(count) : count);
  return counted.map(({ item, counts, size }) => {
    const terms = new Int32Array(counts.keys()).sort();
    const weights = new Float64Array(terms).map((term) => dampened(counts.get(term)) * rarity(holders[term]));
    const length = Math.sqrt(weights.reduce((sum, weight) => sum + weight * weight, 0));
    return [item, { terms, weights, length, size }];
  });
}

export function dotProduct(a: TermVector, b: TermVector): number {
  let sum = 0;
  for (let ours = 0, theirs = 0; ours < a.terms.length && theirs < b.terms.length;) {
    const order = (a.terms[ours] ?? 0) - (b.terms[theirs] ?? 0);
    if (order === 0) sum += (a.weights[ours] ?? 0) * (b.weights[theirs] ?? 0);
    if (order <= 0) ours++;
    if (order >= 0) theirs++;
  }
  return sum;
}

/**
 * Common kinds of defect, by the phrases that give them away. Two one-line reports of one defect often share
 * no word ("off by one", "reads past the end"), and two defects on one line often share the names on that line.
 */
const KINDS = [
  /inject|unescaped|unsanit|sanitiz|parameteri[sz]|\bxss\b|traversal|(concatenat|interpolat)\w* .{0,40}\b(query|sql|command|shell|html)|\b(query|sql|command|html)\b.{0,40}(concatenat|interpolat)|arbitrary (code|sql|command)/,
  /secret|credential|password|api[ _-]?key|plain ?text|sensitive|redact/,
  /authori[sz]|authenticat|permission|access control|privilege|\bany(one| user) can/,
  /off.by.one|out.of.(bounds|range)|(past|beyond) the (end|last)|\bbound(ary)?\b|one too (many|few|far)|\b(last|final|first|extra) (item|element|entry|iteration|page|row)|overrun/,
  /\b(null|nil|undefined|nullish|npe)\b|nonetype|nullpointer|dereferenc|\b(is|be|returns?) none\b/,
  /divi(de[sd]?|sion|ding) by|zerodivision|\bnan\b|\binfinity\b|\b(divisor|denominator)\b/,
  /\brac(e|es|y)\b|concurren|deadlock|thread.safe|atomic|\bmutex|toctou|simultaneous|interleav/,
  /await|floating promise|unhandled rejection|fire.and.forget|promise .{0,30}(ignored|dropped|resolves)/,
  /\bleak|(never|not|n't) (closed?|released?|freed?|removed|cleared|disposed|unregister|unsubscribe)|(left|stays|remains) open|unclosed|unbounded|without (bound|limit)/,
  /quadratic|o\(n|n ?\+ ?1 quer|\bslow|inefficien|(every|each|per) (iteration|render)|nested loop/,
  /infinite|endless|forever|never (ends|terminates|stops|exits)|\bhangs?\b|time.?out/,
  /\bmutat|in.place|modif\w+ .{0,20}(argument|input|caller|original)/,
  /\bround(s|ed|ing)?\b(?![- ]\d)|floating.point|precision|truncat/,
  /inverted|reversed|swapped|backwards|opposite|wrong (operator|sign|order)|subtract/,
  /\bunused|dead code|never (used|read|called)|unreachable|left.?over/,
  /\brenam|naming|\btypo|misspel|\bnamed?\b.{0,20}(unclear|misleading|vague|confusing)|(unclear|misleading|vague|confusing|poor\w*|descriptive) .{0,12}name/,
  /untested|\bno (unit )?tests?\b|(missing|lacks?|without) (a |unit )?tests?\b|test coverage|not (tested|covered)/,
  /undocumented|docstring|jsdoc|doc comment|documentation/,
];

/** These lie behind many of the others, so naming one rules out none. */
const CAUSES = [
  /swallow|empty catch|bare except|(error|exception|failure)s? .{0,20}(ignored|discarded|hidden|suppressed|lost|unhandled)|(ignor|discard|hid|suppress)\w* .{0,20}(error|exception|failure)|error handling|uncaught/,
  /validat|unchecked|(not|never|n't) (checked|verified|rejected)|accepts? (any|invalid|negative)/,
];

const PATTERNS = [...KINDS, ...CAUSES];
const KIND_BITS = (1 << KINDS.length) - 1;

/** One bit for each kind or cause that the text speaks of. */
export function defectKinds(text: string): number {
  const lower = text.toLowerCase();
  return PATTERNS.reduce((bits, pattern, kind) => (pattern.test(lower) ? bits | (1 << kind) : bits), 0);
}

export function compareKinds(a: number, b: number): 'same' | 'different' | 'unknown' {
  if (a & b) return 'same';
  return a & KIND_BITS && b & KIND_BITS ? 'different' : 'unknown';
}
