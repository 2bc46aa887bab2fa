import assert from 'node:assert/strict';
import { checkPlan } from '../../src/plan/check';
import { formatManifest } from '../../src/plan/manifest';
import { manifestOf, project, statuses, until } from '../support/project';

const FENCE = '```';
function task(number, files, { uses = '', says = '', run = true, code = true } = {}) {
  const body = `${uses && `import './${uses}';\n`}export function part${number}() {\n  return ${number};\n}`;
  return [
    `### Task ${number}: Part ${number}`,
    `**Files:**\n${files.map((file) => `- Modify: \`${file}\``).join('\n')}`,
    says,
    code ? `${FENCE}js\n${body}\n${FENCE}` : `Import \`${uses}\`.`,
    run && `Run: \`node --test test/${number}.test.js\`\nExpected: PASS`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

const read = (text, file) => checkPlan(text, file, { trackedFiles: ['test/1.test.js'] }).manifest;
const edgesOf = ({ jobs }) =>
  jobs.map(({ depends_on, only_uses = [], builds_on = [] }) =>
    depends_on
      .map(
        (id) => `${only_uses.includes(id) ? 'uses' : builds_on.includes(id) ? 'builds on' : 'after'} ${id}`,
      )
      .sort()
      .join(', '),
  );

describe('the needs that a job may start before', () => {
  const first = task(1, ['src/a.js']);
  const user = (more) => task(2, ['src/b.js', 'test/2.test.js'], { uses: 'a.js', ...more });
  const edges = (...tasks) => edgesOf(read(`# Demo\n\n${tasks.join('\n\n')}\n`, 'plan.md')).slice(1);

  it('are its mere uses, if the plan gives its code and a check, and states no order', () => {
    assert.deepEqual(edges(first, user()), ['uses task-1']);
    for (const more of [{ run: false }, { code: false }, { says: '**Depends on:** Task 1' }])
      assert.deepEqual(edges(first, user(more)), ['after task-1'], JSON.stringify(more));
  });

  it('leave out a shared path or a stated order that a use implies, and survive the manifest', () => {
    const third = (file, says) => task(3, [file, 'test/3.test.js'], { uses: 'b.js', says });
    assert.equal(edges(first, user(), third('src/a.js'))[1], 'after task-1, uses task-2');
    assert.equal(
      edges(first, user(), third('src/c.js', '**Depends on:** Task 1'))[1],
      'after task-1, uses task-2',
    );
    const manifest = read([first, user(), third('src/b.js')].join('\n\n'), 'plan.md');
    assert.deepEqual(edgesOf(manifest), ['', 'uses task-1', 'builds on task-2']);
    assert.deepEqual(edgesOf(read(formatManifest(manifest), 'manifest.yaml')), edgesOf(manifest));
  });

  it("are none of a manifest's own depends_on, and no job with its files or check, whatever only_uses says", () => {
    const after = (id, file) => ({
      write_allowed: [file],
      depends_on: [id],
      only_uses: [id],
      verify: ['true'],
    });
    const jobs = {
      a: 'a.txt',
      own: { ...after('a', 'own.txt'), only_uses: [] },
      shares: after('a', 'a.txt'),
      check: { write_allowed: [], check: true, verify: ['true'] },
      checked: after('check', 'checked.txt'),
    };
    assert.deepEqual(edgesOf(read(manifestOf(jobs), 'plan.yaml')), [
      '',
      'after a',
      'after a',
      '',
      'after check',
    ]);
  });
});

const early = (id, file, command) => ({
  write_allowed: [file],
  depends_on: [id],
  only_uses: [id],
  verify: [command],
});
const slow = { wait: 'go', write: { 'a.txt': 'a\n' } };
const eventsOf = (p, job) => p.journal().filter((it) => it.job === job && !/call|activity/.test(it.type));

