import type { ParseError, ParserOptions, ParserPlugin } from '@babel/parser';
import { messageOf } from '../../base/errors';
import { readBlobs } from '../../git/objects';
import type { Fault, Parser, Source } from './parser';

type Parse = typeof import('@babel/parser').parse;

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
  async parse(sources, { place, tree }) {
    const [{ parse }, [flowConfig]] = await Promise.all([
      import('@babel/parser'),
      readBlobs(place, [`${tree}:.flowconfig`]),
    ]);
    return sources.map((source) => findFault(parse, source, flowConfig !== undefined));
  },
};

function findFault(parse: Parse, source: Source, projectUsesFlow: boolean): Fault | undefined {
  const options = optionsFor(source, projectUsesFlow);
  const errors: ParseError[] = [];
  for (const decorators of DECORATOR_STYLES) {
    try {
      parse(source.text, { ...options, plugins: [...options.plugins, decorators] });
      return undefined;
    } catch (error) {
      // Very deep nesting overflows the parser's stack.
      if (!(error instanceof SyntaxError)) return { message: messageOf(error), inconclusive: true };
      errors.push(error as ParseError);
    }
  }
  // The style that got furthest is the one that the file is written in.
  const { message, loc } = errors.reduce((best, error) => (error.loc.index > best.loc.index ? error : best));
  return {
    message: message.replace(/ \(\d+:\d+\)$/, ''),
    line: loc.line,
    column: loc.column + 1,
    // Babel lacks today's Flow, such as `as` casts and components. Qt keeps translations in XML files named .ts.
    inconclusive: options.plugins.includes('flow') || source.text.startsWith('<?xml'),
  };
}

function optionsFor({ path, text }: Source, projectUsesFlow: boolean) {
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
