import type { Fault, Source } from './parsers/parser';

const CONFLICT_MARKER = /^(<{7}|>{7})( |$)/;
const FENCE = /^(`{3,}|~{3,})[\w+#.:/ -]*$/;
const MARKDOWN = /\.(md[cx]?|markdown|[qr]md)$/i;
const PROSE_OR_TEMPLATE = /\.(txt|rst|adoc|prompt|snap|golden|j2|jinja2?|hbs|mustache|te?mpl|tpl|template)$/i;

/**
 * What a merge or a chat answer leaves in a file of any language. A parser is not enough: it skips markers in
 * a comment, and reads a fenced file as template literals.
 */
export function findDebris({ path, text }: Source): Fault[] {
  const lines = text.split('\n').map((line) => line.trimEnd());
  const isMarkdown = MARKDOWN.test(path);
  const faults: Fault[] = [];

  const first = lines.findIndex(Boolean);
  if (!isMarkdown && !PROSE_OR_TEMPLATE.test(path) && lines[first]?.startsWith('```')) {
    const message = 'The file is wrapped in a Markdown code fence. Remove the ``` lines.';
    faults.push({ message, line: first + 1 });
  }

  let inExample = false;
  for (const [at, line] of lines.entries()) {
    if (isMarkdown && FENCE.test(line)) inExample = !inExample;
    if (inExample || !CONFLICT_MARKER.test(line)) continue;
    const message =
      'This is a merge conflict marker. Resolve the conflict, or indent it if it is an example.';
    faults.push({ message, line: at + 1 });
  }
  return faults;
}
