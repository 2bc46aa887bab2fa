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
