import { posix } from 'node:path';
import { CONFIG_FILE } from '../base/config';
import { escapeGlob, globMatcher, parseGlob, type Scope } from '../base/glob';
import { foldName } from './scope-names';

/** What a job may write. */
export interface Grant extends Scope {
  /** A lock of the form `file:<path>` names a protected file or its folder. */
  locks?: readonly string[];
  recordFolder: string;
  /** Folders of the scope that the job has deleted whole. The settings in one have nothing left to govern. */
  removed?: readonly string[];
}

/**
 * Lower-case globs that hold at any depth. The text before the first brace, star or extension is the name
 * that a pattern must spell out. A folder's own name is listed too, since a link could take its place.
 */
const PROTECTED = {
  'configures Shardyard': [CONFIG_FILE, '.review-rules.json', '.worktreeinclude'],
  'controls what git records': ['.gitattributes', '.gitignore', '.gitmodules'],
  'configures a linter': [
    '.eslint{rc,rc.*,ignore}',
    'eslint{.config.*,-suppressions.json}',
    '.prettier{rc,rc.*,ignore}',
    'prettier.config.*',
    '.stylelint{rc,rc.*,ignore}',
    'stylelint.config.*',
    'biome.{json,jsonc}',
    '.biome.{json,jsonc}',
    '.oxlintrc.*',
    '.flowconfig',
    'ruff.toml',
    '.ruff.toml',
    '.flake8',
    'setup.cfg',
    'tox.ini',
    'pylintrc',
    '.pylintrc',
    'mypy.ini',
    '.mypy.ini',
    '.golangci.*',
    'clippy.toml',
    '.clippy.toml',
    '.rubocop{.yml,_todo.yml}',
    '.clang-tidy',
    '.shellcheckrc',
    '.markdownlint*',
    '.yamllint*',
    '.pre-commit-config.yaml',
  ],
  'configures coding agents': [
    'agents{,.override}.md',
    'claude{,.local}.md',
    'gemini.md',
    'qwen.md',
    ...['.agents', '.claude', '.codex', '.gemini', '.opencode', '.qwen'].map((it) => `${it}{,/**}`),
    '.cursor{,/**,rules,ignore}',
    '.windsurf{,/**,rules}',
    '.clinerules{,/**}',
    '.geminiignore',
    '.aider{.conf.yml,.model.*,ignore}',
    // Aider and Gemini CLI take their provider's address from it.
    '.env',
    '.mcp.json',
    'opencode.{json,jsonc}',
    '.github{/copilot-instructions.md,/instructions/**,/agents/**}',
    '.vscode{,/mcp.json,/settings.json}',
  ],
  'configures CI': [
    ...['.github', '.gitea', '.forgejo'].map((it) => `${it}{,/workflows,/workflows/**,/actions,/actions/**}`),
    ...['.circleci', '.buildkite'].map((it) => `${it}{,/**}`),
    '.gitlab{-ci.yml,/ci/**}',
    '.woodpecker{.yml,.yaml,/**}',
    '.travis.yml',
    '.drone.yml',
    'azure-pipelines.{yml,yaml}',
    'bitbucket-pipelines.yml',
    'jenkinsfile',
  ],
};

const RULES = Object.entries(PROTECTED).flatMap(([role, globs]) =>
  globs.map((glob) => ({
    role,
    name: glob.replace(/[{*].*|(?<=\w)\.\w+$/, ''),
    matches: globMatcher([glob]),
  })),
);

const WILDCARDS = { one: '?', segment: '*', anything: '**', folders: '**/' };

/** One reason why a path is protected, and the stretch of the path that names it. */
interface Mark {
  role: string;
  start: number;
  end: number;
}

function marksOf(file: string, recordFolder: string): Mark[] {
  const marks: Mark[] = [];
  const top = file.split('/', recordFolder.split('/').length).join('/');
  if (foldName(top) === foldName(recordFolder))
    marks.push({ role: "belongs to a run's record", start: 0, end: top.length });
  for (const { index: start } of file.matchAll(/[^/]+/g)) {
    const rest = foldName(file.slice(start));
    for (const { role, name, matches } of RULES)
      if (rest.startsWith(name) && matches(rest)) marks.push({ role, start, end: start + name.length });
  }
  return marks;
}

/** A pattern spells a name out when it stops matching once any one letter of that name is changed. */
function spellsOut(matches: (path: string) => boolean, file: string, { start, end }: Mark): boolean {
  const letters = [...file.slice(start, end).matchAll(/[^./]/g)].map(({ index }) => start + index);
  return matches(file) && letters.every((at) => !matches(`${file.slice(0, at)}\0${file.slice(at + 1)}`));
}

/** In `{src/**,src/.gitignore}`, the first alternative must not hide that the second names the file. */
const alternativesOf = (glob: string): string[] =>
  parseGlob(glob).map((tokens) =>
    tokens.map((it) => (it.kind === 'literal' ? escapeGlob(it.char) : WILDCARDS[it.kind])).join(''),
  );

/** Gives the reason why a path is protected, or undefined if it is not or the job's scope names it. */
export function whyProtected({
  allow,
  locks = [],
  recordFolder,
  removed = [],
}: Grant): (file: string) => string | undefined {
  const locked = locks
    .filter((lock) => lock.startsWith('file:'))
    .map((lock) => posix.normalize(lock.slice('file:'.length).trim()).replace(/\/$/, ''));
  const patterns = [...allow.flatMap(alternativesOf), ...locked.map((it) => `${escapeGlob(it)}/`)].map(
    (glob) => globMatcher([glob]),
  );
  return (file) => {
    const marks = marksOf(file, recordFolder);
    const folder = removed.find((it) => file.startsWith(it));
    if (folder && marks.every(({ start }) => start >= folder.length)) return undefined;
    const isNamed =
      [file, posix.dirname(file)].some((it) => it !== '.' && locked.includes(it)) ||
      marks.some((mark) => patterns.some((matches) => spellsOut(matches, file, mark)));
    return isNamed ? undefined : marks[0]?.role;
  };
}
