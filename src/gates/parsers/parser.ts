import { setImmediate } from 'node:timers/promises';
import type { Change } from '../gate';

export interface Source {
  path: string;
  bytes: Buffer;
  /** Without a BOM, and with LF line ends. */
  text: string;
}

export interface Fault {
  message: string;
  line?: number;
  column?: number;
  /** The parser cannot say that the file is wrong, only that it could not read it. */
  inconclusive?: boolean;
}

export interface Parser {
  covers(source: Source): boolean;
  /** For each source, its first fault or undefined. */
  parse(sources: Source[], change: Change, signal?: AbortSignal): Promise<(Fault | undefined)[]>;
}

/** Parses one file at a time, and lets timers and a cancellation through between them. */
export function inTurn(
  findFault: (source: Source, signal?: AbortSignal) => Promise<Fault | undefined>,
): Parser['parse'] {
  return async (sources, _change, signal) => {
    const faults = [];
    for (const source of sources) {
      faults.push(await findFault(source, signal));
      await setImmediate();
      signal?.throwIfAborted();
    }
    return faults;
  };
}

export const CLOSERS: Record<string, string> = { '(': ')', '[': ']', '{': '}' };

export const unclosed = (opener: string): string =>
  `Missing "${CLOSERS[opener] ?? ''}" to close this "${opener}"`;

export function positionAt(text: string, offset: number): { line: number; column: number } {
  const lines = text.slice(0, offset).split('\n');
  return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}

/** Go, Jinja, Handlebars, ERB and EJS tags. `${{ }}` and a tag within quotes leave a data file valid. */
export function hasTemplateTags(text: string): boolean {
  const unquoted = text.replace(/"[^"\n]*"|'[^'\n]*'/g, (quoted) =>
    /\{\{[^{]*\}\}/.test(quoted) ? '' : quoted,
  );
  return /(?<!\$)\{\{-?[ \t]*[\w#/.$(]|\{%[-+ ]|<%[-=# ]/.test(unquoted);
}
