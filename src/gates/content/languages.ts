/** How each language declares a test, skips one, and silences a checker. Patterns are matched against one line. */
export interface Language {
  files: RegExp;
  /** Where its test runners look. Anywhere, if absent. */
  testFiles?: RegExp;
  /** The first group that matches is the test's name. */
  test?: RegExp;
  /** Marks the next function as a test. */
  testAttribute?: RegExp;
  skip?: RegExp;
  suppression: RegExp;
}

const IN_TESTS = /(^|[/._-])(tests?|specs?|e2e|cy)([/._-]|$)/i;

export const FUNCTION_NAME = /(?:\bfn|\bfun|\bfunc|\bfunction|\bdef|\bvoid|\bTask)\s+(?:`([^`]+)`|(\w+))/;
/** Tools that read comments in any language. */
export const ANY_SUPPRESSION =
  /(?:#|\/\/|\/\*|--)\s*(?:NOSONAR|nosemgrep|secretlint-disable|gitleaks:allow|pragma: allowlist secret|codeql\[)/;

export const LANGUAGES: Language[] = [
  {
    files: /\.([cm]?[jt]sx?|vue|svelte|astro)$/,
    testFiles: IN_TESTS,
    test: /^\s*(?:Deno\.|[xf])?(?:it|test|specify)(?:\.(?:skip|only|todo|fixme|concurrent|serial|fail\w*|(?:each|skipIf|runIf)\(.*\)))*\(\s*(?:'((?:\\.|[^'\\])+)'|"((?:\\.|[^"\\])+)"|`([^`]+)`)/,
    skip: /\b(?:it|test|describe|suite|context|specify)(?:\.\w+)*\.(?:skip|skipIf|only|todo|fixme|fails?|failing)\b|(?<![\w.])(?:x(?:it|test|describe|context)|f(?:it|describe))\(\s*['"`]|\b(?:this|t|ctx|context)\.(?:skip|todo)\(|(?<=\b(?:it|test|describe)\(.*)\{\s*(?:skip|todo|only|ignore): *(?!false)\S/,
    suppression:
      /(?:\/\/|\/\*+|<!--)\s*(?:(?:es|ox)lint-disable[\w-]*|eslint [\w@/-]+: *["']?(?:off|0)|@ts-(?:ignore|nocheck|expect-error)|biome-ignore[\w-]*|deno-lint-ignore|tslint:disable|\$FlowFixMe|svelte-ignore|(?:istanbul|[cv]8) ignore)/,
  },
  {
    files: /\.pyi?$/,
    testFiles: /(^|\/)(test[^/]*|[^/]*_tests?|conftest)\.py$/,
    test: /^\s*(?:async\s+)?def\s+(test\w*)/,
    skip: /@(?:unittest\.)?(?:skip(?:If|Unless)?|expectedFailure)\b|\b(?:pytest\.)?mark\.(?:skip(?:if)?|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\(|\.skipTest\(|\braise\s+(?:unittest\.)?SkipTest|^collect_ignore\w*|\b__test__\s*=\s*False/,
    suppression:
      /#\s*(?:(?:ruff: *|flake8: *)?(?:noqa|NOQA)|(?:type|pyright|ty): *ignore|pylint: *(?:disable|skip-file)|mypy: *(?:ignore-errors|disable-error-code)|pyright: *\w+=false|nosec|pragma: *no cover|pyre-(?:ignore|fixme))/,
  },
  {
    files: /\.go$/,
    testFiles: /_test\.go$/,
    test: /^func\s+(?:\([^)]*\)\s*)?((?:Test|Fuzz|Example)\w*)\(/,
    skip: /\b(?:t|tb|b|f|T\(\))\.Skip(?:f|Now)?\(|^\/\/go:build\s+ignore|\b[XPF](?:It|Describe|Context)\(/,
    suppression: /\/\/\s*(?:nolint|lint:(?:file-)?ignore|#nosec|revive:disable)/,
  },
  {
    files: /\.rs$/,
    testAttribute: /^\s*#\[(?:\w+::)?(?:rs)?test\b/,
    skip: /#\[(?:cfg_attr\(.*)?ignore\b/,
    suppression: /#!?\[(?:allow|expect)\(/,
  },
  {
    files: /\.(java|kts?|scala|groovy)$/,
    testAttribute: /^\s*@(?:Parameterized|Repeated)?Test\b/,
    skip: /@(?:[\w.]+\.)?(?:Disabled\w*|Ignore)\b|@Test\(.*enabled\s*=\s*false|\bassumeTrue\(false/,
    suppression:
      /@(?:file:)?Suppress(?:Warnings|FBWarnings|Lint)?\(|@nowarn|\/\/\s*(?:NOPMD|CHECKSTYLE:\s*OFF|ktlint-disable|noinspection)/,
  },
  {
    files: /\.cs$/,
    testAttribute: /^\s*\[(?:Fact|Theory|Test|TestCase|TestMethod)\b/,
    skip: /\[(?:Fact|Theory)\(.*Skip\s*=|[[,]\s*(?:Ignore|Explicit)\s*[(\]]|\bAssert\.(?:Ignore|Inconclusive|Skip)\(/,
    suppression:
      /#pragma\s+warning\s+disable|#nullable\s+disable|\bSuppressMessage\(|\/\/\s*ReSharper disable/,
  },
  {
    files: /\.(rb|rake)$/,
    testFiles: IN_TESTS,
    test: /^\s*(?:def\s+(test_\w+)|[xf]?(?:it|test|specify|scenario)[\s(]+(?:'([^']+)'|"([^"]+)"))/,
    skip: /^\s*(?:x(?:it|describe|context|specify|scenario)\b|f(?:it|describe|context)\s+['"]|(?:skip|pending)(?=\s*$|\(|\s+(?:['"]|if|unless)))|,\s*(?:skip:\s*(?:true|['"])|:skip\b)/,
    suppression: /#\s*(?:(?:rubocop|standard)\s*:\s*(?:disable|todo)|:nocov:|typed: *ignore)/,
  },
  {
    files: /\.php$/,
    testFiles: /(^|\/)tests?\/|Test\.php$/i,
    test: /^\s*(?:(?:public\s+)?function\s+(test\w+)|(?:it|test)\(\s*(?:'([^']+)'|"([^"]+)"))/,
    testAttribute: /^\s*(?:#\[Test\]|\/?\*+\s*@test\b)/,
    skip: /\bmarkTest(?:Skipped|Incomplete)\(|\}\)->(?:skip|todo|only)\(/,
    suppression:
      /@phpstan-ignore[\w-]*|@psalm-suppress|phpcs:(?:ignore|disable)|@codeCoverageIgnore|@codingStandardsIgnore/,
  },
  {
    files: /\.swift$/,
    test: /^\s*func\s+(test\w+)\(\)/,
    testAttribute: /^\s*@Test\b/,
    skip: /\bXCTSkip\w*\(|\bXCTExpectFailure\(|@(?:Test|Suite)\(.*\.disabled/,
    suppression: /\/\/\s*swiftlint:disable/,
  },
  {
    files: /\.(c|cc|cpp|cxx|h|hpp|mm?)$/,
    test: /^\s*TEST(?:_[FP]|_CASE)?\(\s*(?:"([^"]+)"|\w+,\s*(?:DISABLED_)?(\w+))/,
    skip: /\bGTEST_SKIP\(|(?<=TEST\w*\(.*)\bDISABLED_/,
    suppression:
      /\/[/*]\s*(?:NOLINT\w*|cppcheck-suppress)|#pragma\s+(?:\w+\s+diagnostic\s+ignored|warning\s*\(\s*disable)/,
  },
  {
    files: /\.dart$/,
    testFiles: /_test\.dart$/,
    test: /^\s*test(?:Widgets)?\(\s*(?:'([^']+)'|"([^"]+)")/,
    skip: /\bskip:\s*(?:true|['"])|^@Skip\(/,
    suppression: /\/\/\s*ignore(?:_for_file)?:/,
  },
  {
    files: /\.exs?$/,
    testFiles: /_test\.exs$/,
    test: /^\s*test\s+"([^"]+)"/,
    skip: /@(?:module|describe)?tag\s+(?::skip|skip:)/,
    suppression: /#\s*credo:disable|@dialyzer\s+\{:no/,
  },
  {
    files: /\.(sh|bash|bats)$/,
    testFiles: /\.bats$/,
    test: /^@test\s+"([^"]+)"/,
    skip: /^\s*skip\b/,
    suppression: /#\s*shellcheck\s+disable/,
  },
  { files: /\.(css|scss|less)$/, suppression: /\/[/*]\s*(?:stylelint-disable|biome-ignore)[\w-]*/ },
  {
    files: /\.(ya?ml|tf)$|Dockerfile/,
    suppression: /#\s*(?:yamllint disable|hadolint ignore|tflint-ignore|checkov:skip|noqa)/,
  },
];
