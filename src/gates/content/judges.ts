import { posix } from 'node:path';
import { tryJson } from '../../base/json';

/* The scripts, targets and settings by which a run is judged. */

/** By a name for the user, such as `the script "test"`, what each of them says. */
export type Judges = Map<string, string>;

const CHECKING =
  /(^|[-_:./])(pre|post)?(tests?|lint|check|typecheck|types|tsc|verify|validate|ci|e2e|coverage|vet|spec)($|[-_:.])/i;
const PACKAGE_KEYS = ['jest', 'mocha', 'ava', 'vitest', 'eslintConfig', 'eslintIgnore', 'nyc', 'c8', 'xo'];
const MAKEFILE = /^((GNU)?makefile|\.?justfile|.*\.mk)$/i;
const SECTIONED = /^(pyproject\.toml|setup\.cfg|tox\.ini|Cargo\.toml)$/;
const CHECK_SECTION =
  /^(tool[.:])?(pytest|mypy|pyright|basedpyright|ruff|flake8|pylint|coverage|tox|testenv|(workspace\.)?lints)\b/;

/** Files that are a checker's settings from end to end. */
const SETTINGS =
  /^((jest|vitest|playwright|cypress|ava|eslint|stylelint)\.(config|workspace)\..*|karma\.conf\..*|\.(mocharc|nycrc|c8rc|eslintrc|oxlintrc|stylelintrc|golangci|rubocop|rubocop_todo|swiftlint|pre-commit-config|shardyard)(\..*)?|\.(eslintignore|coveragerc|flake8|rspec|shellcheckrc)|\.?(pytest|mypy)\.ini|\.?pylintrc|\.?(ruff|clippy|nextest)\.toml|(pyrightconfig|biome)\.jsonc?|(phpunit|phpstan|psalm|phpcs)\.(xml|neon)(\.dist)?|noxfile\.py|analysis_options\.yaml|.*\.runsettings)$/;

/** Files of which only some lines bear on the checks. */
const SETTING_LINES: [file: RegExp, line: RegExp][] = [
  [
    /(^|\/)[jt]sconfig[\w.-]*\.json$/,
    /"(strict\w*|no(?!Emit")[A-Z]\w+|checkJs|skipLibCheck|exclude|allowUn\w+)"/,
  ],
  [
    /(^|\/)vite\.config\.\w+$/,
    /\b(exclude|passWithNoTests|testNamePattern|thresholds|dangerouslyIgnore\w+)\b/,
  ],
  [
    /(^|\/)conftest\.py$/,
    /\bpytest_(ignore_collect|collection_modifyitems|runtest_makereport|sessionfinish)\b/,
  ],
  [/(^|\/)pom\.xml$/, /<(skip\w*|maven\.test\.\w+|testFailureIgnore|failOn\w+|exclude)>/],
  [
    /\.gradle(\.kts)?$/,
    /ignoreFailures|\benabled\s*=\s*false|excludeTests|excludeTags|WarningsAsErrors|-Werror/,
  ],
  [/\.(csproj|props)$/, /<(NoWarn|TreatWarningsAsErrors|IsTestProject|Nullable)>/],
  [
    /^\.github\/workflows\/|^\.gitlab-ci\.yml$/,
    /continue-on-error|allow_failure|\bif: *false|\b(test|lint|pytest|check)\b.*\|\| *true/,
  ],
];

