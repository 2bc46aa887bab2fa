import {
  CLOSERS,
  hasTemplateTags,
  inTurn,
  positionAt,
  unclosed,
  type Fault,
  type Parser,
  type Source,
} from './parser';
import { parseWith } from './tree-sitter';

const TOKEN =
  /\/\*[^]*?(?:\*\/|$)|"[^"\\\n]*(?:\\[^][^"\\\n]*)*"|'[^'\\\n]*(?:\\[^][^'\\\n]*)*'|\burl\([^"'()\n]*\)|\\[^]|[()[\]{}]/gi;

export const css: Parser = {
  covers: ({ path }) => /\.css$/i.test(path),
  parse: inTurn(findFault),
};

/** The grammar lacks much of today's CSS, and tools add their own. Only what no dialect allows can block. */
async function findFault({ text }: Source): Promise<Fault | undefined> {
  const unpaired = findUnpaired(text);
  if (unpaired) return { ...unpaired, inconclusive: hasTemplateTags(text) };
  const fault = await parseWith('css', text);
  return fault && { ...fault, inconclusive: true };
}

function findUnpaired(text: string): Fault | undefined {
  const open: { token: string; index: number }[] = [];
  const at = (offset: number, message: string) => ({ message, ...positionAt(text, offset) });
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token.startsWith('/*') && !token.endsWith('*/'))
      return at(index, 'Missing "*/" to close this comment');
    if (token in CLOSERS) open.push({ token, index });
    else if (token === CLOSERS[open.at(-1)?.token ?? '']) open.pop();
    else if (token.length === 1) return at(index, `Unexpected "${token}"`);
  }
  const last = open.at(-1);
  return last && at(last.index, unclosed(last.token));
}
