import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { createPullRequest } from '../../src/run/actions/pull-request/create';
import { applyRun, APPLY_MODES } from '../../src/run/engine';
import { manifestOf, project, statuses } from '../support/project';
import { writeFiles } from '../support/scratch';
import { copyOf } from './copies';

const RESOLVED = { write: { 'a.txt': 'run and user\n' } };
const MINE = { 'a.txt': 'user\n', 'mine.txt': 'only the user has this line\n' };
const BATCHED = { partition: false, factCheck: false, eachJob: false, fixRounds: 0 };

describe('a sync', () => {
  let p;
  before(async () => {
    const jobs = {
      a: { write_allowed: ['a.txt'], body: 'Greet in the plural.' },
      b: { write_allowed: ['b.txt'], depends_on: ['a'] },
    };
    p = project({
      files: {
        'a.txt': 'old\n',
        'check.sh': '! { test -e forbids-b && test -s b.txt; }\n',
        'plan.yaml': manifestOf(jobs),
      },
      script: { a: { write: { 'a.txt': 'run\n' } }, b: { write: { 'b.txt': 'b\n' } } },
      reviewers: { judge: {} },
      config: { gates: { test: 'sh check.sh' }, review: BATCHED },
    });
    await p.dispatch();
  });

  /** A copy of the finished run, whose branch has got these files since. `script` is for the jobs that are added. */
  async function movedOn(files, script = {}) {
    const c = await copyOf(p);
    const head = c.commit(files, 'Greet by name');
    const earlier = p.calls().length;
    p.rescript({ agent: script });
    const cli = async (code, ...args) => {
      const result = await p.start(args, { cwd: c.dir });
      assert.equal(result.code, code, result.output);
      return result;
    };
    const json = async (...args) => JSON.parse((await cli(...args, '--json')).stdout);
    return { ...c, head, cli, json, calls: () => p.calls().slice(earlier) };
  }

  /** Applies a copy in each mode, and gives the subjects of the commits that each brought. */
  async function applyEachWay(c, text) {
    const subjects = {};
    for (const mode of APPLY_MODES) {
      const copy = await copyOf(c);
      await applyRun(copy.run, undefined, { mode });
      assert.equal(copy.git('diff', '--name-only', c.head, 'HEAD'), 'a.txt\nb.txt', mode);
      assert.equal(copy.read('a.txt'), text, mode);
      assert.ok(copy.git('rev-list', '--first-parent', 'HEAD').includes(c.head), mode);
      subjects[mode] = copy.git('log', '--topo-order', '--format=%s', `${c.head}..`).split('\n');
    }
    return subjects;
  }

  it("with no conflict calls no agent, tests again, and leaves only the run's work to apply", async () => {
    const c = await movedOn({ 'mine.txt': 'mine\n' });
    assert.match(
      (await c.cli(0, 'status')).output,
      /main has 1 commit that the run lacks\..*shardyard sync demo/s,
    );
    const report = await c.json(0, 'sync');
    assert.deepEqual([report.base, report.tests.commit, report.behind], [c.head, report.head, null]);
    assert.deepEqual(c.calls(), []);
    assert.equal(c.git('rev-parse', 'HEAD'), c.head);
    assert.match((await c.cli(0, 'sync')).output, /already has all of main/);
    assert.match((await c.cli(2, 'sync', '--from', 'mian')).output, /no local branch mian/);
    assert.deepEqual(await applyEachWay(c, 'run\n'), {
      merge: ["Merge branch 'main' into shardyard/demo", 'Build b', 'Build a'],
      squash: ['Demo'],
      commits: ['Build b', 'Build a'],
    });
    const { diff_file } = await createPullRequest(c.run);
    assert.deepEqual(readFileSync(diff_file, 'utf8').match(/(?<=^\+\+\+ b\/).*/gm), ['a.txt', 'b.txt']);
  });

  it('makes a conflict a job that knows both sides, and is gated, tested and reviewed', async () => {
    const byAttempt = `test $SHARDYARD_ATTEMPT = 1 || echo 'run and user' > a.txt`;
    const c = await movedOn(MINE, { 'sync-1': { sh: byAttempt } });
    const before = await c.json(0, 'status');
    assert.deepEqual(before.behind.conflicts, ['a.txt']);
    assert.match((await c.cli(1, 'apply')).output, /both changed a\.txt[^]*: shardyard sync demo\n/);

    const report = await c.json(0, 'sync');
    const [first, second, review, ...more] = c.calls();
    assert.match(first.prompt, /Greet by name[^]*Greet in the plural/);
    assert.match(first.prompt, /## Files you may write\n\n- a\.txt\n\n/);
    assert.match(second.prompt, /a\.txt:1.*A conflict marker is left/);
    assert.deepEqual([review.backend, review.job, more], ['judge', 'sync-1', []]);
    assert.match(review.prompt, /\+run and user/);
    assert.doesNotMatch(review.prompt, /mine\.txt/);
    assert.deepEqual([report.base, report.tests.commit, report.verdict], [c.head, report.head, 'pass']);
    assert.deepEqual((await applyEachWay(c, 'run and user\n')).commits, ['Build b', 'Build a']);
    const { output } = await c.cli(0, 'diff', 'demo');
    assert.deepEqual(output.match(/(?<=^\+\+\+ b\/).*/gm), ['a.txt', 'b.txt']);

    assert.match((await c.cli(2, 'reject', 'demo', 'sync-1', '--yes')).output, /cannot be taken back/);
    await c.cli(0, 'reject', 'demo', 'b', '--yes');
    const { head } = await c.json(0, 'dispatch', 'demo');
    assert.equal(c.git('diff', '--name-only', c.head, head), 'a.txt');
  });

  it('keeps a later redo of the conflicted file as a commit of its own', async () => {
    const c = await movedOn(MINE, {
      'sync-1': RESOLVED,
      'redo-1': { write: { 'a.txt': 'redone and user\n' } },
    });
    await c.cli(0, 'sync');
    await c.cli(0, 'retry', 'demo', 'a', '--note', 'Otherwise');
    await c.cli(0, 'dispatch', 'demo');
    const { commits } = await applyEachWay(c, 'redone and user\n');
    assert.deepEqual(commits, ['Redo "Build a"', 'Build b', 'Build a']);
  });

  it("with --from moves the run to that branch, even one with nothing new, and leaves the last one's commits", async () => {
    const c = await movedOn({ 'mine.txt': 'mine\n' });
    c.git('switch', '--quiet', '--create', 'topic', 'HEAD^');
    assert.match(
      (await c.cli(0, 'sync', '--from', 'HEAD')).output,
      /all of topic, and is now for that branch/,
    );
    assert.equal((await c.json(0, 'status', 'demo')).behind, null);
    await c.cli(0, 'sync', '--from', 'main');
    assert.match((await c.cli(1, 'apply')).output, /The run is for main, and you are on topic/);
    await c.cli(0, 'sync', '--from', 'topic');
    await c.cli(0, 'apply');
    assert.equal(c.git('log', '--format=%s'), 'Build b\nBuild a\nStart');
  });

  it('can be taken over, and says when one side was dropped', async () => {
    const c = await movedOn(MINE, { 'sync-1': { write: { 'a.txt': 'both\n', 'mine.txt': 'lost\n' } } });
    assert.equal((await c.json(3, 'sync')).jobs['sync-1'].status, 'blocked');
    await c.cli(0, 'reject', 'demo', 'sync-1');

    // A newer commit replaces the job that has stopped.
    const head = c.commit({ 'a.txt': 'user again\n' });
    p.rescript({ agent: { 'sync-2': { print: 'ESCALATE: SPEC_GAP: which greeting?' } } });
    const { 'sync-1': replaced, 'sync-2': open } = statuses(await c.json(3, 'sync'));
    assert.deepEqual([replaced, open], ['skipped', 'blocked']);
    const { folder } = await c.json(0, 'take-over', 'demo', 'sync-2');
    assert.match(readFileSync(path.join(folder, 'a.txt'), 'utf8'), /^<{7}.*\nrun\n={7}\nuser again\n>{7}/);
    writeFiles(folder, { 'a.txt': 'user again\n' });
    await c.cli(0, 'hand-back', 'demo', 'sync-2');
    assert.equal((await c.json(0, 'dispatch', 'demo')).base, head);

    const { output } = await c.cli(0, 'apply');
    assert.match(output, /sync-2 kept the version of a\.txt from main, not the run's/);
    assert.doesNotMatch(output, /lacks the work/);
    assert.equal(c.git('diff', '--name-only', head, 'HEAD'), 'b.txt');
  });

  it("blames the job whose work fails with the user's commits, and fixes it", async () => {
    const c = await movedOn({ 'forbids-b': '' }, { 'fix-1': { write: { 'b.txt': '' } } });
    assert.match(
      (await c.cli(1, 'apply')).output,
      /fail on the merge with main[^]*Run "shardyard sync demo"/,
    );
    assert.equal((await c.json(1, 'sync')).blames[0].job, 'b');
    await c.cli(0, 'fix');
    await c.cli(0, 'dispatch', 'demo');
    const { commits } = await applyEachWay(c, 'run\n');
    assert.deepEqual(commits, ['Fix: sh check.sh fails', 'Build b', 'Build a']);
  });

  it('after a squash brings back nothing that the user has undone since', async () => {
    const c = await movedOn({ 'mine.txt': 'mine\n' }, { 'follow-up-1': { write: { 'a.txt': 'more\n' } } });
    await applyRun(c.run, undefined, { mode: 'squash' });
    const head = c.commit({ 'b.txt': null });
    await c.cli(0, 'dispatch', '--continue', 'demo', '--task', 'Say more');
    const report = await c.json(0, 'sync');
    assert.equal(c.git('log', '--format=%s', `${head}..${report.head}`), 'Say more');
    await applyRun(c.run);
    assert.equal(c.git('diff', '--name-only', head, 'HEAD'), 'a.txt');
  });

  it('of a running run follows an amended commit, a job that lands meanwhile, and a kill', async () => {
    const q = project({
      files: { 'a.txt': 'old\n' },
      jobs: { a: 'a.txt', slow: 'slow.txt' },
      script: {
        a: { write: { 'a.txt': 'run\n' } },
        slow: { wait: 'slow', write: { 'slow.txt': 'slow\n' } },
        'sync-1': [{ ...RESOLVED, signal: 'resolving', wait: 'never' }, { print: 'Done.' }],
      },
      reviewers: { judge: {} },
      config: { review: BATCHED },
    });
    q.commit({ 'mistake.txt': 'oops\n' });
    const running = q.start(['dispatch', 'plan.yaml']);
    await q.happened('job-landed', 'a');
    q.write({ ...MINE, 'mistake.txt': null });
    q.git('add', 'a.txt', 'mine.txt', 'mistake.txt');
    q.git('commit', '--amend', '--message', 'Greet by name');
    const head = q.git('rev-parse', 'HEAD');
    assert.match((await q.exits(0, 'status')).output, /main was rewritten under the run, and conflicts/);
    assert.ok((await q.json(0, 'sync')).jobs['sync-1']);
    await q.signalled('resolving');
    q.signal('slow');
    await q.happened('job-landed', 'slow');
    running.child.kill('SIGKILL');
    await running;

    const report = await q.json(0, 'dispatch', 'demo');
    assert.equal(q.git('log', '--format=%s', `${head}..${report.head}`), 'Build slow\nBuild a');
    assert.deepEqual([q.landed(), q.landed('a.txt')], [['a.txt', 'slow.txt'], 'run and user']);
    for (const { prompt } of q.calls({ backend: 'judge' }))
      assert.doesNotMatch(prompt, /mine\.txt|mistake\.txt/);
  });

  it('gives the job a file that one side deleted, and one that merges into a syntax error', async () => {
    const middle = '// One\n// Two\n// Three\n';
    const q = project({
      files: { 'a.js': middle, 'gone.txt': 'old\n' },
      jobs: { a: ['a.js', 'gone.txt'] },
      script: {
        a: { write: { 'a.js': `export const n = 1;\n${middle}`, 'gone.txt': 'run\n' } },
        'sync-1': { write: { 'a.js': `export const m = 1;\n${middle}export const n = 2;\n` } },
      },
    });
    await q.dispatch();
    q.commit({ 'a.js': `${middle}export const n = 2;\n`, 'gone.txt': null });
    const { output } = await q.exits(0, 'sync');
    assert.match(q.calls({ job: 'sync-1' })[0].prompt, /gone\.txt: changed by the run, deleted.*\na\.js: /);
    assert.match(output, /kept the version of gone\.txt from main/);
    assert.deepEqual(q.landed(), ['a.js']);
  });

  it('lets a job that began before a rebase land without the commits that were taken away', async () => {
    const q = project({
      jobs: { a: 'a.txt', slow: 'slow.txt' },
      script: { slow: { wait: 'slow', write: { 'slow.txt': 'slow\n' } } },
    });
    q.commit({ 'mistake.txt': 'oops\n' });
    const running = q.start(['dispatch', 'plan.yaml']);
    await q.happened('job-landed', 'a');
    q.git('reset', '--quiet', '--hard', 'HEAD^');
    await q.exits(0, 'sync');
    q.signal('slow');
    assert.equal((await running).code, 0);
    assert.deepEqual(q.landed(), ['a.txt', 'slow.txt']);
    assert.doesNotMatch((await running).output, /it was an agent/);
  });
});
