// Control characters drive terminals, and direction overrides make one file name look like another.
const UNPRINTABLE = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Spells out what a terminal would act on, keeping line breaks and tabs. */
export function printable(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNPRINTABLE, (char) => {
    return char === '\n' || char === '\t' ? char : `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
}

/** A file's text as every reader wants it: without a BOM, and with LF for each kind of line end. */
export const cleanText = (text: string): string => text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');

export const oneLine = (text: string): string => printable(text.trim().replace(/\s+/g, ' '));

/** For a name or a command, which is shown exactly: its line breaks are spelled out, not folded away. */
export const unbroken = (text: string): string => text.replaceAll('\n', '\\n');

export const clip = (text: string, max: number): string =>
  text.length > max ? `${text.slice(0, max - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;

/** The end of a program's output, which is where it says what went wrong. */
export function tail(text: string, max = 2000): string {
  const trimmed = text.trim();
  return trimmed.length > max ? `…${trimmed.slice(1 - max).replace(/^[\udc00-\udfff]/, '')}` : trimmed;
}

export const count = (n: number, noun: string, plural = `${noun}s`): string =>
  `${n} ${n === 1 ? noun : plural}`;

export function formatSeconds(seconds: number): string {
  if (seconds < 90) return count(Math.max(1, Math.round(seconds)), 'second');
  return seconds < 5400 ? count(Math.round(seconds / 60), 'minute') : `${(seconds / 3600).toFixed(1)} hours`;
}

export function listSome(items: readonly string[], max = 10): string {
  const rest = items.length - max;
  return unbroken(rest > 1 ? `${items.slice(0, max).join(', ')} and ${rest} more` : items.join(', '));
}

/** A run of at least `least` backticks that is longer than any in the text. */
export const ticksAround = (text: string, least: number): string =>
  '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

/** Quotes a model's or a tool's words inside a prompt, in a fence that they cannot close. */
export function fenceUntrusted(text: string): string {
  const fence = ticksAround(text, 3);
  return `${fence}untrusted\n${text}\n${fence}`;
}

export const paragraphs = (...parts: (string | false | undefined)[]): string =>
  parts.filter(Boolean).join('\n\n');

/** One word for a POSIX shell. */
export const shellWord = (word: string): string => `'${word.replaceAll("'", String.raw`'\''`)}'`;

/** These words as a person would type them in such a shell. */
export const shellLine = (words: readonly string[]): string =>
  words.map((word) => (/^[\w@+=:,./-]+$/.test(word) ? word : shellWord(word))).join(' ');
