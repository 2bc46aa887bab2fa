import { oneLine } from './text';

/** Text in which Markdown sees no link, mention or markup. */
export function codeSpan(text: string): string {
  const line = oneLine(text);
  const ticks = '`'.repeat(
    (line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0) + 1,
  );
  return line.includes('`') ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}
