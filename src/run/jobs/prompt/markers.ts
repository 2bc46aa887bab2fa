/* Agents write their requests as they write prose: in Markdown, and sometimes only to say that they have none. */

const NOTHING = /^\W*$|^(none|no|n\/a|nothing|not (needed|required|applicable))\b(?![./_-]\w)/i;

export interface Marked {
  /** The rest of the line. */
  text: string;
  /** In capitals, and with no words before it. Anything else may be talk about a marker. */
  isPlain: boolean;
  startsLine: boolean;
}

/** Each place where `marker`, a pattern in capitals, is followed by a colon and says something. */
export function markedIn(answer: string, marker: string, nothing = NOTHING): Marked[] {
  const pattern = new RegExp(`(?<![\\w-])(${marker})[*\`]*:[*\` \\t]*(.*)`, 'i');
  return answer
    .replaceAll('\\_', '_')
    .split(/\r\n?|\n/)
    .flatMap((line) => {
      const match = pattern.exec(line);
      const [, word = '', text = ''] = match ?? [];
      if (!match || nothing.test(text.replace(/^["']/, ''))) return [];
      const startsLine = !/\p{L}/u.test(line.slice(0, match.index));
      return { text: text.trim(), startsLine, isPlain: startsLine && word === word.toUpperCase() };
    });
}
