import { tmpdir } from 'node:os';
import { runProcess } from '../../base/process';
import { findBash } from '../../git/program';
import { hasTemplateTags, inTurn, type Fault, type Parser, type Source } from './parser';
import { parseWith } from './tree-sitter';

const TIMEOUT_MS = 10_000;
const SHEBANG = /^#![ \t]*(?:\S*\/env[ \t]+(?:-\S+[ \t]+)*)?(?:\S*\/)?(\S+)/;
/** Tcl, Perl, Scheme and others start under sh, and hand the rest of the file to their own interpreter. */
const HANDS_OVER = /^[^#\n]*\bexec\b.*\$\{?0\b|^#.*\\\n.*(?:\n#.*\\\n.*)*\bexec\b/m;

export const shell: Parser = {
  covers({ path, text }) {
    const interpreter = SHEBANG.exec(text)?.[1];
    if (/\.(zsh|fish|ksh|bats)$/i.test(path)) return false;
    return interpreter ? /^(ba|d?a)?sh$/.test(interpreter) : /\.(ba)?sh$/i.test(path);
  },
  parse: inTurn(findFault),
};

/** The grammar rejects many sound scripts, and so does an old bash such as macOS has. A fault needs both. */
async function findFault({ text }: Source, signal?: AbortSignal): Promise<Fault | undefined> {
  const fault = await parseWith('bash', text);
  if (!fault) return undefined;
  const doubt = { ...fault, inconclusive: true };
  const bash = findBash();
  if (!bash) return doubt;
  // -n runs nothing, and -p ignores BASH_ENV and the options in the environment.
  const options = { cwd: tmpdir(), env: { LC_ALL: 'C' }, input: text, signal, timeoutMs: TIMEOUT_MS };
  const { exitCode, stderr } = await runProcess([bash, '--norc', '-p', '-n', '-O', 'extglob'], options);
  if (exitCode === 0 && stderr === '') return undefined;
  const [, line, message] =
    /: line (\d+): ((?:syntax error|unexpected|warning: here-doc).*)/.exec(stderr) ?? [];
  if (!message || HANDS_OVER.test(text) || hasTemplateTags(text)) return doubt;
  const lines = text.trimEnd().split('\n');
  const at = Math.min(Number(line), lines.length);
  // bash gives no column. It names the token, unless the file ended.
  const [, token] = /token `(.+)'$/.exec(message) ?? [];
  const code = lines[at - 1] ?? '';
  const column = (token && code.includes(token) ? code.indexOf(token) : code.length) + 1;
  return { message, line: at, column, inconclusive: fault.inconclusive };
}
