import { findLiterals, isCode } from './parsers/literals';
import type { Fault, Source } from './parsers/parser';

const CONFLICT_MARKER = /^(<{7}|>{7})( |$)/;
const FENCE = /^(`{3,}|~{3,})[\w+#.:/ -]*$/;
const MARKDOWN = /\.(md[cx]?|markdown|[qr]md)$/i;
const PROSE_OR_TEMPLATE = /\.(txt|rst|adoc|prompt|snap|golden|j2|jinja2?|hbs|mustache|te?mpl|tpl|template)$/i;

const WRAPPED = 'The file is wrapped in a Markdown code fence. Remove the ``` lines.';
const FENCE_IN_CODE = 'This is a Markdown code fence. Remove it, and any prose around the code.';
const MARKER = 'This is a merge conflict marker. Resolve the conflict, or indent it if it is an example.';

/**
 * What a merge or a chat answer leaves in a file of any language. A parser is not enough: it skips markers in
 * a comment, and reads a fenced file as template literals.
 */
export function findDebris(source: Source): Fault[] {
  const { path, text } = source;
  const lines = text.split('\n');
  const isMarkdown = MARKDOWN.test(path);
  const mayStartFenced = isMarkdown || PROSE_OR_TEMPLATE.test(path);
  const first = lines.findIndex((line) => line.trim());
  const faults: Fault[] = [];

  let literals: ReturnType<typeof findLiterals> | undefined;
  const literalAt = (offset: number) =>
    (literals ??= findLiterals(source)).find(({ start, end }) => start < offset && offset < end)?.kind;

  let inExample = false;
  let offset = 0;
  for (const [at, whole] of lines.entries()) {
    const [line, place] = [whole.trimEnd(), { line: at + 1, column: 1 }];
    if (isMarkdown && FENCE.test(line)) inExample = !inExample;
    if (at === first && !mayStartFenced && line.startsWith('```'))
      faults.push({ message: WRAPPED, ...place });
    else if (line.startsWith('```') && FENCE.test(line) && !mayStartFenced && isCode(source)) {
      if (!literalAt(offset)) faults.push({ message: FENCE_IN_CODE, ...place });
    } else if (!inExample && CONFLICT_MARKER.test(line)) {
      // In a string it may be a test's sample or a real conflict.
      faults.push({ message: MARKER, ...place, inconclusive: literalAt(offset) === 'string' });
    }
    offset += whole.length + 1;
  }
  return faults;
}
