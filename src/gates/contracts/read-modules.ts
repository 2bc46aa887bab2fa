import { readJavaScript } from './javascript-module';
import { parseTree } from './javascript-tree';
import { isPython, type Module } from './module';
import { readPython } from './python-module';

const MAX_BYTES = 2 * 1024 * 1024;
const GENERATED = /^\W*(@generated\b|.*\b(auto-?)?generated\b.*\bdo not (edit|modify)\b)/im;

/** What each file says. Undefined for one that is too large or does not parse. */
export async function readModules(
  files: readonly { path: string; bytes: Buffer }[],
  signal?: AbortSignal,
): Promise<(Module | undefined)[]> {
  const readable = files.filter(({ bytes }) => bytes.length <= MAX_BYTES);
  const python = readable.filter(({ path }) => isPython(path));
  const sources = python.map(({ bytes }) => bytes);
  const modules = new Map((await readPython(sources, signal)).map((module, n) => [python[n], module]));
  for (const file of readable.filter(({ path }) => !isPython(path))) {
    const { parse } = await import('@babel/parser');
    const text = new TextDecoder().decode(file.bytes);
    const tree = parseTree(parse, file.path, text);
    modules.set(file, tree && readJavaScript(tree, file.path, text));
  }
  return files.map((file) => {
    const module = modules.get(file);
    // The next build may give it names that the committed copy lacks.
    if (module && GENERATED.test(file.bytes.toString('utf8', 0, 500))) module.open = true;
    return module;
  });
}
