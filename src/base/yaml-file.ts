import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from 'yaml';
import type * as z from 'zod';
import { messageOf, SetupError, type Problem } from './errors';

export type KeyPath = readonly PropertyKey[];

export interface YamlFile {
  value: unknown;
  /** The line of the key or item at this path, or of its nearest ancestor. */
  lineOf: (path: KeyPath) => number;
  problemAt: (path: KeyPath, message: string, severity?: Problem['severity']) => Problem;
}

/** Throws a SetupError, with the line, for text that is not YAML. */
export function parseYaml(text: string, file: string): YamlFile {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const broken = (cause: string, offset: number) => {
    const message = `This is not valid YAML: ${cause}. Check the indentation and quotes here.`;
    return new SetupError([{ severity: 'error', file, line: lineCounter.linePos(offset).line, message }]);
  };
  const [error] = document.errors;
  if (error) throw broken(error.message, error.pos[0]);
  let value: unknown;
  try {
    value = document.toJS();
  } catch (cause) {
    throw broken(messageOf(cause), Math.max(0, text.search(/\s\*\w/) + 1));
  }

  const lineOf = (path: KeyPath) => {
    let node: unknown = document.contents;
    let offset = document.contents?.range[0] ?? 0;
    for (const key of path) {
      const pair = isMap(node)
        ? node.items.find((it) => isScalar(it.key) && it.key.value === key)
        : undefined;
      const marker: unknown = isSeq(node) ? node.items[Number(key)] : pair?.key;
      if (!isNode(marker)) break;
      offset = marker.range?.[0] ?? offset;
      node = pair ? pair.value : marker;
    }
    return Math.max(1, lineCounter.linePos(offset).line);
  };
  return {
    value,
    lineOf,
    problemAt: (path, message, severity = 'error') => ({ severity, file, line: lineOf(path), message }),
  };
}

export function formatKeyPath(path: KeyPath): string {
  const parts = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`));
  return parts.join('').replace(/^\./, '');
}

/** Checks the file against a schema. Throws a SetupError with one problem, at its line, for each mismatch. */
export function validateYaml<T>(yaml: YamlFile, schema: z.ZodType<T>, value = yaml.value): T {
  const result = schema.safeParse(value, {
    error: (issue) => (issue.input === undefined ? 'This key is required. Add it' : undefined),
  });
  if (result.success) return result.data;
  throw new SetupError(
    result.error.issues.flatMap((issue) => {
      if (issue.code !== 'unrecognized_keys') {
        const place = formatKeyPath(issue.path) || 'The top level';
        return yaml.problemAt(issue.path, `${place}: ${issue.message}.`);
      }
      return issue.keys.map((key) => {
        const path = [...issue.path, key];
        return yaml.problemAt(path, `Unknown key "${formatKeyPath(path)}". ${issue.message}.`);
      });
    }),
  );
}
