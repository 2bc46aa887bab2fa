import assert from 'node:assert/strict';
import path from 'node:path';
import { PLAN, PLAN_FILE } from '../run/plans';
import { project, RECORD } from '../support/project';
import { scratchFolder, writeFiles } from '../support/scratch';

describe('check', () => {
  it('lists every job, ticked ones too, with no repository or agent', async () => {
    const cwd = scratchFolder();
    writeFiles(cwd, {
      'plan.md': PLAN.replace('[ ] **Step 1: Write farewell', '[x] **Step 1: Write farewell'),
    });
    const { code, stdout } = await project().start(['check', 'plan.md', '--json'], { cwd });
    const { valid, jobs } = JSON.parse(stdout);
    assert.deepEqual([code, valid], [0, true]);
    assert.deepEqual(
      jobs.map((job) => [job.id, job.title, job.line, job.done, job.depends_on, job.write_allowed]),
      [
        ['task-1', 'Greeting', 9, false, [], ['src/greet.js']],
        ['task-2', 'Farewell', 23, true, [], ['src/farewell.js']],
        ['task-3', 'Politeness', 30, false, ['task-1'], ['src/greet.js']],
      ],
    );
  });

  it('still lists the jobs of an invalid manifest, and writes nothing', async () => {
    const p = project({ jobs: { a: 'same.js', b: 'same.js' } });
    const { valid, problems, jobs } = await p.json(2, 'check', 'plan.yaml');
    assert.deepEqual([valid, jobs.length, problems[0].severity], [false, 2, 'error']);
    assert.match(
      p
        .read('plan.yaml')
        .split('\n')
        .slice(problems[0].line - 1)
        .join('\n'),
      /same\.js/,
    );
    assert.match(problems[0].message, /same\.js/);
    assert.equal(p.git('status', '--porcelain'), '');
  });
});

describe('what the CLI says of a run', () => {
  let p, dispatched;
  before(async () => {
    const fix = { print: 'Mended it.', write: { 'a.js': '' } };
    p = project({
      files: { [PLAN_FILE]: PLAN },
      jobs: {
        a: 'a.js',
        b: { write_allowed: ['b.js'], depends_on: ['a'] },
        c: { write_allowed: ['c.js'], depends_on: ['b'] },
      },
      script: {
        a: [{ print: 'First try.', write: { 'a.js': '(' } }, fix],
        b: { write: { 'b.js': '', 'x.txt': '' } },
      },
      reviewers: { alpha: {} },
      config: { setup: 'true', gates: { test: 'echo tested' } },
    });
    dispatched = await p.exits(3, 'dispatch', 'plan.yaml', '--json');
  });

  it('shows the jobs, agents, calls and commands before it starts, and then its progress', () => {
    const { stderr } = dispatched;
    assert.match(
      stderr,
      /^Dispatch demo: 3 jobs, up to 4 at a time\n {2}a +Build a +agent\n +writes a\.js\n/,
    );
    assert.match(stderr, /7 agent calls: 3 to implement and 4 to review\. At most \d+/);
    assert.match(stderr, /agent alpha .*scripted-agent[^]*set-up +true\n +tests +echo tested/);
    assert.match(
      stderr,
      /a started[^]*a failed the syntax gate[^]*a attempt 2[^]*a landed[^]*b wrote outside/,
    );
  });

  it('gives one report from dispatch, status and state.json', async () => {
    const report = JSON.parse(dispatched.stdout);
    const { run_id, phase, branch, jobs, findings } = report;
    assert.deepEqual([run_id, phase, branch, findings], ['demo', 'BLOCKED', 'shardyard/demo', []]);
    assert.deepEqual(
      Object.entries(jobs).map(([id, job]) => [id, job.status, job.attempts, job.violations]),
      [
        ['a', 'done', 2, []],
        ['b', 'blocked', 1, ['x.txt']],
        ['c', 'pending', 0, []],
      ],
    );
    assert.deepEqual(await p.json(0, 'status', 'shardyard/demo'), report);
    assert.deepEqual({ ...JSON.parse(p.read(`${RECORD}/state.json`)), running: false, behind: null }, report);
    assert.deepEqual(JSON.parse(p.read(`${RECORD}/results/b.json`)).violations, ['x.txt']);
  });

  it('says in status what waits for what, and what to type next', async () => {
    const { stdout } = await p.start(['status', 'demo'], { cwd: path.join(p.dir, 'docs') });
    assert.match(
      stdout,
      /c +pending +Build c \(waits for b\)[^]*added +x\.txt[^]*approve demo b.*\n.*drop demo b.*\n.*retry demo b.*\n.*reject demo b/,
    );
    assert.match(p.git('show', /git show (\S+)/.exec(stdout)[1]), /x\.txt/);
  });

  it('lists plans and runs when dispatch has no argument', async () => {
    const { plans, runs } = await p.json(0, 'dispatch');
    assert.deepEqual([plans, runs.map((run) => run.run_id)], [[PLAN_FILE], ['demo']]);
  });

  it("replays a run's progress, and shows a job's transcripts and what its gates covered", async () => {
    assert.match((await p.exits(0, 'logs', 'demo')).stdout, /a started[^]*a landed 1 file/);
    const { stdout } = await p.exits(0, 'logs', 'demo', 'a');
    assert.match(stdout, /attempt-1[^]*First try\.[^]*syntax: failed\n +a\.js:1[^]*attempt-2[^]*Mended it\./);
    assert.match(stdout, /lint: passed, but does not cover a\.js[^]*review-alpha/);
    const { calls } = await p.json(0, 'logs', 'demo', 'a');
    assert.equal(p.read(path.relative(p.dir, calls[0].prompt_file)), p.calls()[0].prompt);
    assert.match((await p.exits(2, 'logs', 'demo', 'z')).stderr, /no job z\. Its jobs: a, b, c/);
  });
});

