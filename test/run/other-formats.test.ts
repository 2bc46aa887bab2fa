import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { parse, stringify } from 'yaml';
import { openRepository } from '../../src/git/repository';
import { listRuns } from '../../src/run/store/catalog';
import { proposeTicks } from '../../src/run/actions/tick';
import { manifestOf, project, RECORD, statuses } from '../support/project';

const called = (p) => p.calls({ role: 'implement' }).map((call) => call.job);

describe("a plan's own commands", () => {
  it('gate a job, in their folder and environment, and go back to its agent when they fail', async () => {
    const verify = [
      { command: 'grep -q "$WORD" a.txt || { echo no word; exit 1; }', cwd: 'pkg', env: { WORD: 'right' } },
    ];
    const p = project({
      jobs: { a: { write_allowed: ['pkg/'], verify, retries: 1 } },
      script: { a: [{ write: { 'pkg/a.txt': 'wrong' } }, { write: { 'pkg/a.txt': 'right' } }] },
      config: { retries: 0 },
    });
    assert.match(
      (await p.exits(0, 'dispatch', 'plan.yaml')).stdout,
      /Commands that will run:[^]*grep -q .*in pkg/,
    );
    assert.match(p.calls()[1].prompt, /verify gate[^]*no word/);
  });

  it('make a check, whose agent is called only if they fail', async () => {
    const check = (command, depends_on) => ({
      check: true,
      verify: [{ command }],
      depends_on,
      write_allowed: ['a.txt'],
    });
    const p = project({
      jobs: {
        a: 'a.txt',
        holds: check('[[ -f a.txt ]]', ['a']),
        fails: check('grep -q mended a.txt', ['holds']),
      },
      script: { fails: { write: { 'a.txt': 'mended' } } },
      config: { retries: 0 },
    });
    const { jobs } = await p.dispatch();
    assert.deepEqual(
      [called(p), jobs.holds.gates[0].passed, p.landed('a.txt')],
      [['a', 'fails'], true, 'mended'],
    );
  });

  it('fail a check that may write nothing, with no agent', async () => {
    const p = project({ jobs: { a: { check: true, verify: [{ command: 'false' }], write_allowed: [] } } });
    assert.deepEqual([statuses(await p.dispatch(1)), p.calls()], [{ a: 'failed' }, []]);
  });

  it('are all that an integration job with nothing to change must pass, whatever it is called', async () => {
    const verifying = (write_allowed, depends_on) => ({
      verify: [{ command: 'true' }],
      write_allowed,
      depends_on,
    });
    const p = project({
      jobs: {
        'verify-input': verifying('a.txt', []),
        b: { ...verifying('b.txt', []), type: 'integration' },
        c: { ...verifying('c.txt', []), type: 'input_validation' },
      },
      script: { 'verify-input': {}, b: {}, c: {} },
    });
    assert.deepEqual(statuses(await p.dispatch(1)), { 'verify-input': 'failed', b: 'done', c: 'failed' });
  });

  it('include the test contract and the provision command', async () => {
    const test_contract = {
      floor_command: 'test -f provided',
      full_command: 'false',
      impacted_map: [{ when: '*.txt', run: 'cp {path} "$SIGNALS/tested"' }],
    };
    const p = project({
      files: {
        'plan.yaml': manifestOf({ a: 'a.txt' }, { test_contract, provision_command: 'touch provided' }),
      },
    });
    await p.dispatch();
    await p.signalled('tested');
    assert.deepEqual(p.landed(), ['a.txt']);
  });
});

describe('work packages', () => {
  it('run by priority, never two with one lock, each with its tasks from tasks.md', async () => {
    const pack = (id, priority) => ({
      id,
      priority,
      tasks: ['1.1'],
      locks: { keys: ['db:migration-slot'] },
      scope: { write_allow: [`${id}.txt`] },
    });
    const p = project({
      files: {
        'change/work-packages.yaml': stringify({ packages: [pack('late', 9), pack('early', 1)] }),
        'change/tasks.md': '## 1. Schema\n\n- [ ] 1.1 Add the audit table\n',
        'change/design.md': '# Design\n',
      },
    });
    const { run_id } = await p.json(0, 'dispatch', 'change/work-packages.yaml');
    const order = p.journal(run_id).filter(({ type }) => ['job-started', 'job-landed'].includes(type));
    assert.deepEqual(
      order.map((event) => event.job),
      ['early', 'early', 'late', 'late'],
    );
    assert.match(p.calls()[0].prompt, /Add the audit table[^]*change\/design\.md/);
  });
});

describe('a task list', () => {
  it('is listed, runs its open tasks, and leaves manual steps to the user', async () => {
    const file = 'specs/001-greeter/tasks.md';
    const tasks = `# Tasks: Greeter

## Phase 1: Setup

- [x] T001 Create \`src/old.txt\`
- [ ] T002 Create \`src/new.txt\`
- [ ] T003 Manually test the greeting on a physical phone
`;
    const p = project({ files: { [file]: tasks } });
    assert.deepEqual((await p.json(0, 'dispatch')).plans, [file]);
    const { checklist } = await p.json(0, 'dispatch', file);
    assert.deepEqual(called(p), ['t002']);
    assert.match(checklist.join(), /physical phone/);
  });
});

