import assert from 'node:assert/strict';
import { existsSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { parse, stringify } from 'yaml';
import { manifestOf, project, statuses } from '../support/project';
import { scratchFolder, writeFiles } from '../support/scratch';
import { PLAN, PLAN_FILE, PLAN_RUN } from './plans';

const RECORD = `docs/superpowers/execution/${PLAN_RUN}`;
const BRANCH = `shardyard/${PLAN_RUN}`;

describe('dispatching a plan that is not committed', () => {
  let p, report;
  before(async () => {
    p = project({ reviewers: { alpha: {} } });
    p.write({
      [PLAN_FILE]: PLAN.replace('good night', `good night, as ${p.dir}/notes.txt has it`),
      'docs/greeter-design.md': 'Greetings are short.\n',
    });
    report = await p.json(0, 'dispatch', PLAN_FILE);
  });
  const prompt = (job) => p.calls({ job, role: 'implement' })[0].prompt;

  it('makes one job for each task, ordered where tasks share a file', () => {
    assert.equal(report.run_id, PLAN_RUN);
    const { jobs } = parse(p.read(`${RECORD}/manifest.yaml`));
    assert.deepEqual(
      jobs.map((job) => [job.id, job.write_allowed, job.depends_on]),
      [
        ['task-1', ['src/greet.js'], undefined],
        ['task-2', ['src/farewell.js'], undefined],
        ['task-3', ['src/greet.js'], ['task-1']],
      ],
    );
  });

  it('tells each agent its own task, its files and the rules', () => {
    assert.match(prompt('task-1'), /good morning/);
    assert.doesNotMatch(prompt('task-1'), /good night|please/);
    assert.match(prompt('task-1'), /## Files you may write\n\n- src\/greet\.js\n\n/);
    for (const rule of [/this task only/, /Write only the files/, /Never commit, push/, /Never tick/])
      assert.match(prompt('task-1'), rule);
  });

  it("leaves out the plan's directions to its executor", () => {
    assert.doesNotMatch(prompt('task-1'), /SUB-SKILL|executing-plans|git commit|git add/);
  });

  it('freezes the goal and the spec into the prompts', () => {
    assert.match(prompt('task-2'), /Greet people by name[^]*Greetings are short/);
  });

  it("names the user's checkout to no implementer or reviewer", () => {
    assert.match(prompt('task-2'), /as \.\/notes\.txt has it/);
    assert.equal(p.calls().length, 7);
    for (const call of p.calls()) assert.ok(!call.prompt.includes(p.dir), call.prompt);
  });

  it("makes one commit for each job, as the user, with the plan's message or else the title", () => {
    assert.deepEqual(p.git('log', '--format=%s, by %an', `main..${BRANCH}`).split('\n').sort(), [
      'Farewell, by Test User',
      'feat: add a greeting, by Test User',
      'feat: be polite, by Test User',
    ]);
  });

  it('takes up the same run when dispatched again, with nothing to confirm or repeat', async () => {
    const { stdout } = await p.exits(0, 'dispatch', PLAN_FILE);
    assert.match(stdout, /already has run 2026-01-05-greeter/);
    assert.doesNotMatch(stdout, /agent calls?:/);
    assert.equal(p.calls().length, 7);
  });
});

describe('a manifest job with no body', () => {
  it('is given its title, its acceptance list and the plan, without the directions or any outside file', async () => {
    const outside = scratchFolder();
    writeFiles(outside, { 'spec.md': 'Not for models.' });
    const jobs = { a: { write_allowed: ['a.js'], acceptance: ['It greets.'] } };
    const p = project({
      files: { 'plan.yaml': manifestOf(jobs, { plan_path: PLAN_FILE, spec_path: 'spec.md' }) },
    });
    p.write({ [PLAN_FILE]: PLAN });
    symlinkSync(path.join(outside, 'spec.md'), path.join(p.dir, 'spec.md'));
    assert.match((await p.exits(0, 'dispatch', 'plan.yaml')).stdout, /spec\.md is outside the repository/);
    const [{ prompt }] = p.calls();
    assert.match(prompt, /It greets\.[^]*Build a[^]*good morning[^]*good night[^]*please/);
    assert.doesNotMatch(prompt, /SUB-SKILL|git commit|Not for models/);
  });
});

describe('a committed plan', () => {
  it("discards an agent's ticks, but halts on any other edit to it", async () => {
    const script = {
      'task-1': { write: { 'src/greet.js': '', [PLAN_FILE]: PLAN.replace('[ ]', '[x]') } },
      'task-3': { write: { 'src/greet.js': ';', [PLAN_FILE]: PLAN.replace('please', 'thanks') } },
    };
    const p = project({ files: { [PLAN_FILE]: PLAN }, script });
    const { jobs } = await p.json(3, 'dispatch', PLAN_FILE);
    assert.deepEqual(jobs['task-1'].files_changed, ['src/greet.js']);
    assert.deepEqual(jobs['task-3'].violations, [PLAN_FILE]);
  });

  it('runs no task that is ticked, and names uncommitted files in scope', async () => {
    const p = project({
      files: { [PLAN_FILE]: PLAN.replace('[ ] **Step 1: Write farewell', '[x] **Step 1: Write farewell') },
    });
    p.write({ 'src/greet.js': 'mine', 'src/other.js': 'mine' });
    const { stdout } = await p.exits(0, 'dispatch', PLAN_FILE);
    assert.match(stdout, /will not see your uncommitted changes to src\/greet\.js\.\n/);
    assert.deepEqual(
      p.calls().map((call) => call.job),
      ['task-1', 'task-3'],
    );
  });

  it('is materialized without running, and then runs as the user edited it', async () => {
    const p = project({ files: { [PLAN_FILE]: PLAN } });
    assert.equal((await p.json(0, 'materialize', PLAN_FILE)).run_id, PLAN_RUN);
    assert.equal(JSON.parse(p.read(`${RECORD}/state.json`)).phase, 'PARTITION_VERIFIED');
    assert.deepEqual(Object.values(statuses(await p.json(0, 'status', PLAN_RUN))), Array(3).fill('pending'));
    assert.deepEqual([p.calls(), existsSync(path.join(p.dir, '.git/shardyard'))], [[], false]);

    const manifest = parse(p.read(`${RECORD}/manifest.yaml`));
    manifest.jobs[1].write_allowed = ['src/bye.js'];
    const edited = `# Edited\n${stringify(manifest)}`;
    p.write({ [`${RECORD}/manifest.yaml`]: edited });
    assert.equal((await p.json(0, 'materialize', PLAN_FILE)).run_id, PLAN_RUN);
    const { jobs } = await p.json(0, 'dispatch', PLAN_FILE);
    assert.deepEqual(jobs['task-2'].files_changed, ['src/bye.js']);
    assert.equal(p.read(`${RECORD}/manifest.yaml`), edited);
  });
});