describe('a job that starts early', () => {
  const jobs = {
    a: { write_allowed: ['a.txt'], body: 'Write the letter a.' },
    b: early('a', 'b.txt', 'grep a a.txt && grep b b.txt'),
    c: early('b', 'b.txt', 'grep a a.txt && grep c b.txt'),
  };
  const script = { a: slow, b: { write: { 'b.txt': 'b\n' } }, c: { sh: 'echo c >> b.txt' } };

  it("gets its needs' text, waits ungated, and lands on top of them with no further call", async () => {
    const p = project({ jobs, script });
    const running = p.start(['dispatch', 'plan.yaml']);
    await p.happened('job-waits', 'c');
    assert.ok(!p.journal().some((it) => it.type === 'gate-finished'));
    p.signal('go');
    const { code, output } = await running;
    assert.equal(code, 0, output);
    assert.match(output, /May start early: b.* c\./);
    assert.match(output, /started early Build b/);
    assert.match(output, /b needs the work of a, and waits/);
    assert.equal(p.calls().length, 3);
    assert.match(p.calls({ job: 'b' })[0].prompt, /not in this folder yet[^]*Write the letter a\./);
    assert.doesNotMatch(p.calls({ job: 'c' })[0].prompt, /Not yours to do: b/);
    assert.equal(p.landed('b.txt').trim(), 'b\nc');
    const landings = p.journal().filter((it) => it.type === 'job-landed');
    assert.deepEqual(
      landings.map((it) => `${it.job} ${it.files}`),
      ['a a.txt', 'b b.txt', 'c b.txt'],
    );
  });

  it('does not, with startEarly off', async () => {
    const p = project({ jobs, script, config: { startEarly: false } });
    p.signal('go');
    await p.dispatch();
    assert.ok(!p.journal().some((it) => it.early));
  });

  it('goes back to its agent after a miss with no retry spent, and two misses end early starts', async () => {
    const p = project({
      config: { retries: 0 },
      jobs: {
        a: 'a.txt',
        guesses: early('a', 'guess.txt', 'grep -f a.txt guess.txt'),
        stubs: early('a', 'stubs.txt', 'true'),
        next: { write_allowed: ['next.txt'], depends_on: ['guesses', 'stubs'] },
        last: { ...early('next', 'last.txt', 'true'), depends_on: ['guesses', 'stubs', 'next'] },
      },
      script: {
        a: slow,
        guesses: [{ write: { 'guess.txt': 'x\n' } }, { sh: 'cp a.txt guess.txt' }],
        stubs: [{ write: { 'a.txt': 'stub\n', 'stubs.txt': 'kept\n' } }, { print: 'It fits.' }],
      },
    });
    const running = p.dispatch();
    await Promise.race([
      running,
      Promise.all(['guesses', 'stubs'].map((job) => p.happened('job-waits', job))),
    ]);
    p.signal('go');
    await running;
    assert.deepEqual(
      ['a.txt', 'guess.txt', 'stubs.txt'].map((file) => p.landed(file).trim()),
      ['a', 'a', 'kept'],
    );
    assert.match(p.calls({ job: 'stubs' })[1].prompt, /a\.txt.*conflicts/);
    assert.ok(!eventsOf(p, 'last').some((it) => it.early));
  });
});

describe('a missed dependency', () => {
  it('is waited for with no retry spent, whether a command, the agent or only the order of the plan shows it', async () => {
    const verified = (file, command) => ({ write_allowed: [file], verify: [command] });
    const jobs = {
      a: 'a.txt',
      command: verified('command.txt', 'cat a.txt'),
      agent: 'agent.txt',
      silent: verified('silent.txt', 'test -f a.txt'),
    };
    const p = project({
      config: { retries: 0 },
      files: { 'plan.md': '# Demo\n', 'plan.yaml': manifestOf(jobs, { plan_path: 'plan.md' }) },
      script: {
        a: slow,
        agent: [{ print: 'ESCALATE: MISSING_DEPENDENCY: a.txt is not there.' }, { sh: 'cp a.txt agent.txt' }],
      },
    });
    const running = p.dispatch();
    const waits = () => p.journal().filter((it) => it.type === 'job-waits');
    await until(() => waits().length === 3);
    p.signal('go');
    assert.deepEqual(new Set(Object.values(statuses(await running))), new Set(['done']));
    assert.deepEqual(Object.fromEntries(waits().map((it) => [it.job, it.after[0]])), {
      command: 'a',
      agent: 'a',
      silent: 'a',
    });
    assert.deepEqual(
      p
        .calls()
        .map((it) => it.job)
        .sort(),
      ['a', 'agent', 'agent', 'command', 'silent'],
    );
  });

  it('fails the job when waiting does not help, and makes no two jobs wait for each other', async () => {
    const needing = (own, other) => ({ write_allowed: [own], verify: [`cat ${other}`] });
    const p = project({
      config: { retries: 0 },
      jobs: { a: needing('a.txt', 'b.txt'), b: needing('b.txt', 'a.txt') },
    });
    assert.deepEqual(Object.values(statuses(await p.dispatch(1))).sort(), ['failed', 'pending']);
    assert.equal(p.calls().length, 2);
  });
});
