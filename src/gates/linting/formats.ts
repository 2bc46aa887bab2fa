import { fileURLToPath, pathToFileURL } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import type { ProcessResult } from '../../base/process';
import type { GateProblem } from '../gate';
import type { Linter } from './linter';

export interface LintProblem extends GateProblem {
  isWarning?: boolean;
  /** The file did not parse, so its other problems went unreported. */
  isFatal?: boolean;
}

export interface Report {
  problems: LintProblem[];
  /** Files that the linter's own configuration leaves out. */
  ignored: string[];
  /** Files whose problems went unreported, because their package did not compile. */
  hidden?: string[];
}

interface Output extends Pick<ProcessResult, 'stdout' | 'stderr'> {
  cwd: string;
  /** The repository's name for a path that the linter printed, if it has such a file. */
  locate: (printed: string) => string | undefined;
}

/** Each throws when the output is not in its format. */
export const FORMATS: Record<Exclude<Linter['format'], 'go-vet'>, (output: Output) => Report> = {
  lines: readLines,
  eslint: readEslint,
  ruff: readRuff,
  sarif: readSarif,
  biome: readBiome,
  flake8: readFlake8,
};

const optional = <T extends z.ZodType>(schema: T) =>
  schema.nullish().transform((value) => value ?? undefined);

