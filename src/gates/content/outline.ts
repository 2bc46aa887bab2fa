import { ANY_SUPPRESSION, FUNCTION_NAME, LANGUAGES, type Language } from './languages';

/** Longer lines are minified or data. */
const MAX_LINE = 1000;
const MAX_BODY_LINES = 60;
/** How far above its test a decorator may stand. */
const DECORATORS = 6;
const COMMENT = /^\s*(\/\/(?!go:)|#(?!\[)|\*)/;

export interface Test {
  name: string;
  line: number;
  body: string[];
}

export interface Marker {
  kind: 'skipped' | 'suppressed';
  line: number;
  /** The marker and the rules that it names, without the code around it. */
  words: string;
  /** The test that it skips. */
  test?: string;
}

/** What a file holds that bears on its checks. */
export interface Outline {
  tests: Test[];
  markers: Marker[];
}

export const languageOf = (file: string): Language | undefined => LANGUAGES.find((it) => it.files.test(file));

const nameIn = (match?: RegExpExecArray | null) => match?.slice(1).find(Boolean);

/** A marker that a string quotes is only text. */
function matchInCode(pattern: RegExp | undefined, line: string): RegExpExecArray | undefined {
  const match = pattern?.exec(line);
  if (!match) return undefined;
  const outside = line.replace(/(["'`])(?:\\.|(?!\1)[^\\])*\1/g, (text) => '\0'.repeat(text.length));
  return outside[match.index] === '\0' ? undefined : match;
}

function testsIn(lines: string[], { test, testAttribute }: Language): Test[] {
  const starts: Omit<Test, 'body'>[] = [];
  let isMarked = false;
  for (const [at, line] of lines.entries()) {
    isMarked ||= !!testAttribute?.test(line);
    const name = nameIn(test?.exec(line)) ?? (isMarked ? nameIn(FUNCTION_NAME.exec(line)) : undefined);
    if (name === undefined) continue;
    starts.push({ name, line: at + 1 });
    isMarked = false;
  }
  return starts.map((it, at) => {
    const end = Math.min((starts[at + 1]?.line ?? Infinity) - 1, it.line + MAX_BODY_LINES);
    const own = [lines[it.line - 1]?.split(it.name)[1] ?? '', ...lines.slice(it.line, end)];
    return { ...it, body: own.map((line) => line.trim()).filter((line) => /\w\w/.test(line)) };
  });
}

function testAt(tests: Test[], line: number, text: string): string | undefined {
  const own = tests.find((it) => it.line === line);
  if (own || /describe|suite|context|^\w/.test(text)) return own?.name;
  const isAbove = /^\s*[@#[]/.test(text);
  return (
    isAbove
      ? tests.find((it) => it.line > line && it.line <= line + DECORATORS)
      : tests.findLast((it) => it.line < line)
  )?.name;
}

export function outlineOf(file: string, text: string): Outline {
  const language = languageOf(file);
  if (!language) return { tests: [], markers: [] };
  const linesOf = (source: string) => source.split('\n').map((line) => (line.length > MAX_LINE ? '' : line));
  const holdsTests = language.testFiles?.test(file) ?? true;
  // A test inside a block comment is a test no more.
  const uncommented = text.replace(/^[ \t]*\/\*(?!\*)[^]*?(\*\/|(?![^]))/gm, (it) => it.replace(/.+/g, ''));
  const tests = holdsTests ? testsIn(linesOf(uncommented), language) : [];
  const markers = linesOf(text).flatMap((source, at): Marker[] => {
    const line = at + 1;
    const skip = holdsTests && !COMMENT.test(source) && matchInCode(language.skip, source);
    if (skip) {
      const words = skip[0].trim().replace(/\(\s*['"`]?$/, '');
      return [{ kind: 'skipped', line, words, test: testAt(tests, line, source) }];
    }
    const match = matchInCode(language.suppression, source) ?? matchInCode(ANY_SUPPRESSION, source);
    const words =
      match &&
      source
        .slice(match.index)
        .replace(/ -- .*|\*\/.*|-->.*/, '')
        .trim();
    return words ? [{ kind: 'suppressed', line, words: words.replace(/^(\/\/|\/\*+|<!--|# )\s*/, '') }] : [];
  });
  return { tests, markers };
}