describe('text that a terminal or a shell would act on', () => {
  it('is printed spelled out, from titles, file names, agents and reviewers alike', async () => {
    const evil = '\u001b]0;owned\u0007\u009b2J\u202e';
    const finding = {
      description: `Bad ${evil}`,
      criticality: 'low',
      disposition: 'accept',
      file_path: 'a.js',
    };
    const p = project({
      jobs: { a: { title: `A ${evil}`, write_allowed: ['a.js'] }, b: 'b.js', c: 'c.js' },
      script: {
        b: { write: { [`x${evil}\nerror: forged`]: evil } },
        c: { print: evil, complain: evil, exit: 1 },
      },
      reviewers: { alpha: { a: { findings: [finding] } } },
    });
    const commands = [
      'dispatch plan.yaml',
      'check plan.yaml',
      'status demo --json',
      'logs demo',
      'logs demo b',
      'logs demo c',
      'drop demo b z',
    ];
    for (const command of commands) {
      const { output } = await p.start(command.split(' '));
      assert.match(output, /\\u001b\]0;owned\\u0007\\u009b2J\\u202e/, command);
      assert.doesNotMatch(output, /[^\P{Cc}\n]|\u202e|^\s*error: forged/mu, command);
    }
  });

  it('is harmless in the paths of the repository, the worktrees, the plan and the files', async () => {
    const odd = `it's a "$(touch owned)" & é`;
    const p = project({
      name: odd,
      env: { SHARDYARD_HOME: scratchFolder(odd) },
      files: { 'lint.sh': '#!/bin/sh\nfor file; do test -f "$file" || exit 9; done\n' },
      jobs: { a: { write_allowed: [`src/${odd}.js`], commit_message: `-${odd}` } },
      script: { a: { write: { [`src/${odd}.js`]: '', '-rf x.js': '' } } },
      config: {
        gates: { lint: [{ files: '**/*.js', command: ['./lint.sh', '{files}'] }] },
        recordFolder: 'my runs',
      },
    });
    p.write({ [`${odd}.yaml`]: p.read('plan.yaml') });
    await p.exits(3, 'dispatch', `${odd}.yaml`);
    await p.exits(0, 'approve', 'demo', 'a', '--', '-rf x.js');
    // Windows cannot check out a name with a quote in it, so that needs approving too.
    await p.exits(0, 'approve', 'demo', 'a', `src/${odd}.js`);
    await p.exits(0, 'dispatch', 'my runs/demo');
    assert.deepEqual(p.landed(), ['-rf x.js', `src/${odd}.js`]);
    await p.exits(0, 'apply', 'demo');
    assert.deepEqual([p.read(`src/${odd}.js`), p.git('log', '-1', '--format=%s')], ['', `-${odd}`]);
    assert.throws(() => p.read('owned'));
  });
});
