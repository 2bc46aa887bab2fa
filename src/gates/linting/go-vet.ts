import { existsSync } from 'node:fs';
import { devNull } from 'node:os';
import path from 'node:path';
import * as z from 'zod';
import { describeExit, type ProcessResult } from '../../base/process';
import { upFrom } from '../folders';
import { readPosition, type LintProblem, type Report } from './formats';
import type { Session } from './session';

const FILE_LISTS = ['GoFiles', 'CgoFiles', 'TestGoFiles', 'XTestGoFiles'] as const;
const LIST = ['-e', '-test', `-json=ImportPath,Error,DepsErrors,${FILE_LISTS.join(',')}`];

const names = z.array(z.string()).default([]);
const loadError = z.object({ Pos: z.string().default(''), Err: z.string() });
const packageSchema = z.object({
  ImportPath: z.string(),
  GoFiles: names,
  CgoFiles: names,
  TestGoFiles: names,
  XTestGoFiles: names,
  Error: loadError.optional(),
  DepsErrors: z.array(loadError).default([]),
});
type Package = z.infer<typeof packageSchema>;

/** Go puts `module@version:` before whatever went wrong in fetching a module. */
const NOT_DOWNLOADED = /module lookup disabled|\S@v\d\S*: (?!missing go\.sum)/;
const NOTHING_TO_BUILD = /^(build constraints exclude all|no) Go files/;
const OUTSIDE_WORKSPACE = /modules listed in go\.work|main module \(\S+\) does not contain package/;
const STALE_MODULE = /^go: (updates to go\.mod needed|inconsistent vendoring)/m;
const TYPE_ERROR = /^vet(\.exe)?: /gm;

/**
 * Vets the package of each file, which may be one that was deleted.
 * Each gets a call of its own, since one package that does not load makes Go skip all the others.
 */
export async function vetPackages(session: Session, files: readonly string[]): Promise<Report> {
  const has = (...parts: string[]) => existsSync(path.join(session.root, ...parts));
  const problems = new Map<string, LintProblem>();
  const checked = new Set<string>();
  const hidden: string[] = [];
  const targets = new Set(files.map((file) => (file.endsWith('.go') ? path.posix.dirname(file) : file)));
  for (const target of targets) {
    const isModule = path.posix.basename(target) === 'go.mod';
    const folder = isModule ? path.posix.dirname(target) : target;
    const module = upFrom(folder).find((it) => has(it, 'go.mod'));
    if (module === undefined || !has(target)) continue;
    const go = new GoFolder(session, folder, path.posix.join(module, 'go.mod'));
    const found = isModule ? await go.loadModule() : await go.vet();
    for (const problem of found.problems) problems.set(JSON.stringify(problem), problem);
    if (found.isComplete) for (const file of found.files) checked.add(file);
    else hidden.push(...found.files);
  }
  return { problems: [...problems.values()], ignored: files.filter((it) => !checked.has(it)), hidden };
}

interface Outcome {
  problems: LintProblem[];
  /** What Go builds on this platform. */
  files: string[];
  /** False when an error kept the analysis from running. */
  isComplete: boolean;
}

class GoFolder {
  private env: NodeJS.ProcessEnv = {};

  constructor(
    private readonly session: Session,
    private readonly folder: string,
    private readonly moduleFile: string,
  ) {}

  /** Shows that go.mod is sound, and that its toolchain and modules can be had. */
  async loadModule(): Promise<Outcome> {
    const { problems } = await this.list('./...');
    return { problems, files: [this.moduleFile], isComplete: problems.length === 0 };
  }

