const FAILED_TEST =
  /^\s*FAIL(?:ED)?\s+(?<file>[\w@./-]+\.\w+)(?<name>(?: > |::).*?)?(?: - .*| \([\d.]+ ?m?s\))?\s*$/gm;
const JEST_TEST = /^\s*● .+/gm;
const FAILED_COUNT = /\b[1-9]\d* (?:failed|errors?)\b/g;

export interface FailedTests {
  files: string[];
  /** Equal for two runs in which the same tests failed. The counts tell when the list was cut short. */
  summary: string;
}

/** Reads the output of Vitest, Jest or pytest. Undefined when it does not both name and count the failures. */
export function failedTests(output: string): FailedTests | undefined {
  const tests = Array.from(output.matchAll(FAILED_TEST), ({ groups: { file = '', name = '' } = {} }) => ({
    file,
    name,
  }));
  const counts = output.match(FAILED_COUNT);
  if (tests.length === 0 || !counts) return undefined;
  const names = [...tests.map(({ file, name }) => file + name), ...(output.match(JEST_TEST) ?? [])];
  return {
    files: [...new Set(tests.map(({ file }) => file))],
    summary: [...[...new Set(names)].sort(), ...counts].join('\n'),
  };
}
