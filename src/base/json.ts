import { printParseErrorCode, visit } from 'jsonc-parser';
import { messageOf, SetupError } from './errors';
import { oneLine } from './text';
/** A JSON object or list, or what starts like one, inside a longer text. */
export interface JsonSpan {
  start: number;
  /** Undefined when the text ends first. */
  end?: number;
  /** Undefined when it does not parse. */
  value?: unknown;
}

/** The text without a code fence around all of it, or a BOM. */
export const unfenced = (text: string): string =>
  /^```\w*(\s[^]*)```$/.exec(text.trim())?.[1] ?? text.replace(/^\uFEFF/, '');

export function tryJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function closingOf(text: string, start: number): number | undefined {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (inString && char === '\\') at++;
    else if (char === '"') inString = !inString;
    else if (inString) continue;
    else if (char === '{' || char === '[') depth++;
    else if ((char === '}' || char === ']') && --depth === 0) return at + 1;
  }
  return undefined;
}

/** The outermost spans, in order. One that never closes is the last. */
export function jsonSpans(text: string, from = 0): JsonSpan[] {
  const opening = /(\[\s*)?\{\s*("|'?findings\b)/g;
  opening.lastIndex = from;
  const spans: JsonSpan[] = [];
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const start = match.index;
    const end = closingOf(text, start);
    if (end === undefined) return [...spans, { start }];
    spans.push({ start, end, value: tryJson(text.slice(start, end)) });
    opening.lastIndex = end;
  }
  return spans;
}

/** The first syntax error, since JSON.parse gives no position for most. `relaxed` allows comments and trailing commas. */
export function firstJsonError(text: string, relaxed = false) {
  let first: { code: ReturnType<typeof printParseErrorCode>; offset: number; found: string } | undefined;
  const onError = (code: Parameters<typeof printParseErrorCode>[0], at: number, length: number) => {
    const offset = Math.min(at, text.trimEnd().length);
    first = { code: printParseErrorCode(code), offset, found: text.slice(at, at + length).trimEnd() };
    throw new SyntaxError();
  };
  try {
    visit(
      text,
      { onError },
      { disallowComments: !relaxed, allowTrailingComma: relaxed, allowEmptyContent: relaxed },
    );
  } catch {
    // Nesting too deep for the stack ends here too.
    return first ?? { code: 'TooDeep' as const, offset: 0, found: '' };
  }
  return undefined;
}

/** Throws a SetupError, with the line and this advice, for text that is not JSON. */
export function parseJson(text: string, file: string, advice: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const message = `This is not valid JSON: ${oneLine(messageOf(error))}. ${advice}`;
    const line = text.slice(0, firstJsonError(text)?.offset).split('\n').length;
    throw new SetupError([{ severity: 'error', file, line, message }]);
  }
}
