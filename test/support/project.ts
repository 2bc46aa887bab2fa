import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'yaml';
import { bareEnvironment, bundleCommand } from './programs';
import { projectRoot, scratchFolder, scratchRepo } from './scratch';

export const CLI = path.join(projectRoot, 'dist/cli.js');
/** The CLI, started faster than by `node CLI`: past its launcher, and without the V8 tuning that it gives itself. */
export const SHARDYARD = bundleCommand(path.join(projectRoot, 'dist/cli-main.js'));
export const RECORD = 'docs/superpowers/execution/demo';
const AGENT = path.join(__dirname, 'scripted-agent.cjs');
const PATIENCE_MS = 120_000;

const running = new Set();
process.on('exit', () => running.forEach((child) => child.kill()));

/** Gives the first truthy answer of `look`. */
export async function until(look, describe = () => String(look)) {
  for (const started = Date.now(); Date.now() - started < PATIENCE_MS;) {
    const before = Date.now();
    const found = await look();
    if (found) return found;
    // Costly looks in quick succession would take the processor from what they wait for.
    await sleep(Math.min(250, Math.max(15, 2 * (Date.now() - before))));
  }
  throw new Error(`Gave up waiting for: ${describe()}`);
}

/** The promise of a program's end, with its `child` and a way to wait for its output meanwhile. */
export function launch([program, ...args], options) {
  const child = spawn(program, args, options);
  const seen = { stdout: '', stderr: '', output: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      seen[stream] += text;
      seen.output += text;
    });
  }
  running.add(child);
  const ended = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => {
      running.delete(child);
      if (process.env.SHOW_OUTPUT) console.log(`$ ${args.slice(1).join(' ')}\n${seen.output}[${code}]`);
      resolve({ code, signal, ...seen });
    });
  });
  const prints = (pattern) =>
    until(
      () => pattern.test(seen.output),
      () => `${pattern} in:\n${seen.output}`,
    );
  return Object.assign(ended, { child, prints });
}

/** The interpreter itself, since a version manager's shim needs the machine's PATH. */
export const pythonPath = () =>
  execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).trim();

/** A manifest for the run `demo`. A job is its fields, or just the files it may write. */
export function manifestOf(jobs, more = {}) {
  const fields = (job) =>
    typeof job === 'string' || Array.isArray(job) ? { write_allowed: [job].flat() } : job;
  const list = Object.entries(jobs).map(([id, job]) => ({ id, title: `Build ${id}`, ...fields(job) }));
  return stringify({ run_id: 'demo', feature: 'Demo', ...more, jobs: list });
}

/**
 * A repository with `files`, `jobs` in plan.yaml, and scripted agents in .shardyard.yaml, all committed.
 *
 * `script` is for the backend `agent`, and `reviewers` and `backends` have one for each name. A script gives each job
 * a turn, or a list with one for each call, of which the last repeats. A turn's keys are steps, taken in order:
 * write {file: text}, delete, sh, print, complain, findings, delegate [task], signal, wait and exit.
 */
export function project(options = {}) {
  const { files, jobs, script = {}, reviewers = {}, backends, config, programs, name } = options;
  const stage = scratchFolder('stage');
  const signalFile = (signal) => path.join(stage, 'signals', signal);
  const scripts = { agent: script, ...backends, ...reviewers };
  const rescript = (more) =>
    writeFileSync(path.join(stage, 'script.json'), JSON.stringify(Object.assign(scripts, more)));
  mkdirSync(signalFile(''));
  writeFileSync(path.join(stage, 'calls.jsonl'), '');
  rescript({});

  const scripted = (backend) => [backend, { kind: 'command', command: ['node', AGENT, stage, backend] }];
  const settings = {
    backends: Object.fromEntries(Object.keys(scripts).map(scripted)),
    reviewers: Object.keys(reviewers),
    review: { partition: false, factCheck: false },
    retryDelaySeconds: 0,
  };
  const configText = (more) => {
    const all = { ...settings, ...config, ...more };
    // Scripts give a reviewer's turn by the job that it reads.
    return stringify({ ...all, review: { eachJob: true, runResult: false, ...all.review } });
  };
  const plan = jobs && { 'plan.yaml': manifestOf(jobs) };
  const repo = scratchRepo({ '.shardyard.yaml': configText(), ...plan, ...files }, name);
  const env = { ...bareEnvironment(programs), SIGNALS: signalFile(''), ...options.env };

  const start = (args, more = {}) =>
    launch([...SHARDYARD, ...args], {
      cwd: more.cwd ?? repo.dir,
      env: { ...env, ...more.env },
    });
  /** Runs the CLI, and fails the test unless it exits with `code`. */
  const exits = async (code, ...args) => {
    const result = await start(args);
    assert.equal(result.code, code, `shardyard ${args.join(' ')}\n${result.output}`);
    return result;
  };
  const json = async (code, ...args) => JSON.parse((await exits(code, ...args, '--json')).stdout);
  const lines = (file) => (existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : []);
  /** The agent calls so far that have these fields. */
  const calls = (like = {}) =>
    lines(path.join(stage, 'calls.jsonl'))
      .map((line) => JSON.parse(line))
      .filter((call) => Object.entries(like).every(([key, value]) => call[key] === value));
  const journal = (run = 'demo') =>
    lines(path.join(repo.dir, '.git/shardyard', run, 'journal.jsonl')).map((line) => JSON.parse(line));

  return {
    ...repo,
    env,
    start,
    exits,
    json,
    calls,
    journal,
    rescript,
    reconfigure: (more) => repo.write({ '.shardyard.yaml': configText(more) }),
    /** Dispatches plan.yaml, and gives the status report. */
    dispatch: (code = 0, ...flags) => json(code, 'dispatch', 'plan.yaml', ...flags),
    signal: (signal) => writeFileSync(signalFile(signal), ''),
    signalled: (...signals) =>
      until(
        () => signals.every((signal) => existsSync(signalFile(signal))),
        () => signals.join(', '),
      ),
    /** Waits for an event of this type, and of this job if one is named. */
    happened: (type, job) =>
      until(
        () => journal().find((event) => event.type === type && (!job || event.job === job)),
        () => `${type} ${job}`,
      ),
    /** The files that the run branch changes, or the text of one of them. */
    landed(file) {
      // While a runner works, the branch follows the run's tip by up to a second.
      const isLive = journal().findLast(({ type }) => type.startsWith('runner-'))?.type === 'runner-started';
      const tip = isLive ? 'refs/shardyard/demo/tip' : 'shardyard/demo';
      if (file) return repo.git('show', `${tip}:${file}`);
      return repo.git('diff', '-z', '--name-only', '--no-renames', `HEAD...${tip}`).split('\0').slice(0, -1);
    },
  };
}

/** Each job's status in a status report. */
export const statuses = ({ jobs }) =>
  Object.fromEntries(Object.entries(jobs).map(([id, job]) => [id, job.status]));
