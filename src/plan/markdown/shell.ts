import { codeSpans, type Block } from './blocks';

/** A command of a script. It is only ever read, never run. */
export interface ShellCommand {
  words: string[];
  /** The text of its here-document. */
  input?: string;
  /** Offsets in the script, with the separator that follows. */
  start: number;
  end: number;
}

const TOKEN = new RegExp(
  [
    String.raw`(?<skipped>\\\n|#[^\n]*|^\$ )`,
    String.raw`(?<separator>&&|\|\||[;|\n])`,
    String.raw`"\$\(cat\s*<<-?\s*['"]?(?<inner>\w+)['"]?\n(?<quoted>[^]*?)(?:\n[ \t]*\k<inner>\s*\)"|(?![^]))`,
    String.raw`<<-?\s*['"]?(?<tag>\w+)['"]?[^\n]*\n(?<input>[^]*?)(?:\n[ \t]*\k<tag>$|(?![^]))`,
    String.raw`(?<word>(?:"(?:\\[^]|[^"\\])*"|'[^']*'|\\.|[^\s;|&"'\\])+)`,
  ].join('|'),
  'gm',
);

const unquote = (word: string) =>
  word.replace(
    /"((?:\\[^]|[^"\\])*)"|'([^']*)'|\\(.)/g,
    (_, double?: string, single?: string, escaped?: string) =>
      double?.replace(/\\(["$`\\])/g, '$1') ?? single ?? escaped ?? '',
  );

function parseShell(script: string): ShellCommand[] {
  const commands: ShellCommand[] = [];
  let open: ShellCommand | undefined;
  for (const { 0: token, index, groups = {} } of script.matchAll(TOKEN)) {
    const { skipped, separator, quoted, input, word } = groups;
    if (!open && (skipped || separator)) continue;
    if (!open) commands.push((open = { words: [], start: index, end: index }));
    open.end = index + token.length;
    if (input !== undefined) open.input = input;
    if (quoted !== undefined || word) open.words.push(quoted ?? unquote(word ?? ''));
    if (separator) open = undefined;
  }
  return commands;
}

const SHELLS = ['', 'bash', 'sh', 'shell', 'zsh', 'console', 'powershell', 'pwsh', 'cmd', 'text'];

/** Code to be typed, as against the text of a file: a script has a shebang or defines functions. */
export const isCommandBlock = ({ kind, language, text }: Block): boolean =>
  kind === 'code' && SHELLS.includes(language ?? '') && !/^#!|^\w+\(\) *\{/m.test(text);

/** The commands of a code block, or of a `Run:` line. */
export function commandsOf(block: Block): ShellCommand[] {
  if (isCommandBlock(block)) return parseShell(block.text);
  const isRun = block.kind === 'paragraph' && /\b(run|commit|stage|install)\b/i.test(block.text);
  return isRun ? codeSpans(block.text).flatMap(parseShell) : [];
}

export const isGit = ({ words }: ShellCommand, ...verbs: string[]): boolean =>
  words[0] === 'git' && verbs.includes(words[1] ?? '');

export function commitMessageOf(command: ShellCommand): string | undefined {
  if (!isGit(command, 'commit')) return undefined;
  const paragraphs = command.words.flatMap((word, at) => {
    if (/^(-[a-z]*m|--message)$/.test(word)) return command.words[at + 1] ?? [];
    return word.startsWith('--message=') ? word.slice('--message='.length) : [];
  });
  return (command.input ?? paragraphs.join('\n\n')).trim() || undefined;
}
