import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { formatGateProblem } from '../src/gates/gate';
import { checkSyntax, FIXTURE_FOLDER, PARSERS } from '../src/gates/syntax';
import { lastChange } from '../test/gates/changes';
import { scratchRepo } from '../test/support/scratch';
import { DAMAGE, seeded } from './syntax/damage';
import { fetchProjects } from './syntax/sources';

const LIMIT = 0.005;
const FILES_PER_PROJECT = 300;
const DAMAGED_FILES = 100;
const TEXT = /\.(md|txt|rst|html|xml|toml|c|h|cc|cpp|kt|swift|pl|pm|lua|scss)$/;

const digest = (data) => createHash('sha1').update(data).digest('hex');
const sample = (files, size) => files.toSorted((a, b) => a.hash.localeCompare(b.hash)).slice(0, size);
const percent = (part, whole) => (whole > 0 ? `${((100 * part) / whole).toFixed(2)}%` : '');
/** A crate's folder carries its version. */
const versionless = (name) => name.replace(/-\d+\.\d+\.\d+\//, '/');

function readFolder(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true }).flatMap((entry) => {
    const file = path.join(entry.parentPath, entry.name);
    const name = versionless(path.relative(folder, file));
    if (!entry.isFile() || name.split(path.sep).includes('.git')) return [];
    // The gate never rejects these, so they would flatter it.
    if (FIXTURE_FOLDER.test(name)) return [];
    const bytes = readFileSync(file);
    const source = { path: name, text: bytes.toString('utf8', 0, 200) };
    const parser = Object.keys(PARSERS).find((key) => PARSERS[key].covers(source));
    const language = parser ?? (TEXT.test(name) ? 'text only' : undefined);
    return language ? { name, language, bytes, hash: digest(bytes) } : [];
  });
}

/** By language. Copies count once, and no project gives more than its share. */
function collect(projects) {
  const [languages, seen] = [new Map(), new Set()];
  for (const { folder, earlier } of projects) {
    const project = path.basename(folder);
    const bases = new Map((earlier ? readFolder(earlier) : []).map((file) => [file.name, file.bytes]));
    const files = readFolder(folder).filter(({ hash }) => !seen.has(hash) && seen.add(hash));
    for (const language of new Set(files.map((file) => file.language))) {
      const own = files.filter((file) => file.language === language);
      const chosen = sample(own, FILES_PER_PROJECT).map((file) => {
        return { ...file, project, path: `${project}/${file.name}`, base: bases.get(file.name) };
      });
      languages.set(language, [...(languages.get(language) ?? []), ...chosen]);
    }
  }
  return languages;
}

/** Commits the files to a real repository and asks the gate. */
async function gate(files, before = []) {
  const scratch = scratchRepo({});
  for (const version of [before, files]) {
    scratch.write(Object.fromEntries(version.map((file) => [file.path, file.bytes])));
    scratch.git('-c', 'core.compression=0', 'add', '--all', '--force');
    scratch.git('-c', 'gc.auto=0', 'commit', '--quiet', '--allow-empty', '--message', 'Files');
  }
  const { problems, unchecked } = await checkSyntax(await lastChange(scratch));
  rmSync(scratch.dir, { recursive: true });
  const doubted = new Set([...unchecked, ...problems.map((problem) => problem.path)]);
  return { problems, unchecked, passed: files.filter((file) => !doubted.has(file.path)) };
}

async function measureEdits(files) {
  const edited = files.filter(({ base, bytes }) => base && !base.equals(bytes));
  const { passed: bases } = await gate(edited.map((file) => ({ ...file, bytes: file.base, edit: file })));
  const { problems } = await gate(
    bases.map((base) => base.edit),
    bases,
  );
  return `${problems.length} of ${bases.length}`;
}

async function measureDamage(files) {
  const chosen = sample(
    files.filter(({ bytes }) => bytes.length < 50_000),
    DAMAGED_FILES,
  );
  const caught = {};
  for (const [kind, damage] of Object.entries(DAMAGE)) {
    const pick = seeded(1);
    const damaged = chosen.flatMap((file) => {
      const bytes = damage(file.bytes.toString(), pick);
      return bytes === undefined ? [] : { ...file, bytes };
    });
    const { problems } = await gate(damaged);
    caught[kind] = damaged.length > 0 ? `${Math.round((100 * problems.length) / damaged.length)}%` : '';
  }
  return caught;
}

async function main() {
  const folders = process.argv.slice(2).map((folder) => ({ folder: path.resolve(folder) }));
  const projects = folders.length > 0 ? folders : fetchProjects();
  const rows = {};
  for (const [language, files] of collect(projects)) {
    const { problems, unchecked, passed } = await gate(files);
    for (const problem of problems) console.log(formatGateProblem(problem));
    // Every rejection counts as a false alarm, even that of a file which is broken on purpose.
    if (problems.length / files.length >= LIMIT) process.exitCode = 1;
    rows[language] = {
      projects: new Set(files.map((file) => file.project)).size,
      files: files.length,
      rejected: problems.length,
      share: percent(problems.length, files.length),
      unchecked: unchecked.length,
      'edits rejected': await measureEdits(files),
      ...(await measureDamage(language in PARSERS ? passed : files)),
    };
  }
  console.table(rows);
  if (process.exitCode) console.log(`A parser rejects ${100 * LIMIT}% or more of its files.`);
}

void main();
