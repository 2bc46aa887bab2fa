// Only Node built-ins here and in what this imports: it runs on a fresh clone.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs, promisify } from 'node:util';
import { buildIfStale } from './build-stamp.mjs';
import { ensureInstalled, projectRoot } from './install.mjs';
import {
  findSuites,
  groupSuites,
  isHostSuite,
  needsAgentClis,
  needsBrowser,
  needsEditor,
  needsTemporal,
  startsManyRuns,
} from './suites.mjs';

/** It ends a step that hangs. The click tests share the cores with the rest, and last for most of a run. */
const STEP_LIMIT_MINUTES = 30;
const WITH_TYPESCRIPT = ['--require', './test/support/typescript.cjs'];
const CORES = Math.min(availableParallelism(), 4);
/** With more room for new objects, a linter spends less time on collecting them. */
const ROOMY = '--max-semi-space-size=128';
const LINTERS = {
  ESLint: ['node_modules/eslint/bin/eslint.js', '.'],
  Prettier: ['node_modules/prettier/bin/prettier.cjs', '--check', '.'],
  tsc: ['node_modules/typescript/bin/tsc'],
  'tsc, for the webviews': ['node_modules/typescript/bin/tsc', '-p', 'src/editor/graph/webview'],
};

const options = parseArgs({
  options: { quick: { type: 'boolean' }, lint: { type: 'boolean' }, grep: { type: 'string', short: 'g' } },
  allowPositionals: true,
});
const { grep = '' } = options.values;
const scratch = mkdtempSync(path.join(tmpdir(), 'shardyard-steps-'));
let scratchFiles = 0;
const scratchFile = () => path.join(scratch, String(scratchFiles++));

let passed = 0;
const failures = [];
const leftOut = [];

/** Runs a Node program and prints its output in one piece. Returns why it failed, if it did. */
async function runStep(name, args, env) {
  const started = Date.now();
  // A file, unlike a pipe, cannot be held open by a process that a test left behind.
  const log = scratchFile();
  const output = openSync(log, 'a');
  const child = spawn(process.execPath, args, {
    cwd: projectRoot,
    env: { ...process.env, ...env },
    stdio: ['ignore', output, output],
    timeout: STEP_LIMIT_MINUTES * 60_000,
  });
  const [code, signal] = await once(child, 'exit');
  closeSync(output);
  const text = readFileSync(log, 'utf8').trimEnd();
  console.log(`== ${name} (${((Date.now() - started) / 1000).toFixed(1)} s)${text && `\n${text}`}\n`);
  leftOut.push(...(text.match(/^Left out .*/gm) ?? []));
  if (child.killed) return `did not end within ${STEP_LIMIT_MINUTES} minutes`;
  return code === 0 ? undefined : `ended with ${signal ?? `exit code ${code}`}`;
}

async function runCheck(name, args, env) {
  const failure = await runStep(name, args, env);
  if (failure) failures.push(`${name} ${failure}`);
  return !failure;
}

async function runSuites({ name, files }) {
  const tallyFile = scratchFile();
  const reporter = ['--reporter', './scripts/reporter.cjs', '--reporter-option', `tally=${tallyFile}`];
  const inHost = files.every(isHostSuite);
  const failure = await runStep(
    name,
    inHost
      ? [...WITH_TYPESCRIPT, 'test/support/run-host-suite.ts', ...files, grep, tallyFile]
      : [
          'node_modules/mocha/bin/mocha.js',
          '--exit',
          ...reporter,
          ...(grep ? ['--fgrep', grep] : []),
          ...files,
        ],
    // Each Node that a test starts would parse these first. Only a host suite may download something with Node.
    inHost ? {} : { NODE_EXTRA_CA_CERTS: undefined },
  );
  if (!existsSync(tallyFile))
    return failures.push(`${name} ${failure ?? 'ended'} before its tests were done`);
  const tally = JSON.parse(readFileSync(tallyFile, 'utf8'));
  passed += tally.passed;
  failures.push(...tally.failed.map((title) => `${name}: ${title}`));
  leftOut.push(...tally.skipped.map((title) => `Left out "${title}": it is skipped in ${name}.`));
  if (failure && tally.failed.length === 0) failures.push(`${name} ${failure}`);
}

