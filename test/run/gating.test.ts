import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { project, pythonPath, statuses } from '../support/project';
import { projectRoot } from '../support/scratch';
import { ruffPath } from '../support/tools';

const writes = (file, ...texts) => texts.map((text) => ({ write: { [file]: text } }));
const fixPrompt = (p, job) => p.calls({ job, attempt: 2 })[0].prompt;
const NO_FIXME = '#!/bin/sh\n! grep -Hn FIXME "$@"\n';
const configured = { gates: { lint: [{ files: '*.txt', command: ['./lint.sh', '{files}'] }] } };

describe('gating', () => {
  it('lands the same result whether the agent commits or only edits', async () => {
    const edit = (dir) => ({ write: { [`${dir}/new.js`]: 'let a;\n' }, delete: `${dir}/old.js` });
    const p = project({
      files: { 'a/old.js': '', 'b/old.js': '' },
      jobs: { a: 'a/', b: 'b/' },
      script: { a: edit('a'), b: { ...edit('b'), sh: 'git add -A && git commit -qm "My own words"' } },
    });
    await p.dispatch();
    assert.equal(p.git('rev-parse', 'shardyard/demo:a'), p.git('rev-parse', 'shardyard/demo:b'));
    assert.deepEqual(p.landed(), ['a/new.js', 'a/old.js', 'b/new.js', 'b/old.js']);
    assert.deepEqual(p.git('log', '--format=%s', 'main..shardyard/demo').split('\n').sort(), [
      'Build a',
      'Build b',
    ]);
  });

  it('reports neither broken nor absent work as done, and retries twice by default', async () => {
    const p = project({
      jobs: { broken: 'a.js', idle: 'b.js' },
      script: { broken: writes('a.js', 'function ('), idle: { print: 'All done!' } },
    });
    const { jobs } = await p.dispatch(1);
    assert.deepEqual(statuses({ jobs }), { broken: 'failed', idle: 'failed' });
    assert.deepEqual([jobs.broken.attempts, jobs.idle.attempts], [3, 1]);
    assert.equal(jobs.broken.failure.message, 'It failed the syntax gate after 2 fix rounds.');
    assert.equal(jobs.idle.failure.message, 'The agent changed nothing.');
    assert.deepEqual(p.landed(), []);

    p.rescript({ agent: { broken: writes('a.js', '') } });
    await p.exits(0, 'retry', 'demo', 'broken');
    assert.equal((await p.dispatch(1)).jobs.broken.status, 'done');
    assert.match(p.calls().at(-1).prompt, /failed the syntax gate[^]*a\.js:1/);
  });

  it('sends a syntax error back to the agent, in the same worktree with its work in place', async () => {
    const script = {
      a: [{ write: { 'a/ok.js': '', 'a/x.json': '{\n"a": }' } }, ...writes('a/x.json', '{}')],
      b: writes('b.yaml', 'a: [', 'a: []'),
    };
    const p = project({ jobs: { a: 'a/', b: 'b.yaml' }, script });
    await p.dispatch();
    assert.match(fixPrompt(p, 'a'), /failed the syntax gate[^]*```untrusted\na\/x\.json:2/);
    assert.match(fixPrompt(p, 'b'), /b\.yaml:1/);
    assert.equal(new Set(p.calls({ job: 'a' }).map((call) => call.cwd)).size, 1);
    assert.deepEqual(p.landed(), ['a/ok.js', 'a/x.json', 'b.yaml']);
  });

  it('sends back only the ESLint problems that the job added', async () => {
    const files = {
      '.gitignore': 'node_modules\n',
      'package.json': '{}',
      'eslint.config.js': "module.exports = [{ rules: { 'no-debugger': 'error', 'no-var': 'error' } }];",
      'a.js': 'var old;\n',
    };
    const script = { a: writes('a.js', 'var old;\ndebugger;\n', 'var old;\nlet fresh;\n') };
    const p = project({ files, jobs: { a: 'a.js' }, script });
    symlinkSync(path.join(projectRoot, 'node_modules'), path.join(p.dir, 'node_modules'));
    await p.dispatch();
    assert.match(fixPrompt(p, 'a'), /failed the lint gate[^]*a\.js:2:1: .*\(no-debugger\)/);
    assert.doesNotMatch(fixPrompt(p, 'a'), /no-var/);
    assert.equal(p.landed('a.js'), 'var old;\nlet fresh;');
  });

  it('checks Python with the interpreter and then ruff, and spends no agent call on a missing interpreter', async () => {
    const p = project({
      files: { 'ruff.toml': 'lint.select = ["F"]\n' },
      jobs: { a: 'a.py' },
      script: { a: writes('a.py', 'def f(:\n', 'import os\n', 'x = 1\n') },
      programs: { ruff: await ruffPath() },
    });
    assert.match((await p.dispatch(2)).error, /python3 on PATH/);
    assert.deepEqual(p.calls(), []);

    symlinkSync(pythonPath(), path.join(p.env.PATH, 'python3'));
    await p.dispatch();
    assert.match(fixPrompt(p, 'a'), /syntax gate[^]*a\.py:1/);
    assert.match(p.calls()[2].prompt, /lint gate[^]*a\.py:1:8: .*F401/);
    assert.equal(p.landed('a.py'), 'x = 1');
  });

  it("runs a configured linter, and blames the agent for neither the base's problems nor the linter's litter", async () => {
    const p = project({
      files: { 'lint.sh': NO_FIXME.replace('\n', '\ntouch lint.cache\n'), 'a.txt': 'FIXME old\n' },
      jobs: { a: ['a.txt', 'b.txt'] },
      script: {
        a: [{ write: { 'a.txt': 'FIXME old\nmore\n', 'b.txt': 'FIXME new\n' } }, ...writes('b.txt', 'fine')],
      },
      config: configured,
    });
    await p.dispatch();
    assert.match(fixPrompt(p, 'a'), /untrusted\nb\.txt:1: FIXME new.*\n```/);
    assert.deepEqual(p.landed(), ['a.txt', 'b.txt']);
    assert.equal(p.landed('a.txt'), 'FIXME old\nmore');
  });

  it('fails closed when a linter crashes, without a fix round', async () => {
    const files = { 'lint.sh': '#!/bin/sh\necho "no licence" >&2; exit 70\n' };
    const p = project({ files, jobs: { a: 'a.txt' }, config: configured });
    const { stdout } = await p.exits(2, 'dispatch', 'plan.yaml');
    assert.match(stdout, /not its agent's fault[^]*no licence/);
    assert.deepEqual([p.calls().length, p.landed()], [1, []]);
  });

  it('makes no fix round with retries: 0', async () => {
    const p = project({ jobs: { a: 'a.js' }, script: { a: writes('a.js', '(') }, config: { retries: 0 } });
    assert.equal((await p.dispatch(1)).jobs.a.attempts, 1);
  });

  it("runs none of the user's git hooks for its own bookkeeping", async () => {
    const p = project({ jobs: { a: 'a.js' } });
    const hooks = ['pre-commit', 'post-checkout', 'reference-transaction', 'post-index-change'];
    p.write(Object.fromEntries(hooks.map((hook) => [`.git/hooks/${hook}`, '#!/bin/sh\nexit 1\n'])));
    assert.equal((await p.dispatch()).jobs.a.status, 'done');
  });
});

describe('read-only jobs', () => {
  const jobs = { a: 'a.js', check: { write_allowed: [], depends_on: ['a'], acceptance: ['a.js exists'] } };

  it('are done when their verdict passes, and make no commit', async () => {
    const p = project({ jobs, script: { check: { sh: 'test -f a.js', findings: [] } } });
    const { check } = (await p.dispatch()).jobs;
    assert.deepEqual([check.status, check.commit], ['done', null]);
    assert.match(p.calls({ job: 'check', role: 'review' })[0].prompt, /a\.js exists/);
  });

  it('fail on a failing or unreadable verdict, and halt if they write', async () => {
    const fault = { description: 'It is empty.', disposition: 'fix', criticality: 'high', file_path: 'a.js' };
    const p = project({
      jobs: { ...jobs, vague: jobs.check, meddler: jobs.check },
      script: {
        check: { findings: [fault] },
        vague: { print: 'Looks good to me!' },
        meddler: { write: { 'a.js': '' }, findings: [] },
      },
    });
    const report = await p.dispatch(3);
    assert.deepEqual(statuses(report), { a: 'done', check: 'failed', vague: 'failed', meddler: 'blocked' });
    assert.equal(report.jobs.check.failure.problems[0].message, 'It is empty.');
    await p.exits(0, 'drop', 'demo', 'meddler');
    assert.equal((await p.dispatch(1)).jobs.meddler.status, 'done');
    assert.equal(p.landed('a.js'), '// a');
  });
});
