import { posix } from 'node:path';
import { memo } from '../../base/memo';
import { clip, oneLine } from '../../base/text';
import {
  changedFiles,
  isRegularFile,
  listEntries,
  readBlob,
  readBlobs,
  type ChangedFile,
} from '../../git/objects';
import { gitFields, type GitPlace } from '../../git/plumbing';
import type { Entry } from '../../git/trees';
import { parseLeniently } from '../parsers/javascript';
import { askPython } from '../pythons';
import { readJavaScript } from './javascript-module';
import { isPython, isSource, MAX_SIGNATURE, type Module } from './module';
import { PYTHON_SCRIPT } from './python-script';

const MAX_BYTES = 2 * 1024 * 1024;
const FILES_PER_PROCESS = 200;
const GENERATED = /^\W*(@generated\b|.*\b(auto-?)?generated\b.*\bdo not (edit|modify)\b)/im;

type PythonAnswer = Pick<Module, 'open' | 'imports' | 'definitions'> & {
  exports: [string, string][];
  declared: string[];
};

const fromPython = ({ exports, imports, declared, ...rest }: PythonAnswer): Module => ({
  ...rest,
  exports: new Map(exports.map(([name, signature]) => [name, clip(oneLine(signature), MAX_SIGNATURE)])),
  stars: imports.filter((it) => it.names.includes('*')),
  imports: imports.map((it) => ({ ...it, names: it.names.filter((name) => name !== '*') })),
  declared: new Set(declared),
});

/** What each file says, by its path. One that is too large or does not parse is left out. */
export async function readModules(files: readonly { path: string; bytes: Buffer }[], signal?: AbortSignal) {
  const modules = new Map<string, Module>();
  const keep = ({ path, bytes }: (typeof files)[number], module: Module) =>
    // The next build may give a generated file names that the committed copy lacks.
    modules.set(path, { ...module, open: module.open || GENERATED.test(bytes.toString('utf8', 0, 500)) });
  const readable = files.filter(({ bytes }) => bytes.length <= MAX_BYTES);
  const python = readable.filter(({ path }) => isPython(path));
  while (python.length > 0) {
    const batch = python.splice(0, FILES_PER_PROCESS);
    const sources = batch.map(({ bytes }) => bytes);
    const { answers } = await askPython(PYTHON_SCRIPT, sources, signal);
    for (const [n, file] of batch.entries())
      if (answers[n]) keep(file, fromPython(answers[n] as PythonAnswer));
  }
  for (const file of readable.filter(({ path }) => !isPython(path))) {
    const text = new TextDecoder().decode(file.bytes);
    const tree = await parseLeniently(file.path, text);
    if (tree) keep(file, readJavaScript(tree, file.path, text));
  }
  return modules;
}

const MAX_KEPT_MODULES = 5000;

/** By blob id and ending, which together decide what a file says. Undefined for one that cannot be parsed. */
const modules = memo<Module | undefined>(MAX_KEPT_MODULES);
const listing = memo<Snapshot>(1);

/** The files of a tree. One listing serves a whole run, with later changes laid over it. Contents are read on demand. */
export class Snapshot {
  private knownChildren?: Map<string, Set<string>>;
  private readonly texts = new Map<string, string>();
  private knownSources?: string[];

  private constructor(
    readonly place: GitPlace,
    private readonly entries: Map<string, Entry | undefined>,
    private readonly under?: Snapshot,
    private readonly signal?: AbortSignal,
  ) {}

  /** The names in each folder. A job that imports nothing never needs them. */
  private get children(): Map<string, Set<string>> {
    if (this.knownChildren) return this.knownChildren;
    const children = new Map<string, Set<string>>();
    for (const [file, entry] of this.entries) {
      for (let path = file, isNew = !!entry; isNew && path !== '.'; path = posix.dirname(path)) {
        const folder = posix.dirname(path);
        const names = children.get(folder) ?? new Set();
        isNew = names.size === 0;
        children.set(folder, names.add(posix.basename(path)));
      }
    }
    return (this.knownChildren = children);
  }

  /** `start` is a commit near `commit` that other calls will name too. */
  static async at(place: GitPlace, start: string, commit: string, signal?: AbortSignal): Promise<Snapshot> {
    const listed = await listing(`${place.gitDir}\0${start}`, async () => {
      const entries = await listEntries(place, start);
      return new Snapshot(place, new Map(entries.map((it) => [it.path, it])));
    });
    return listed.with(commit === start ? [] : await changedFiles(place, start, commit), signal);
  }

