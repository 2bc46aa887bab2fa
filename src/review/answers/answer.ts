import type { VendorFinding } from '../../base/finding';
import { jsonSpans, tryJson, unfenced, type JsonSpan } from '../../base/json';
import { clip, oneLine } from '../../base/text';
import { fieldsOf, reportedFailure, textOf, toWord, vocabulary, type Fields } from './fields';
import { findingEntries, readVendorFinding } from './vendor-finding';

/** With a `problem`, the findings are those that could be read in spite of it. */
export interface Answer {
  findings: VendorFinding[];
  problem?: string;
}

const VERDICTS = vocabulary({
  pass: 'passed approve approved ok',
  fail: 'failed reject rejected block blocked request_changes changes_requested',
});

const unreadable = (problem: string, findings: VendorFinding[] = []): Answer => ({ findings, problem });
const readable = (entries: unknown[]) => entries.flatMap((entry) => readVendorFinding(entry) ?? []);

/** A failing verdict has to show as a finding, since findings are all that callers look at. */
function failingVerdict(fields: Fields): VendorFinding {
  const reason = textOf(fields, 'summary', 'reason', 'explanation', 'description', 'message', 'evidence');
  const description = reason ?? 'The reviewer gave the verdict "fail" and no reason.';
  return { type: 'correctness', criticality: 'high', disposition: 'fix', description };
}

/** Undefined for JSON that is about something else. */
function readValue(value: unknown): Answer | undefined {
  const fields = fieldsOf(value) ?? {};
  const entries = findingEntries(value);
  const stated = textOf(fields, 'verdict');
  if (!entries && stated === undefined) return undefined;
  const findings = readable(entries ?? []);
  const failure = reportedFailure(fields);
  if (failure) return unreadable(`it reports a failure (${clip(oneLine(failure), 200)})`, findings);
  if (!entries && fields.findings) return unreadable('"findings" is not a list');
  if (findings.length < (entries?.length ?? 0)) return unreadable('a finding has no description', findings);
  if (stated === undefined || findings.some((it) => it.disposition !== 'accept')) return { findings };
  const verdict = VERDICTS.get(toWord(stated));
  if (!verdict) return unreadable('its verdict is neither "pass" nor "fail"', findings);
  return { findings: verdict === 'fail' ? [...findings, failingVerdict(fields)] : findings };
}

function readSpan(text: string, { start, end, value }: JsonSpan): Answer | undefined {
  const source = text.slice(start, end);
  if (value === undefined) {
    if (end !== undefined && !/findings|"(verdict|description)"/.test(source)) return undefined;
    const whole = jsonSpans(source, source.indexOf('[') + 1).map((span) => span.value);
    return unreadable(end === undefined ? 'its JSON is cut off' : 'its JSON is not valid', readable(whole));
  }
  const answer = readValue(value);
  // Other lists of objects, such as quoted test data, have no finding in them.
  if (Array.isArray(value) && answer?.findings.length === 0) return undefined;
  // A sentence that runs on past an empty list is talking about one, and not giving one.
  const runsOn = /^[ \t`*,]*\p{L}/u.test(text.slice(end));
  return runsOn && answer?.findings.length === 0 && !answer.problem ? undefined : answer;
}

/** The diff in an echoed prompt may hold JSON that looks like an answer. Only what follows the echo counts. */
function afterEcho(text: string, prompt: string): string {
  const lines = prompt.trim().split('\n');
  const [first = '', last = ''] = [lines[0], lines.at(-1)];
  const end = text.lastIndexOf(last);
  if (end >= 0) return text.slice(end + last.length);
  return text.includes(first) ? '' : text;
}

/** Reads a reviewer's answer to `prompt`. Only an explicit empty list or passing verdict means "no findings". */
export function readAnswer(answer: string, prompt: string): Answer {
  const trimmed = answer.trim();
  if (trimmed === '') return unreadable('it is empty');
  const direct = readValue(tryJson(unfenced(trimmed)));
  if (direct) return direct;

  const text = afterEcho(trimmed, prompt);
  const answers = jsonSpans(text).flatMap((span) => readSpan(text, span) ?? []);
  if (answers.length === 0) {
    return unreadable(
      text === trimmed ? 'it has no {"findings": [...]} object' : 'it only repeats the prompt',
    );
  }
  // Of a draft and a final answer nothing is dropped, so an empty list never outvotes a finding.
  const distinct = new Map(answers.flatMap((it) => it.findings).map((it) => [JSON.stringify(it), it]));
  const findings = [...distinct.values()];
  const problem = answers.find((it) => it.problem)?.problem;
  return problem ? unreadable(problem, findings) : { findings };
}

/** The JSON objects of an answer to `prompt`, for what it says besides findings. */
export function objectsIn(answer: string, prompt: string): Fields[] {
  const direct = tryJson(unfenced(answer.trim()));
  const values = direct ? [direct] : jsonSpans(afterEcho(answer, prompt)).map((span) => span.value);
  const withNested = (value: unknown): Fields[] => {
    const fields = fieldsOf(value);
    return fields ? [fields, ...withNested(fields.findings)] : [];
  };
  return values.flatMap(withNested);
}

/** Text as it is compared when a model repeats it: its words, between spaces. */
export const wordsOf = (text: string): string =>
  ` ${(text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [text]).join(' ')} `;

export const failingVerdicts = (objects: readonly Fields[]): VendorFinding[] =>
  objects.filter((it) => VERDICTS.get(toWord(textOf(it, 'verdict'))) === 'fail').map(failingVerdict);
