import type { Finding } from '../../../base/finding';
import { formatCommand } from '../../../base/process';
import { oneLine, paragraphs } from '../../../base/text';
import type { GateProblem } from '../../../gates/gate';
import type { Blame } from '../events';
import type { Comment } from '../rework/comments';

const MAX_SUBJECT = 72;
const MAX_LISTED = 20;

const firstSentence = (text: string) => oneLine(text).replace(/(?<!\b(e\.g|i\.e|etc|vs))[.!?]( .*)?$/, '');

/** A name such as README or GitHub keeps its capitals. */
export const lowerFirst = (text: string): string =>
  text.replace(/^\p{Lu}(?=\p{Ll}*(?![\p{L}\p{N}]))/u, (it) => it.toLowerCase());

/** At most `room` characters, cut between words where there are any. */
export const cutAtWord = (text: string, room: number): string =>
  text.length <= room
    ? text
    : text
        .slice(0, room + 1)
        .replace(/[\s,.:;]*\s\S*$/, '')
        .slice(0, room);

/** The commit message of a fix, which names the faults. `work` is the title of the task that had them. */
export function fixMessage(
  work: string,
  {
    findings,
    blames,
    problems,
    comments = [],
  }: { findings: Finding[]; blames: Blame[]; problems: GateProblem[]; comments?: Comment[] },
): string {
  const faults = [
    ...comments.map((it) => ({ path: it.lines.path, text: firstSentence(it.text) })),
    ...findings.map((it) => ({ path: it.file_path, text: firstSentence(it.description) })),
    ...problems.map((it) => ({ path: it.path, text: firstSentence(it.message) })),
    ...blames.map((it) => ({ path: undefined, text: `${oneLine(formatCommand(it.command))} fails` })),
  ];
  const whole = `Fix: ${lowerFirst(faults[0]?.text ?? '')}`;
  const more = faults.length > 1 ? ` (and ${faults.length - 1} more)` : '';
  const room = MAX_SUBJECT - more.length;
  const subject = whole.length > room ? `${cutAtWord(whole, room - 1)}…` : whole;
  const list = faults
    .slice(0, MAX_LISTED)
    .map(({ path, text }) => `- ${path ? `${oneLine(path)}: ` : ''}${text}`);
  return paragraphs(subject + more, `Found after "${oneLine(work)}":`, list.join('\n'));
}
