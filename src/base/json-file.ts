import { messageOf, SetupError } from './errors';
import { oneLine } from './text';

/** Whether the text is JSON, or the start of it. */
function startsAsJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch (error) {
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    return position ? Number(position) >= text.length : messageOf(error).startsWith('Unexpected end');
  }
}

/** The parser gives no position for a stray comma or word, so this looks for the first line that it refuses. */
function brokenLine(text: string): number {
  const lines = text.trimEnd().split(/(?<=\n)/);
  let [first, last] = [1, lines.length];
  while (first < last) {
    const middle = Math.floor((first + last) / 2);
    if (startsAsJson(lines.slice(0, middle).join(''))) first = middle + 1;
    else last = middle;
  }
  return first;
}

/** Throws a SetupError, with the line and this advice, for text that is not JSON. */
export function parseJson(text: string, file: string, advice: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const message = `This is not valid JSON: ${oneLine(messageOf(error))}. ${advice}`;
    throw new SetupError([{ severity: 'error', file, line: brokenLine(text), message }]);
  }
}
