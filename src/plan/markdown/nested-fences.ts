const FENCE = /^ *(`{3,})([^`]*)$/;
const QUOTES_MARKDOWN = /^(markdown|mdx?)$/i;
const RESUMES_PLAN = /^([-*+] \[.\] )?\*\*step \d|^#+ task \w{1,4}\b/i;

interface Fence {
  line: number;
  length: number;
  info: string;
  /** How many lines before it look like the start of a step or task. */
  stretch: number;
}

/**
 * Plans often quote a Markdown file, code blocks and all, in a fence no longer than those inside it.
 * CommonMark ends the quotation at the first inner block, and reads the rest inside out.
 * This lengthens such outer fences, and keeps every line in its place.
 */
export function widenNestedFences(lines: readonly string[]): string[] {
  const fences: Fence[] = [];
  let stretch = 0;
  for (const [line, text] of lines.entries()) {
    const [, ticks, info = ''] = FENCE.exec(text) ?? [];
    if (ticks) fences.push({ line, length: ticks.length, info: info.trim(), stretch });
    else if (RESUMES_PLAN.test(text)) stretch++;
  }
  // Whether the fences after each one, up to the next step, read as whole code blocks.
  const restPairsUp: boolean[] = fences.map(() => true);
  for (const [at, fence] of [...fences.entries()].reverse()) {
    const [open, close] = [fences[at + 1], fences[at + 2]];
    if (open?.stretch !== fence.stretch || QUOTES_MARKDOWN.test(open.info) || open.length > 3) continue;
    restPairsUp[at] = close?.info === '' && restPairsUp[at + 2] === true;
  }

  const plainEnd = (start: number, length: number) => {
    let at = start + 1;
    for (let fence; (fence = fences[at]) && (fence.info || fence.length < length);) at++;
    return at;
  };
  const nestedEnd = (start: number, length: number) => {
    let inside = false;
    for (let at = start + 1, fence; (fence = fences[at]); at++) {
      if (fence.length !== length || (inside && fence.info)) return undefined;
      if (!inside && !fence.info && restPairsUp[at]) return at;
      inside = !inside;
    }
    return undefined;
  };

  const widened = [...lines];
  for (let at = 0, open; (open = fences[at]); at++) {
    const plain = plainEnd(at, open.length);
    at = (QUOTES_MARKDOWN.test(open.info) ? nestedEnd(at, open.length) : undefined) ?? plain;
    for (const fence of at > plain ? [open, fences[at]] : []) {
      if (fence) widened[fence.line] = lines[fence.line]?.replace('`', '````') ?? '';
    }
  }
  return widened;
}
