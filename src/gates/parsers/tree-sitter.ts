import type { Language, Node } from '@vscode/tree-sitter-wasm';
import path from 'node:path';
import { messageOf, SetupError } from '../../base/errors';
import { clip } from '../../base/text';
import { CLOSERS, positionAt, unclosed, type Fault } from './parser';
import WASM_FILES from './wasm-files.json';

type Runtime = typeof import('@vscode/tree-sitter-wasm');
export type GrammarName = Exclude<keyof typeof WASM_FILES, 'runtime'>;

const TIME_LIMIT_MS = 5000;

let runtime: Promise<Runtime> | undefined;
const languages = new Map<GrammarName, Promise<Language>>();

const wasmFile = (name: keyof typeof WASM_FILES) =>
  __filename.endsWith('.ts')
    ? path.join(__dirname, '../../../node_modules', WASM_FILES[name])
    : path.join(__dirname, 'grammars', `${name}.wasm`);

async function startRuntime(): Promise<Runtime> {
  const { default: library } = await import('@vscode/tree-sitter-wasm');
  await library.Parser.init({ locateFile: () => wasmFile('runtime') });
  return library;
}

async function load(name: GrammarName) {
  try {
    const { Parser, Language } = await (runtime ??= startRuntime());
    const language = languages.get(name) ?? Language.load(wasmFile(name));
    languages.set(name, language);
    return { Parser, language: await language };
  } catch (error) {
    throw new SetupError(`The ${name} grammar could not be loaded. Reinstall Shardyard. ${messageOf(error)}`);
  }
}

/** The first place where the text leaves the grammar. */
export async function parseWith(
  name: GrammarName,
  text: string,
  timeLimitMs = TIME_LIMIT_MS,
): Promise<Fault | undefined> {
  const { Parser, language } = await load(name);
  const parser = new Parser();
  const deadline = performance.now() + timeLimitMs;
  let tree;
  try {
    parser.setLanguage(language);
    // Some grammars want the last line ended.
    tree = parser.parse(`${text}\n`, null, { progressCallback: () => performance.now() > deadline });
    if (!tree) return { message: 'Parsing took too long.', inconclusive: true };
    return tree.rootNode.hasError ? describe(firstError(tree.rootNode), text) : undefined;
  } catch (error) {
    // A grammar's hand-written scanner can crash.
    return { message: messageOf(error), inconclusive: true };
  } finally {
    tree?.delete();
    parser.delete();
  }
}

const childrenOf = (node: Node) => node.children.filter((child) => child !== null);

/** The innermost one, since recovery may wrap much sound code in an error as well. */
function firstError(root: Node): Node {
  let node = root;
  for (;;) {
    const inner = childrenOf(node).find((child) => child.hasError || child.isError);
    if (!inner) return node;
    node = inner;
  }
}

function describe(node: Node, text: string): Fault {
  const end = text.trimEnd().length;
  const at = (offset: number, message: string) => ({ message, ...positionAt(text, Math.min(offset, end)) });
  if (node.isMissing) {
    return at(node.startIndex, `Missing ${node.isNamed ? node.type.replaceAll('_', ' ') : `"${node.type}"`}`);
  }
  // A token that the tree does not show, such as the end of a statement.
  if (!node.isError)
    return at(node.endIndex, `Missing a separator or the end of this ${node.type.replaceAll('_', ' ')}`);
  const open: Node[] = [];
  for (const child of childrenOf(node)) {
    if (Object.hasOwn(CLOSERS, child.type)) open.push(child);
    else if (child.type === CLOSERS[open.at(-1)?.type ?? '']) open.pop();
  }
  const opener = open.at(-1);
  if (opener && node.endIndex >= end) return at(opener.startIndex, unclosed(opener.type));
  const [first = '', ...more] = node.text.trim().split('\n');
  const quoted = `"${clip(first, 40)}"`;
  if (more.length === 0)
    return at(node.startIndex, `Unexpected ${quoted}, or something is missing beside it`);
  const last = positionAt(text, Math.min(node.endIndex, end)).line;
  return at(node.startIndex, `Unexpected or unfinished code from ${quoted} to line ${last}`);
}
