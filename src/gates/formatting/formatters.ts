import { posix } from 'node:path';
import { globBelow, upFrom } from '../folders';
import type { Linter } from '../linting/linter';
import { inVirtualEnvironments, type Project } from '../linting/project';

/** Stands for the file's path in a formatter's command, which reads the text on stdin and prints it formatted. */
export const FILE = '{file}';

/** Plain JSON, so that it can be frozen at dispatch. */
export interface Formatter extends Pick<
  Linter,
  'name' | 'files' | 'command' | 'programs' | 'isNodeScript' | 'folder' | 'packages'
> {
  /** The names of its settings and ignore files, as a regular expression. */
  settings?: string;
  /** It obeys its exclusions only for a path that exists. */
  needsFile?: boolean;
}

interface Row {
  name: string;
  endings: string;
  command: [string, ...string[]];
  /** Its script, when it comes from npm. */
  script?: string;
  settings?: RegExp;
  needsFile?: boolean;
  /** By file name, the text which shows that a folder uses it. */
  signs: Record<string, RegExp>;
  /** A command in a hook, task or workflow which shows that the repository uses it. */
  calledAs?: RegExp;
}

const OLD_PRETTIER = 'node_modules/prettier/bin-prettier.js';
const EDITION = /^\s*edition\s*=\s*"(\d+)"/m;
const ANY = /^/;
const each = (names: string[], text = ANY) => Object.fromEntries(names.map((name) => [name, text]));
const JS_ENDINGS = ['js', 'cjs', 'mjs', 'ts', 'cts', 'mts'];
const WEB = `${JS_ENDINGS.join()},jsx,tsx,json,jsonc,css,graphql`;
const CALLERS = /^(\.pre-commit-config\.yaml|[Mm]akefile|[Jj]ustfile|tox\.ini|\.github\/workflows\/[^/]+)$/;

/** Of two that take a file, the earlier formats it. */
const ROWS: Row[] = [
  {
    name: 'Prettier',
    endings: `${WEB},scss,less,vue,svelte,astro,md,yaml,yml`,
    command: ['prettier', '--stdin-filepath', FILE],
    script: 'node_modules/prettier/bin/prettier.cjs',
    settings: /^(\.?prettier(rc|ignore|\.config)|\.editorconfig)/,
    signs: {
      ...each(['', '.json', '.json5', '.yaml', '.yml', '.toml'].map((it) => `.prettierrc${it}`)),
      ...each(JS_ENDINGS.flatMap((it) => [`.prettierrc.${it}`, `prettier.config.${it}`])),
      // Its settings, or a script that runs it. A version is only a dependency.
      'package.json': /"prettier"\s*:\s*(\{|"[@a-z.][^":]*")|\bprettier [^"]*-(-write|-check|-list|[wcl]\b)/,
    },
  },
  {
    name: 'Biome',
    endings: WEB,
    command: ['biome', 'format', '--stdin-file-path', FILE],
    script: 'node_modules/@biomejs/biome/bin/biome',
    settings: /^(biome\.json|\.editorconfig)/,
    needsFile: true,
    // Biome itself obeys `formatter.enabled`. A nested configuration is found from its root.
    signs: each(['biome.json', 'biome.jsonc'], /^(?![^]*("root"\s*:\s*false|"extends"\s*:\s*"\/\/"))/),
  },
  {
    name: 'ruff format',
    endings: 'py,pyi',
    command: ['ruff', 'format', '--no-cache', '--force-exclude', '--stdin-filename', FILE],
    settings: /^\.?ruff\.toml$/,
    signs: {
      ...each(['ruff.toml', '.ruff.toml'], /^\s*\[format\]/m),
      'pyproject.toml': /^\s*\[tool\.ruff\.format\]|\bruff format\b/m,
    },
    calledAs: /\bruff[ -]format\b/,
  },
  {
    name: 'Black',
    endings: 'py,pyi',
    command: ['black', '--quiet', '--stdin-filename', FILE, '-'],
    signs: { 'pyproject.toml': /^\s*\[tool\.black\]/m },
    calledAs: /psf\/black|\bblack (--|\.)/,
  },
  { name: 'gofmt', endings: 'go', command: ['gofmt'], signs: each(['go.mod']) },
  {
    name: 'rustfmt',
    endings: 'rs',
    command: ['rustfmt'],
    settings: /^\.?rustfmt\.toml$/,
    signs: each(['rustfmt.toml', '.rustfmt.toml']),
    calledAs: /\bcargo (\+\S+ )?fmt\b/,
  },
];

/** The formatters that the repository uses and that are installed, or will be by set-up. Runs nothing. */
export async function detectFormatters(project: Project): Promise<Formatter[]> {
  const callerNames = project.tracked.filter((it) => CALLERS.test(it)).map((it) => posix.basename(it));
  const callers = (await project.filesWhere([...new Set(callerNames)], ANY))
    .flatMap(({ file, text }) => (CALLERS.test(file) ? text : []))
    .join('\n');
  const names = new Set(project.tracked.map((file) => posix.basename(file)));
  const found: Formatter[] = [];
  for (const row of ROWS) {
    const folders = new Set(row.calledAs?.test(callers) ? ['.'] : []);
    for (const [name, text] of Object.entries(row.signs).filter(([it]) => names.has(it)))
      for (const folder of await project.foldersWhere(name, text)) folders.add(folder);
    // Each finds the settings that lie nearer to a file by itself.
    const outermost = [...folders].filter((it) => !upFrom(it).some((up) => up !== it && folders.has(up)));
    for (const folder of outermost) found.push(...(await formatterIn(project, row, folder)));
  }
  return found;
}

async function formatterIn(project: Project, row: Row, folder: string): Promise<Formatter[]> {
  const [program] = row.command;
  // Prettier 2 has its script elsewhere.
  const scripts = row.script ? [row.script, ...(program === 'prettier' ? [OLD_PRETTIER] : [])] : [];
  const local = upFrom(folder).flatMap((it) =>
    row.script ? scripts.map((script) => posix.join(it, script)) : inVirtualEnvironments(it, program),
  );
  const programs = [...project.placesOf(local), program];
  const isThere = scripts.some((it) => project.findUp(folder, it)) || project.installed(programs);
  if (!isThere && !project.hasSetup) return [];
  // Cargo would tell rustfmt the edition, without which `async` does not parse.
  const crates = program === 'rustfmt' ? await project.filesWhere('Cargo.toml', EDITION) : [];
  const edition = EDITION.exec(crates[0]?.text ?? '')?.[1];
  return [
    {
      name: folder === '.' ? row.name : `${row.name} in ${folder}`,
      files: row.endings.split(',').map((ending) => globBelow(folder, `**/*.${ending}`)),
      command: [...row.command, ...(edition ? ['--edition', edition] : [])],
      programs,
      folder,
      settings: row.settings?.source,
      needsFile: row.needsFile,
      ...(row.script && { isNodeScript: true, packages: project.packages() }),
    },
  ];
}
