import * as z from 'zod';
import { jsonSpans, type JsonSpan } from '../../base/json';
import { clip, oneLine } from '../../base/text';
import type { Outcome } from './consult';

export interface Verdict {
  verdict: 'pass' | 'fail';
  reasons: string[];
}

const MAX_REASONS = 50;

const verdictWord = z
  .string()
  .regex(/^\s*(pass|fail)(ed)?\s*$/i)
  .transform((word) => (/pass/i.test(word) ? 'pass' : 'fail'));
const reason = z.union([
  z.string(),
  z.record(z.string(), z.unknown()).transform((fields) =>
    Object.values(fields)
      .filter((value) => typeof value === 'string')
      .join(': '),
  ),
]);
const answerSchema = z.object({
  verdict: verdictWord.optional(),
  reasons: z.union([z.array(reason), reason.transform((it) => [it])]).nullish(),
  reason: z.string().nullish(),
  findings: z.array(z.object({ description: z.string(), disposition: z.string().nullish() })).optional(),
  error: z.null().optional(),
});

/** A verdict, a problem, or nothing for JSON that is about something else. */
function readSpan(text: string, { start, end, value }: JsonSpan): Verdict | string | [] {
  if (!/"?(verdict|findings)["']?\s*:/.test(text.slice(start, end))) return [];
  if (value === undefined) return end === undefined ? 'its JSON is cut off' : 'its JSON is not valid';
  const { data } = answerSchema.safeParse(value);
  if (!data || !(data.verdict ?? data.findings))
    return 'its JSON is not a verdict of PASS or FAIL with reasons';
  const { findings = [] } = data;
  const toFix = findings.filter(({ disposition }) => !/^(accept|acknowledge)/i.test(disposition ?? ''));
  const verdict = toFix.length > 0 ? 'fail' : (data.verdict ?? 'pass');
  // A sentence that runs on past a pass is talking about one, and not giving one.
  if (verdict === 'pass' && /^[ \t`*,]*\p{L}/u.test(text.slice(end))) return [];
  const found = (toFix.length > 0 ? toFix : findings).map(({ description }) => description);
  return { verdict, reasons: [...(data.reasons ?? []), data.reason ?? '', ...found] };
}

const VERDICT_LINE =
  /^[#>*`\s]*(?:(?:final |partition[ _])?(?:verdict|result|review)[*\s]*:[*`\s]*)?(pass|fail)(?:ed)?\b[*`]*(.*)/i;
const SET_APART = /^\s*($|[:.!—–]\**|- |(?=\(|[A-Z]+_[A-Z]))/;

function readLines(text: string): Verdict[] {
  const verdicts: Verdict[] = [];
  for (const line of text.split('\n')) {
    const [, word, rest = ''] = VERDICT_LINE.exec(line) ?? [];
    if (word && SET_APART.test(rest))
      verdicts.push({ verdict: verdictWord.parse(word), reasons: [rest.replace(SET_APART, '')] });
    else if (!/^\s*(```|reasons:\s*$)/i.test(line))
      verdicts.at(-1)?.reasons.push(line.replace(/^\s*([-*]|\d+\.) /, ''));
  }
  return verdicts;
}

/** Reads a partition reviewer's answer. Only one that says so throughout is a pass. */
export function readVerdict(answer: string): Outcome<Verdict> {
  const spans = jsonSpans(answer).flatMap((span) => readSpan(answer, span));
  const problems = spans.filter((it) => typeof it === 'string');
  if (problems.length > 0) return { problems };
  const inJson = spans.filter((it) => typeof it !== 'string');
  const inLines = readLines(answer);
  const [verdict, other] = new Set([...inJson, ...inLines].map((it) => it.verdict));
  if (!verdict) return { problems: ['it gives no verdict'] };
  if (other) return { problems: ['it gives both verdicts'] };
  const stated = (inJson.length > 0 ? inJson : inLines).flatMap((it) => it.reasons);
  const reasons = [...new Set(stated.map((it) => clip(oneLine(it), 1000)).filter(Boolean))].slice(
    0,
    MAX_REASONS,
  );
  if (verdict === 'fail' && reasons.length === 0) reasons.push('The reviewer gave no reason.');
  return { value: { verdict, reasons } };
}
