import { printParseErrorCode, visit } from 'jsonc-parser';
import { messageOf, SetupError } from './errors';
import { oneLine } from './text';

/** The first syntax error, since JSON.parse gives no position for most. `relaxed` allows comments and trailing commas. */
export function firstJsonError(text: string, relaxed = false) {
  let first: { code: ReturnType<typeof printParseErrorCode>; offset: number; found: string } | undefined;
  const onError = (code: Parameters<typeof printParseErrorCode>[0], at: number, length: number) => {
    const offset = Math.min(at, text.trimEnd().length);
    first = { code: printParseErrorCode(code), offset, found: text.slice(at, at + length).trimEnd() };
    throw new SyntaxError();
  };
  try {
    visit(
      text,
      { onError },
      { disallowComments: !relaxed, allowTrailingComma: relaxed, allowEmptyContent: relaxed },
    );
  } catch {
    // Nesting too deep for the stack ends here too.
    return first ?? { code: 'TooDeep' as const, offset: 0, found: '' };
  }
  return undefined;
}

/** Throws a SetupError, with the line and this advice, for text that is not JSON. */
export function parseJson(text: string, file: string, advice: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const message = `This is not valid JSON: ${oneLine(messageOf(error))}. ${advice}`;
    const line = text.slice(0, firstJsonError(text)?.offset).split('\n').length;
    throw new SetupError([{ severity: 'error', file, line, message }]);
  }
}
