import { posix } from 'node:path';
import { unbroken } from '../../base/text';
import { isPython, isSource } from './module';
import { resolveImport } from './registry';
import { settingsFor, withoutEnding } from './resolve-javascript';
import { pythonName } from './resolve-python';
import { filesHolding, type Snapshot } from './snapshot';

/** What makes a file's exports matter to a job. */
interface Interest {
  /** What its dependencies landed. */
  landed: string[];
  writes: (path: string) => boolean;
  /** Where it may make files. */
  folders: string[];
  text: string;
}

const MAX_CHARS = 8000;
const MAX_FILE_CHARS = 1500;
/** For each reason that a file may matter. */
const MAX_FILES = 20;
const MAX_NAMES = 40;
/** In a larger repository, a name is looked for only in files that are named after it. */
const MAX_SEARCHED_FILES = 5000;
const SOURCE_GLOBS = ['*.ts', '*.tsx', '*.mts', '*.cts', '*.js', '*.jsx', '*.mjs', '*.cjs', '*.py'];
const NOT_IMPORTED =
  /(^|\/)(node_modules|vendor|dist|_*fixtures?_*)\/|[._-](test|spec|min|config|stories)\.\w+$|(^|\/)(test_[^/]*|conftest|setup)\.py$/;
const CODE_NAME = /(?<=`)[A-Za-z_]\w{2,}(?=[`(.<])|\b[A-Za-z]\w*(?:[a-z][A-Z]|_[A-Za-z])\w*/g;

const squeeze = (name: string) => name.toLowerCase().replace(/[-_.]/g, '');

/** The exports that a job is likely to need, most relevant first. Empty when there are none. */
export async function describeExports(
  snapshot: Snapshot,
  commit: string,
  interest: Interest,
): Promise<string> {
  const some = (paths: string[]) =>
    paths.filter((path) => isSource(path) && !NOT_IMPORTED.test(path)).slice(0, MAX_FILES);
  const words = new Set(interest.text.match(/\w+/g));
  const named = [...new Set(interest.text.match(/[\w./-]+\.\w+/g))].filter((it) => snapshot.has(it));

  const starts = interest.folders.map((it) => (it === '.' ? '' : `${it}/`));
  const near = snapshot.sources((path) => starts.some((it) => path.startsWith(it)));
  const own = near.filter(interest.writes).slice(0, MAX_FILES);
  const imported: string[] = [];
  for (const [path, { imports }] of await snapshot.modules(own)) {
    for (const it of imports) imported.push(...((await resolveImport(snapshot, path, it))?.files ?? []));
  }
  const beside = near.filter((path) => interest.folders.includes(posix.dirname(path)));
  const wholly = [interest.landed, named, imported].flatMap(some);
  const mentioning = some(await filesThatMayDefine(snapshot, commit, interest.text));
  const modules = await snapshot.modules([...wholly, ...mentioning, ...some(beside)]);

  const entries: string[] = [];
  let room = MAX_CHARS;
  for (const [path, { exports, stars }] of modules) {
    const isWhole = wholly.includes(path) || beside.includes(path);
    const lines = [...exports]
      .filter(([name, signature]) => signature && (words.has(name) || (isWhole && !name.startsWith('_'))))
      .sort(([a], [b]) => Number(words.has(b)) - Number(words.has(a)))
      .map(([, signature]) => signature);
    if (isWhole) lines.push(...stars.map((it) => `everything from ${unbroken(it.specifier)}`));
    if (lines.length === 0) continue;
    const entry = fit(`${unbroken(path)}, ${await howToImport(snapshot, path, interest)}`, lines);
    if (entry.length > room) continue;
    room -= entry.length + 1;
    entries.push(entry);
  }
  return entries.join('\n');
}

function fit(heading: string, lines: string[]): string {
  let length = heading.length;
  const shown = lines.filter((line) => (length += line.length + 3) <= MAX_FILE_CHARS);
  const rest = lines.length - shown.length;
  return [heading, ...shown, ...(rest > 0 ? [`and ${rest} more`] : [])].join('\n  ');
}

async function filesThatMayDefine(snapshot: Snapshot, commit: string, text: string) {
  const names = [...new Set(text.match(CODE_NAME))].slice(0, MAX_NAMES);
  const sources = names.length > 0 ? snapshot.sources((path) => !NOT_IMPORTED.test(path)) : [];
  if (sources.length === 0) return [];
  const squeezed = new Set(names.map(squeeze));
  const namesakes = sources.filter((path) => squeezed.has(squeeze(withoutEnding(posix.basename(path)))));
  if (sources.length > MAX_SEARCHED_FILES) return namesakes;
  const keywords = ['function ', 'class ', 'const ', 'interface ', 'type ', 'enum ', 'def ', 'exports.'];
  const forms = names.flatMap((name) => [...keywords.map((it) => it + name), `${name} = `]);
  return [...namesakes, ...(await filesHolding(snapshot.place, commit, forms, SOURCE_GLOBS))];
}

async function howToImport(snapshot: Snapshot, path: string, { folders }: Interest): Promise<string> {
  if (isPython(path)) return `imported as ${unbroken(pythonName(snapshot, path))}`;
  const [folder = '.'] = folders;
  const stem = withoutEnding(path).replace(/\/index$/, '');
  for (const settings of await settingsFor(snapshot, posix.join(folder, '_'))) {
    const tails = stem.split('/').map((_, n, parts) => parts.slice(n).join('/'));
    const alias = settings.patterns
      .flatMap((pattern) => tails.map((tail) => pattern.split('*').join(tail)))
      .find((it) => settings.placesOf(it).some((place) => place === stem || place === path));
    if (alias) return `imported as ${JSON.stringify(alias)}`;
  }
  // Node's own modules need the ending, and TypeScript wants it to be that of the output.
  const spelt = path.replace(/(?:\.d)?\.([cm]?)tsx?$/, '.$1js');
  const manifest = await snapshot.text('package.json');
  const needsEnding = /\.[cm]js$/.test(spelt) || /"type"\s*:\s*"module"/.test(manifest);
  const relative = posix.relative(`/${folder}`, `/${needsEnding ? spelt : withoutEnding(path)}`);
  const specifier = relative.startsWith('../') ? relative : `./${relative}`;
  return `imported in ${unbroken(folder)}/ as ${JSON.stringify(specifier)}`;
}
