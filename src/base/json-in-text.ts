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