  with(files: readonly ChangedFile[], signal = this.signal): Snapshot {
    return new Snapshot(this.place, new Map(files.map((it) => [it.path, it.after])), this, signal);
  }

  private entry(path: string): Entry | undefined {
    return this.entries.has(path) ? this.entries.get(path) : this.under?.entry(path);
  }

  has(path: string): boolean {
    return this.entry(path) !== undefined;
  }

  /** Whether the path leaves the repository, or passes through a link or a submodule. */
  isHidden(path: string): boolean {
    if (/^(\.\.(\/|$)|\/)/.test(path)) return true;
    for (let at = path; at !== '.'; at = posix.dirname(at))
      if (this.has(at) && !isRegularFile(this.entry(at))) return true;
    return false;
  }

  /** The names of a folder's files and folders. */
  namesIn(folder: string): string[] {
    const names = new Set([...(this.under?.namesIn(folder) ?? []), ...(this.children.get(folder) ?? [])]);
    return [...names].filter(
      (name) => this.has(posix.join(folder, name)) || this.isFolder(posix.join(folder, name)),
    );
  }

  isFolder(path: string): boolean {
    return this.children.has(path) || !!this.under?.isFolder(path);
  }

  /** Every TypeScript, JavaScript and Python file, or those that pass the test. */
  sources(test: (path: string) => boolean = () => true): string[] {
    const below = this.under?.sources(test).filter((it) => !this.entries.has(it)) ?? [];
    return below.concat(this.ownSources().filter(test));
  }

  /** Counts one that a later change deleted. */
  hadSources(): boolean {
    return this.ownSources().length > 0 || !!this.under?.hadSources();
  }

  private ownSources(): string[] {
    return (this.knownSources ??= [...this.entries.keys()].filter(
      (it) => isSource(it) && isRegularFile(this.entry(it)),
    ));
  }

  /** Empty for a file that is not there. */
  async text(path: string): Promise<string> {
    if (!this.entries.has(path) && this.under) return this.under.text(path);
    const entry = this.entry(path);
    if (!isRegularFile(entry)) return '';
    const text =
      this.texts.get(path) ?? new TextDecoder().decode((await readBlobs(this.place, [entry.oid]))[0]);
    this.texts.set(path, text);
    return text;
  }

  /** Reads what is not known yet in one go. Files that are missing or cannot be parsed are left out. */
  async modules(paths: readonly string[]): Promise<Map<string, Module>> {
    const files = [...new Set(paths)].flatMap((path) => {
      const entry = this.entry(path);
      const ending = /(\.d)?\.\w+$/.exec(path)?.[0] ?? '';
      return isSource(path) && isRegularFile(entry) ? { path, oid: entry.oid, key: entry.oid + ending } : [];
    });
    const unread: typeof files = [];
    let reading: Promise<Map<string, Module>>;
    const read = async (file: (typeof files)[number]) => {
      if (unread.push(file) === 1) reading = Promise.resolve().then(() => this.parse(unread.splice(0)));
      return (await reading).get(file.path);
    };
    const found = await Promise.all(
      files.map(async (file) => [file.path, await modules(file.key, () => read(file))] as const),
    );
    return new Map(found.filter((entry): entry is [string, Module] => !!entry[1]));
  }

  private async parse(files: { path: string; oid: string }[]): Promise<Map<string, Module>> {
    const read = files.map(async ({ path, oid }) => ({ path, bytes: await readBlob(this.place, oid, path) }));
    return readModules(await Promise.all(read), this.signal);
  }
}

/** The text files of a tree that hold one of these strings. It reads every file that the globs match. */
export async function filesHolding(
  place: GitPlace,
  tree: string,
  strings: readonly string[],
  globs: readonly string[] = [],
): Promise<string[]> {
  const args = ['grep', '-l', '-z', '-I', '-F', '--no-color', '--no-recurse-submodules', '-f', '-', tree];
  const input = `${strings.join('\n')}\n`;
  const found = await gitFields(place, [...args, '--', ...globs], { input, accept: [1] });
  return found.map((it) => it.slice(tree.length + 1));
}