/** Package managers print a banner above a script's output, and configurations log things. */
function parseJson(stdout: string): unknown {
  const text = stdout.trim();
  return JSON.parse(text.slice(Math.max(0, text.search(/^(\[\s*[{\]]|\{\s*")/m))));
}

const POSITION = /:(\d+)(?::(\d+))?(?::(?!\d+\b)|:?\s)\s*|\((\d+),(\d+)\):\s*/g;

/** Reads `path:line[:column]: message`. */
export function readPosition(text: string, locate: Output['locate']): LintProblem | undefined {
  // Names and messages both hold colons, so the name ends at the first position that follows a real file.
  for (const match of text.matchAll(POSITION)) {
    const path = locate(text.slice(0, match.index).trim());
    if (path === undefined) continue;
    const message = text.slice(match.index + match[0].length).trim();
    const line = Number(match[1] ?? match[3]) || undefined;
    const column = Number(match[2] ?? match[4]) || undefined;
    return { path, line, column, message };
  }
  return undefined;
}

function readLines({ stdout, stderr, locate }: Output): Report {
  const problems = stripVTControlCharacters(`${stdout}\n${stderr}`)
    .split(/\r?\n/)
    .flatMap((text) => readPosition(text, locate) ?? [])
    .map((it) => ({ ...it, isWarning: /^\[?(warn(ing)?|note|info|hint|style)\b/i.test(it.message) }));
  return { problems, ignored: [] };
}

/** Python's own warnings and tracebacks go to stderr, and have positions too. */
function readFlake8(output: Output): Report {
  const problems = readLines({ ...output, stderr: '' }).problems.map((problem) => {
    const [, rule, message = problem.message] = /^([A-Z]+\d+) (.*)/.exec(problem.message) ?? [];
    return { ...problem, rule, message, isFatal: rule === 'E999' };
  });
  return { problems, ignored: [] };
}

const ANNOTATION =
  /^::(error|warning|notice) title=(.*?),file=(.*?),line=(\d+),endLine=\d+,col=(\d+),endColumn=\d+::(.*)/gm;

/** GitHub's annotations, since Biome's JSON is experimental and differs between its versions. */
function readBiome({ stdout, locate }: Output): Report {
  const unescape = (text: string) => text.replace(/%(25|0D|0A|3A|2C)/g, (code) => decodeURIComponent(code));
  const problems = [...stdout.matchAll(ANNOTATION)].map(
    ([, level, rule, file = '', line, column, text = '']) => ({
      path: locate(unescape(file)) ?? unknownFile(file),
      line: Number(line),
      column: Number(column),
      message: unescape(text),
      rule,
      isWarning: level !== 'error',
      isFatal: rule === 'parse',
    }),
  );
  return { problems, ignored: [] };
}

const eslintSchema = z.array(
  z.object({
    filePath: z.string(),
    messages: z.array(
      z.object({
        message: z.string(),
        ruleId: optional(z.string()),
        severity: z.number().default(2),
        fatal: optional(z.boolean()),
        line: optional(z.number()),
        column: optional(z.number()),
      }),
    ),
  }),
);

function readEslint({ stdout, locate }: Output): Report {
  const report: Report = { problems: [], ignored: [] };
  for (const { filePath, messages } of eslintSchema.parse(parseJson(stdout))) {
    const path = locate(filePath) ?? unknownFile(filePath);
    for (const { ruleId: rule, severity, fatal: isFatal, ...rest } of messages) {
      if (!rule && rest.message.startsWith('File ignored')) report.ignored.push(path);
      else report.problems.push({ path, ...rest, rule, isWarning: severity < 2, isFatal });
    }
  }
  return report;
}

const ruffSchema = z.array(
  z.object({
    filename: z.string(),
    message: z.string(),
    code: optional(z.string()),
    location: optional(z.object({ row: z.number(), column: optional(z.number()) })),
  }),
);

function readRuff({ stdout, locate }: Output): Report {
  const problems = ruffSchema.parse(parseJson(stdout)).map(({ filename, message, code, location }) => ({
    path: locate(filename) ?? unknownFile(filename),
    line: location?.row,
    column: location?.column,
    message,
    rule: code,
    // Each is how some version of ruff labels a syntax error.
    isFatal: [undefined, 'E999', 'invalid-syntax'].includes(code),
  }));
  return { problems, ignored: [] };
}

const sarifRule = z.object({
  id: z.string(),
  defaultConfiguration: optional(z.object({ level: optional(z.string()) })),
});

const sarifLocation = z.object({
  artifactLocation: optional(z.object({ uri: optional(z.string()) })),
  region: optional(z.object({ startLine: optional(z.number()), startColumn: optional(z.number()) })),
});

const sarifRun = z.object({
  tool: optional(z.object({ driver: z.object({ rules: optional(z.array(sarifRule)) }) })),
  invocations: optional(z.array(z.object({ executionSuccessful: optional(z.boolean()) }))),
  results: z.array(
    z.object({
      ruleId: optional(z.string()),
      ruleIndex: optional(z.number()),
      kind: z.string().default('fail'),
      level: optional(z.string()),
      message: z.object({ text: optional(z.string()), id: optional(z.string()) }),
      locations: optional(z.array(z.object({ physicalLocation: optional(sarifLocation) }))),
      suppressions: optional(z.array(z.object({ status: z.string().default('accepted') }))),
    }),
  ),
});

function readSarif({ stdout, cwd, locate }: Output): Report {
  const { runs } = z.object({ runs: z.array(sarifRun) }).parse(parseJson(stdout));
  // Tools disagree on whether a relative name is escaped.
  const locateUri = (uri: string) =>
    locate(uri) ?? locate(fileURLToPath(new URL(uri, pathToFileURL(`${cwd}/`)))) ?? unknownFile(uri);
  const problems = runs.flatMap(({ tool, invocations, results }) => {
    if (invocations?.some((it) => it.executionSuccessful === false))
      throw new Error('it reports a failed run');
    const rules = tool?.driver.rules ?? [];
    return results
      .filter((it) => it.kind === 'fail' && !it.suppressions?.some(({ status }) => status === 'accepted'))
      .map(({ ruleId, ruleIndex = -1, level, message, locations }) => {
        const rule = rules[ruleIndex] ?? rules.find(({ id }) => id === ruleId);
        const { artifactLocation, region } = locations?.[0]?.physicalLocation ?? {};
        return {
          path: artifactLocation?.uri === undefined ? undefined : locateUri(artifactLocation.uri),
          line: region?.startLine,
          column: region?.startColumn,
          message: message.text ?? message.id ?? '',
          rule: ruleId ?? rule?.id,
          isWarning: (level ?? rule?.defaultConfiguration?.level) !== 'error',
        };
      });
  });
  return { problems, ignored: [] };
}

/** Dropping the problem would pass it unseen, as when the linter runs in a container with other paths. */
function unknownFile(printed: string): never {
  throw new Error(`it names ${printed}, which is not a file of the repository`);
}