/** New settings are mostly a new check. They count when they leave something out. */
export const NARROWS =
  /ignore(?!s?\W+(dist|build|node_modules|coverage)\b)|exclude|deselect|skip(?!LibCheck)|passWithNoTests|modifyitems|\s-[km]\s|--co\b|collect-only|\bgrep\b|["']off["']|\bfalse\b.*strict|(strict\w*|noImplicit\w*|enabled)\W+false|noCheck|continue-on-error|allow_failure|NoWarn|\ballow\b|\|\| *true/i;

const wordsOf = (command: string) => command.match(/[\w@:./-]+/g) ?? [];

/** The entries that check by their name or that a command names, and all that those use. */
function reached(
  entries: Map<string, string>,
  commands: readonly string[],
  runner: RegExp,
): [string, string][] {
  const named = new Set(commands.filter((it) => runner.test(it)).flatMap(wordsOf));
  const names = new Set(
    [...entries.keys()].filter(
      (it) => named.has(it) || (CHECKING.test(it) && !/watch|fix|^[A-Z_]+$/.test(it)),
    ),
  );
  for (const name of names)
    for (const word of wordsOf(entries.get(name) ?? '')) if (entries.has(word)) names.add(word);
  return [...names].map((name) => [name, entries.get(name) ?? '']);
}

function packageJudges(text: string, commands: readonly string[]): Judges {
  // A file that does not parse has no scripts, and the syntax gate says why.
  const json: Record<string, unknown> = { ...(tryJson(text) as object) };
  const scripts = Object.entries({ ...(json.scripts as object), ...(json.tasks as object) });
  const all = new Map(scripts.map(([name, body]) => [name, String(body)]));
  return new Map([
    ...reached(all, commands, /\b(npm|pnpm|yarn|bun|composer|deno)\b/).map(
      ([name, body]) => [`the script "${name}"`, body] as const,
    ),
    ...PACKAGE_KEYS.filter((key) => key in json).map(
      (key) => [`the settings "${key}"`, JSON.stringify(json[key])] as const,
    ),
  ]);
}

/** Groups the lines under the names that `headsOf` finds. A line that has none belongs to the names above it. */
function grouped(text: string, headsOf: (line: string) => string[] | undefined): Map<string, string> {
  const groups = new Map<string, string>();
  let heads: string[] = [];
  for (const line of meaningfulLines(text)) {
    heads = headsOf(line) ?? heads;
    for (const head of heads) groups.set(head, `${groups.get(head) ?? ''}${line.trim()}\n`);
  }
  return groups;
}

const meaningfulLines = (text: string) => text.split('\n').filter((line) => !/^\s*(#|\/\/|;|$)/.test(line));

function makeJudges(text: string, commands: readonly string[]): Judges {
  const entries = grouped(text, (line) =>
    /^\s/.test(line)
      ? undefined
      : (/^(?:export )?([\w./ -]+?)\s*(:|[?+]?=)/.exec(line)?.[1]?.split(/ +/) ?? []),
  );
  const kindOf = (name: string) => (/^[A-Z_\d]+$/.test(name) ? 'variable' : 'target');
  return new Map(
    reached(entries, commands, /\b(g?make|just)\b/).map(([name, body]) => [
      `the ${kindOf(name)} "${name}"`,
      body,
    ]),
  );
}

/** Undefined for a file that judges nothing. `commands` are those that test the run and verify its jobs. */
export function judgeReader(
  file: string,
  commands: readonly string[],
): ((text: string) => Judges) | undefined {
  const name = posix.basename(file);
  const whole = (lines: string[]) =>
    new Map(
      lines.length > 0 ? [['the settings', lines.map((it) => it.trim().replace(/,$/, '')).join('\n')]] : [],
    );
  if (/^(package|composer|deno)\.json$/.test(name)) return (text) => packageJudges(text, commands);
  if (MAKEFILE.test(name)) return (text) => makeJudges(text, commands);
  if (SETTINGS.test(name)) return (text) => whole(meaningfulLines(text));
  if (SECTIONED.test(name))
    return (text) => {
      const sections = [...grouped(text, (line) => /^\[+([^\]]+)\]/.exec(line)?.slice(1))];
      return new Map(
        sections
          .filter(([head]) => CHECK_SECTION.test(head))
          .map(([head, body]) => [`the settings [${head}]`, body]),
      );
    };
  const pattern = SETTING_LINES.find(([files]) => files.test(file))?.[1];
  return pattern && ((text) => whole(meaningfulLines(text).filter((line) => pattern.test(line))));
}

const RUN_FILE =
  /(?:^|[;&|(\n]|\b(?:sh|bash|zsh|node|tsx|python[\d.]*|ruby|perl|php|pwsh|source)(?: +-[\w-]+)* )\s*['"@]?(?:\.\/)?([\w./-]*[./][\w./-]+)/g;

/** The files that these commands run as programs, as opposed to those that they are given to check. */
export const programsOf = (commands: readonly string[]): string[] =>
  commands.flatMap((command) => Array.from(command.matchAll(RUN_FILE), ([, file = '']) => file));

export const isNamedForChecking = (file: string): boolean => CHECKING.test(file);

export const scriptJudges = (text: string): Judges =>
  new Map([['the script', meaningfulLines(text).join('\n')]]);