/** Installers block their process, so each gets one of its own. */
async function install(script, name, ...args) {
  const call = `import('./scripts/${script}')
    .then((it) => it.${name}(...process.argv.slice(1)))
    .catch((error) => { console.log(error.message); process.exitCode = 1; })`;
  const running = promisify(execFile)(process.execPath, ['-e', call, ...args], { cwd: projectRoot });
  running.child.stderr.on('data', (text) => process.stderr.write(text));
  await running.catch((error) => failures.push(error.stdout?.trim() || error.message));
}

/** What cannot be had is a failure, and the suites that do not need it still run. */
function provideFor(suites) {
  const hasAgents = suites.some(needsAgentClis);
  const hasWorkers = suites.some(needsTemporal);
  const hasBrowser = suites.some(needsBrowser);
  const tools = [
    'ruffPath',
    'gitLfsPath',
    suites.includes('test/run/nothing-dropped.test.ts') && 'gitCryptPath',
    suites.includes('test/gates/flake8.test.ts') && 'flake8Path',
    suites.includes('test/gates/go-vet.test.ts') && 'goPath',
    suites.includes('test/github/workflow.test.ts') && 'actionlintPath',
    hasWorkers && 'temporalPath',
    suites.includes('test/run/apply-modes.test.ts') && 'sshKeygenPath',
    ...(hasAgents || hasWorkers ? ['ipPath', 'bwrapPath'] : []),
    ...(hasBrowser ? ['codeServerProgram', 'headlessShellPath'] : []),
  ].filter(Boolean);
  return Promise.all([
    ...tools.map((name) => install('tools.mjs', name)),
    hasAgents && install('install.mjs', 'ensureInstalled', path.join(projectRoot, 'test/agent-clis')),
    hasWorkers && install('install.mjs', 'ensureInstalled', path.join(projectRoot, 'test/temporal-worker')),
  ]);
}

/** Once, for all the processes of click tests. */
function installExtension() {
  const call = "require('./test/support/installed-extension').installation()";
  return runCheck('Installing the extension', [...WITH_TYPESCRIPT, '-e', call]);
}

async function lint() {
  ensureInstalled(projectRoot);
  await runAll(
    Object.entries(LINTERS).map(
      ([name, args]) =>
        () =>
          runCheck(name, [ROOMY, ...args]),
    ),
    CORES,
  );
}

async function main() {
  const { values, positionals } = options;
  if (values.lint) return lint();
  const found = findSuites(positionals.length > 0 ? positionals : [path.join(projectRoot, 'test')]);
  const slow = new Set(
    [needsEditor, needsTemporal, needsAgentClis, startsManyRuns].flatMap((it) => found.filter(it)),
  );
  const fast = found.filter((file) => !slow.has(file));
  // The slow suites go first, so that none is left to run alone at the end.
  const suites = values.quick ? fast : [...slow, ...fast];
  if (values.quick)
    leftOut.push(
      `Left out by --quick: the suites of whole runs, the editor, real CLIs and workers (${slow.size}).`,
    );
  else if (positionals.length > 0) leftOut.push(`Left out: all but ${positionals.join(', ')}.`);
  if (grep) leftOut.push(`Left out: tests without "${grep}" in their title.`);

  const provided = provideFor(suites);
  try {
    ensureInstalled(projectRoot);
    // esbuild then collects its garbage less often.
    await buildIfStale(() => runCheck('The build', ['esbuild.mjs'], { GOGC: '400' }));
  } finally {
    await provided;
  }
  const installed = suites.some(needsBrowser) && installExtension();
  const queue = groupSuites(suites).map((group) => async () => {
    if (group.files.some(needsBrowser)) await installed;
    await runSuites(group);
  });
  // Suites often wait on a timer or a child, so two more keep the cores busy.
  await runAll(queue, CORES + 2);
  if (grep && passed + failures.length === 0) failures.push(`No test has "${grep}" in its title.`);
}

async function runAll(queue, atOnce) {
  const work = async () => {
    while (queue.length > 0) await queue.shift()();
  };
  await Promise.all(Array.from({ length: atOnce }, work));
}

await main().catch((error) => failures.push(error.message));
rmSync(scratch, { recursive: true, force: true });
for (const line of new Set(leftOut)) console.log(line);
for (const failure of failures) console.log(`FAILED ${failure}`);
if (!options.values.lint) console.log(`${passed} passed, ${failures.length} failed`);
process.exitCode = failures.length > 0 ? 1 : 0;