  async vet(): Promise<Outcome> {
    const listed = await this.list('.');
    const [own] = listed.packages;
    if (!own) return { problems: listed.problems, files: [], isComplete: false };
    const files = FILE_LISTS.flatMap((list) => own[list]).map((name) => path.posix.join(this.folder, name));
    const outcome = (problems: LintProblem[], isComplete: boolean): Outcome => ({
      // Another package need not be reached at the base, so its problems cannot be compared.
      problems: problems
        .filter((it) => path.posix.dirname(it.path ?? '') === this.folder)
        // The package's own path would make an old problem look new once its folder is renamed.
        .map((it) => ({ ...it, message: it.message.replaceAll(`${own.ImportPath}.`, '') })),
      files,
      isComplete,
    });
    if (NOTHING_TO_BUILD.test(own.Error?.Err ?? '')) return outcome([], true);
    const unloaded = this.loadProblems(listed.packages, files[0]);
    if (unloaded.length > 0) return outcome(unloaded, false);

    const vetted = await this.go('vet', '.');
    if (vetted.exitCode === 0) return outcome([], true);
    const problems = this.read(vetted.stderr.replace(TYPE_ERROR, ''));
    if (problems.length === 0) throw this.failure(vetted);
    // vet stops at the first type error, which would take a fix round for each. The compiler names them all.
    const uncompiled = this.read((await this.go('build', '-gcflags=-e', '-o', devNull, '.')).stderr);
    if (uncompiled.length > 0) return outcome(uncompiled, false);
    const isOwn = problems.every((it) => files.includes(it.path ?? ''));
    return outcome(problems, isOwn && vetted.stderr.search(TYPE_ERROR) < 0);
  }

  private async list(pattern: string): Promise<{ packages: Package[]; problems: LintProblem[] }> {
    let result = await this.go('list', ...LIST, pattern);
    if (OUTSIDE_WORKSPACE.test(result.stdout + result.stderr)) {
      this.env = { GOWORK: 'off' };
      result = await this.go('list', ...LIST, pattern);
    }
    if (result.exitCode !== 0) {
      const problems = STALE_MODULE.test(result.stderr)
        ? [{ path: this.moduleFile, message: result.stderr.trim() }]
        : this.read(result.stderr);
      if (problems.length === 0 || NOT_DOWNLOADED.test(result.stderr)) throw this.failure(result);
      return { packages: [], problems };
    }
    let packages;
    try {
      packages = z.array(packageSchema).parse(JSON.parse(`[${result.stdout.replace(/^\}\s+\{/gm, '},{')}]`));
    } catch {
      throw this.session.cannotRun('printed a list of packages that cannot be read', result);
    }
    const missing = packages.flatMap(errorsOf).find(({ Err }) => NOT_DOWNLOADED.test(Err));
    if (!missing) return { packages, problems: [] };
    const stderr = `${result.stderr}${missing.Err}`;
    throw this.session.cannotRun('cannot download a module', { ...result, stdout: '', stderr });
  }

  /** An error of its own that has no position, such as an import cycle, is put on the package's first file. */
  private loadProblems(packages: Package[], firstFile: string | undefined): LintProblem[] {
    return packages.flatMap((it) =>
      errorsOf(it).map((error) => {
        const isOwn = error === it.Error || error.Err.includes('import cycle');
        return (
          this.read(`${error.Pos}: ${error.Err}`)[0] ?? {
            path: isOwn ? firstFile : undefined,
            message: error.Err,
          }
        );
      }),
    );
  }

  /** An indented line goes on with the problem above it. */
  private read(output: string): LintProblem[] {
    const locate = (printed: string) => this.session.locate(printed, this.folder);
    return output
      .split(/\r?\n(?!\t)/)
      .flatMap((text) => readPosition(text.replace(/\s*\n\t+/g, ' '), locate) ?? []);
  }

  /** Stamping would run git, and report its failure as the package's. */
  private go(verb: string, ...args: string[]): Promise<ProcessResult> {
    return this.session.run([verb, '-buildvcs=false', ...args], this.folder, this.env);
  }

  private failure(result: ProcessResult): Error {
    return this.session.cannotRun(`${describeExit(result)} in ${this.folder}`, result);
  }
}

const errorsOf = (it: Package) => [...(it.Error ? [it.Error] : []), ...it.DepsErrors];
