import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import path from 'node:path';
import { contractsSchema } from '../src/base/config-sections/contracts';
import { findBrokenImports } from '../src/gates/contracts/broken-imports';
import { checkContracts } from '../src/gates/contracts/contracts';
import { isPython, isSource } from '../src/gates/contracts/module';
import { Snapshot } from '../src/gates/contracts/snapshot';
import { formatGateProblem } from '../src/gates/gate';
import { changedFiles } from '../src/git/objects';
import { projectRoot, scratchRepo } from '../test/support/scratch';

// Published code works, so whatever the import check says of it as one new change counts as a false alarm.
const NODE_PACKAGES = 'eslint zod yaml diff commander ajv mocha simple-git @typescript-eslint';
const STANDARD_PACKAGES = 'asyncio concurrent importlib json multiprocessing unittest xml';
const INSTALLED_PACKAGES = 'pip setuptools flask werkzeug jinja2 pydantic requests _pytest trio numpy';
const INVENTED_PER_PACKAGE = 20;

const pythonFolder = (kind) =>
  execFileSync('python3', ['-c', `import sysconfig; print(sysconfig.get_path("${kind}"))`], {
    encoding: 'utf8',
  }).trim();
const within = (folder, names) => names.split(' ').map((name) => path.join(folder, name));

async function judge(repo, base) {
  const place = { gitDir: path.join(repo.dir, '.git'), workTree: repo.dir };
  const tree = repo.commit();
  const files = await changedFiles(place, base, tree);
  const terms = { rules: contractsSchema.parse({}), isPromised: () => false, start: base, tip: () => base };
  const { problems } = await checkContracts({ place, base, tree, files }, terms);
  const sources = files.map((file) => file.path).filter(isSource);
  return { problems, sources, tree, snapshot: await Snapshot.at(place, base, tree) };
}

/** Files that each misspell one name of a real relative import, spread evenly over the package. */
async function inventions(snapshot, sources) {
  const real = [...(await snapshot.modules(sources))].flatMap(([file, { imports }]) =>
    imports
      .filter((it) => it.specifier.startsWith('.') && it.names.length > 0)
      .map((it) => ({ file, ...it })),
  );
  const step = Math.ceil(real.length / INVENTED_PER_PACKAGE);
  return real
    .filter((_, n) => n % step === 0)
    .map(({ file, specifier, names: [name] }, n) => [
      path.posix.join(path.posix.dirname(file), `invented${n}${isPython(file) ? '.py' : '.ts'}`),
      isPython(file) ? `from ${specifier} import ${name}Zq\n` : `import { ${name}Zq } from '${specifier}';\n`,
    ]);
}

async function measure(folder) {
  const repo = scratchRepo();
  const base = repo.git('rev-parse', 'HEAD');
  const filter = (file) => !/node_modules|__pycache__|\.map$/.test(path.relative(folder, file));
  cpSync(folder, path.join(repo.dir, path.basename(folder)), { recursive: true, filter });
  const { problems, sources, tree, snapshot } = await judge(repo, base);
  const { checked } = await findBrokenImports(snapshot, sources);
  const invented = await inventions(snapshot, sources);
  repo.write(Object.fromEntries(invented));
  const caught = (await judge(repo, tree)).problems.length;
  for (const problem of problems.slice(0, 10)) console.log(formatGateProblem(problem));
  return {
    files: sources.length,
    imports: checked,
    alarms: problems.length,
    invented: invented.length,
    caught,
  };
}

async function main() {
  const named = process.env.CONTRACTS_FOLDERS?.split(path.delimiter);
  const folders = named ?? [
    ...within(path.join(projectRoot, 'node_modules'), NODE_PACKAGES),
    ...within(pythonFolder('stdlib'), STANDARD_PACKAGES),
    ...within(pythonFolder('purelib'), INSTALLED_PACKAGES),
  ];
  const rows = {};
  const total = { files: 0, imports: 0, alarms: 0, invented: 0, caught: 0 };
  for (const folder of folders.filter((it) => existsSync(it))) {
    const row = (rows[path.basename(folder)] = await measure(folder));
    for (const key of Object.keys(total)) total[key] += row[key];
  }
  console.table({ ...rows, total });
}

void main();
