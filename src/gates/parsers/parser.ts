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
  covers: RegExp;
  /** For each source, its first fault or undefined. */
  parse(sources: Source[], change: Change, signal?: AbortSignal): Promise<(Fault | undefined)[]>;
}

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
