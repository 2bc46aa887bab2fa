import type { ParseError, ParserOptions, ParserPlugin } from '@babel/parser';
import { messageOf } from '../../base/errors';
import { readBlobs } from '../../git/objects';
import { inTurn, type Fault, type Parser, type Source } from './parser';

/** Syntax that engines or common build tools accept and Babel does not by default. */
const EXTENSIONS: ParserPlugin[] = [
  'decoratorAutoAccessors',
  'deferredImportEvaluation',
  'deprecatedImportAssert',
  'exportDefaultFrom',
  'sourcePhaseImports',
];

/** The first rejects `export @d class`, the second rejects decorated parameters, and they cannot be combined. */
const DECORATOR_STYLES: ParserPlugin[] = ['decorators-legacy', 'decorators'];

export const javascript: Parser = {
  covers: ({ path }) => /\.([cm]?[jt]s|[jt]sx)$/i.test(path),
  async parse(sources, change, signal) {
    const [flowConfig] = await readBlobs(change.place, [`${change.tree}:.flowconfig`]);
    return inTurn((source) => findFault(source, flowConfig !== undefined))(sources, change, signal);
  },
};

async function parseInAnyStyle(text: string, options: ParserOptions & { plugins: ParserPlugin[] }) {
  const { parse } = await import('@babel/parser');
  const errors: ParseError[] = [];
  for (const decorators of DECORATOR_STYLES) {
    try {
      return parse(text, { ...options, plugins: [...options.plugins, decorators] });
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      errors.push(error as ParseError);
    }
  }
  // The style that got furthest is the one that the file is written in.
  throw errors.reduce((best, error) => (error.loc.index > best.loc.index ? error : best));
}

/** For those who read a file that the syntax gate has already judged. */
export function parseLeniently(path: string, text: string) {
  const { plugins } = optionsFor({ path, text }, true);
  return parseInAnyStyle(text, { sourceType: 'unambiguous', errorRecovery: true, plugins }).catch(
    () => undefined,
  );
}

async function findFault(source: Source, projectUsesFlow: boolean): Promise<Fault | undefined> {
  const options = optionsFor(source, projectUsesFlow);
  try {
    await parseInAnyStyle(source.text, options);
    return undefined;
  } catch (error) {
    // Very deep nesting overflows the parser's stack.
    if (!(error instanceof SyntaxError)) return { message: messageOf(error), inconclusive: true };
    const { message, loc } = error as ParseError;
    // Babel lacks today's Flow, such as `as` casts and components. Qt keeps translations in XML files named .ts.
    const inconclusive = options.plugins.includes('flow') || source.text.startsWith('<?xml');
    return {
      message: message.replace(/ \(\d+:\d+\)$/, ''),
      line: loc.line,
      column: loc.column + 1,
      inconclusive,
    };
  }
}

function optionsFor({ path, text }: Omit<Source, 'bytes'>, projectUsesFlow: boolean) {
  const name = path.toLowerCase();
  const isTypeScript = /\.([cm]?ts|tsx)$/.test(name);
  // Flow is not tried on every file, or TypeScript annotations in plain JavaScript would pass.
  const isFlow = !isTypeScript && (projectUsesFlow || /@(no)?flow\b/.test(text));
  const plugins = [...EXTENSIONS];
  if (isTypeScript) plugins.push(['typescript', { dts: /\.d\.([^./]+\.)?[cm]?ts$/.test(name) }]);
  if (isFlow) plugins.push('flow');
  if (!name.endsWith('ts')) plugins.push('jsx');
  const isModule = /\.m[jt]s$/.test(name);
  return {
    sourceType: isModule ? 'module' : name.endsWith('.cjs') ? 'script' : 'unambiguous',
    allowReturnOutsideFunction: !isModule && !isTypeScript,
    allowNewTargetOutsideFunction: !isModule && !isTypeScript,
    // A type may be declared in another file.
    allowUndeclaredExports: isTypeScript || isFlow,
    attachComment: false,
    plugins,
  } satisfies ParserOptions;
}