describe('a run folder that Compound V left', () => {
  it('does not repeat done jobs whose work git shows, and keeps its files', async () => {
    const p = project({ files: { 'b.txt': 'old' } });
    const baseline = p.git('rev-parse', 'HEAD');
    const manifest = `# theirs\n${manifestOf({ a: 'a.txt', b: 'b.txt', c: { depends_on: ['a'], write_allowed: ['c.txt'] } })}`;
    const state = JSON.stringify({
      phase: 'DISPATCHED',
      jobs: { a: { status: 'done', baseline }, b: { status: 'done', baseline }, c: { status: 'running' } },
    });
    p.commit({ 'a.txt': 'done', [`${RECORD}/manifest.yaml`]: manifest, [`${RECORD}/state.json`]: state });
    assert.match(
      (await p.exits(0, 'dispatch', 'demo')).stdout,
      /git does not show their work, so they run again: b/,
    );
    await p.exits(0, 'dispatch', 'demo');
    assert.deepEqual(called(p).sort(), ['b', 'c']);
    assert.deepEqual(
      [p.read(`${RECORD}/manifest.yaml`), p.read(`${RECORD}/state.original.json`)],
      [manifest, state],
    );
  });
});

describe('a fast path', () => {
  const taxonomy = 'sensitive_path_list: []\n';
  const taxonomy_digest = `sha256:${createHash('sha256').update(taxonomy).digest('hex')}`;
  const refs = { pre_eval_ref: 'pre.json', localization_ref: 'where.json', taxonomy_ref: 'taxonomy.yaml' };
  const fast_path = {
    eligible: true,
    pre_eval_id: 'p1',
    ...refs,
    taxonomy_digest,
    review: { backend: 'claude', tier: 'deep' },
  };

  function fastProject(review) {
    const p = project({
      files: {
        'plan.yaml': manifestOf({ a: 'a.css' }, { fast_path }),
        'a.css': '',
        'pre.json': JSON.stringify({ decision: 'FASTPATH_ELIGIBLE', pre_eval_id: 'p1', taxonomy_digest }),
        'where.json': JSON.stringify({ resolved_paths: ['a.css'] }),
        'taxonomy.yaml': taxonomy,
      },
      reviewers: { judge: review },
    });
    const { backends } = parse(p.read('.shardyard.yaml'));
    p.reconfigure({
      backends: { ...backends, judge: { ...backends.judge, vendor: 'claude', model: 'opus' } },
    });
    return p;
  }

  it('is refused without its review or its records, and gets a receipt with them', async () => {
    const p = fastProject({});
    assert.match((await p.dispatch(2, '--no-review')).error, /needs review by claude/);
    p.commit({ 'where.json': '{"resolved_paths": ["b.css"]}' });
    assert.match((await p.dispatch(2)).error, /first in resolved_paths/);
    p.commit({ 'where.json': '{"resolved_paths": ["a.css"]}' });
    await p.dispatch();
    assert.equal(JSON.parse(p.read(`${RECORD}/review/receipt.json`)).verdict, 'approved');
  });

  it('cannot be applied when its review objects', async () => {
    const p = fastProject({ a: { findings: [{ description: 'Wrong colour.', disposition: 'fix' }] } });
    assert.match((await p.dispatch(1)).blockers.join(), /did not approve/);
  });
});

describe('a skeleton', () => {
  it('gives each source file a job with its own requirements', async () => {
    const p = project({
      files: {
        'lib/cart.js': 'export function total() {}\n',
        'lib/tax.js': 'export function rate() {}\n',
        'lib/index.js': '',
        'lib/cart.test.js': '',
        'summary.md': 'A shop.',
        'needs.md': '- R1: cart.js rounds down.\n- R2: tax.js knows VAT.\n',
      },
      script: {
        'cart-js': { write: { 'lib/cart.js': 'export const total = () => 1;\n' } },
        'tax-js': { write: { 'lib/tax.js': 'export const rate = () => 2;\n' } },
      },
    });
    await p.exits(0, 'dispatch', '--swarm', 'lib', '--summary', 'summary.md', '--requirements', 'needs.md');
    assert.deepEqual(called(p).sort(), ['cart-js', 'tax-js']);
    const [{ prompt }] = p.calls({ job: 'cart-js' });
    assert.match(prompt, /export function total[^]*rounds down[^]*A shop\./);
    assert.doesNotMatch(prompt, /VAT/);
    const [run] = listRuns(await openRepository(p.dir), 'docs');
    assert.deepEqual(await proposeTicks(run), { edits: [], unread: [] });
    assert.match((await p.json(2, 'dispatch', '--swarm', 'nowhere')).error, /not a folder/);
  });
});
