import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { manifestOf, project } from '../support/project';
import { scratchFolder } from '../support/scratch';

/** Every file and folder, git's own included, so refs and .git/shardyard too. */
const contents = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true }).map((entry) => {
    const file = path.join(entry.parentPath, entry.name);
    return [file, entry.isFile() && readFileSync(file, 'latin1')];
  });

const config = (text) => ({ '.shardyard.yaml': text });
const plan = (text) => ({ 'plan.yaml': text });
const job = (id, needs) => `  - id: ${id}\n    write_allowed: [${id}.js]\n    depends_on: [${needs}]\n`;

const CASES = {
  'no repository': { files: { '.git': null }, says: /is not in a git repository.*run "git init"/ },
  'no commit': {
    prepare: (p) => p.git('switch', '--quiet', '--orphan', 'unborn'),
    files: plan(manifestOf({ a: 'a.js' })),
    says: /has no commit yet.*Make a first commit/,
  },
  'no agent': {
    files: { '.shardyard.yaml': null },
    says: /No coding agent was found: each of claude, .* is not on PATH.*Install/,
  },
  'an agent that is not installed': {
    files: config('backends:\n  mine:\n    kind: command\n    command: [./absent]\n'),
    says: /\.shardyard\.yaml:4: .*\.\/absent.*Install it/,
  },
  'a plan with no tasks': {
    files: { 'plan.md': '# Ideas\n\nSome day.\n' },
    args: ['plan.md'],
    says: /plan\.md:1: .*no tasks?.*### Task 1/i,
  },
  'a plan that is not there': {
    args: ['absent.md'],
    says: /absent\.md: There is no such file\. Check the path/,
  },
  'a mistyped manifest': {
    args: ['paln.yml'],
    says: /paln\.yml: There is no such file\. Did you mean plan\.yaml\?/,
  },
  'broken YAML in the manifest': {
    files: plan('jobs:\n  - id: a\n   write_allowed: [a.js]\n'),
    says: /plan\.yaml:3: This is not valid YAML.*Check the indentation/,
  },
  'broken YAML in the configuration': {
    files: config('retries: 1\nretries: 2\n'),
    says: /\.shardyard\.yaml:2: This is not valid YAML.*unique/,
  },
  'a cycle': {
    files: plan(`jobs:\n${job('a', 'b')}${job('b', 'a')}`),
    says: /plan\.yaml:\d: .*cycle.*a.*b.*Remove/,
  },
  'two unordered jobs that can write one path': {
    files: plan(manifestOf({ api: 'src/api/', tests: 'src/**/*.test.js' })),
    says: /plan\.yaml:\d+: (?=.*api)(?=.*tests).*src\/api\/\S*\.test\.js.*depends_on/,
  },
  'an unknown configuration key': {
    files: config('retries: 1\ngates:\n  tests: npm test\n'),
    says: /\.shardyard\.yaml:3: Unknown key "gates\.tests"\. Did you mean "test"\? The keys here are: .*lint/,
  },
  'a configuration value of the wrong kind': {
    files: config('\nmaxParallel: many\n'),
    says: /\.shardyard\.yaml:2: maxParallel: Write a whole number from 1/,
  },
  'a linter that is not installed': {
    prepare: (p) => p.reconfigure({ gates: { lint: [{ files: '*.js', command: ['absent-lint'] }] } }),
    says: /\.shardyard\.yaml:\d+: The linter "absent-lint" is not on PATH/,
  },
  'an unknown reviewer': {
    prepare: (p) => p.reconfigure({ reviewers: ['nobody'] }),
    says: /\.shardyard\.yaml:\d+: There is no backend "nobody"\. Use one of agent/,
  },
  'an unknown --backend': { args: ['plan.yaml', '--backend', 'nobody'], says: /no backend "nobody"/ },
  'an unknown job after --only': { args: ['plan.yaml', '--only', 'z'], says: /has no job z\. Its jobs: a\./ },
  'the plan after --only': { args: ['--only', 'a', 'plan.yaml'], says: /Name the plan or run first/ },
  '--max-parallel 0': { args: ['plan.yaml', '--max-parallel', '0'], says: /Give a whole number from 1/ },
  'an unknown run': { args: ['nothing'], says: /no run "nothing".*dispatch a plan/ },
  'a record folder whose name cannot name a branch': {
    files: { 'docs/superpowers/execution/my run/manifest.yaml': manifestOf({ a: 'a.js' }) },
    args: ['my run'],
    says: /manifest\.yaml: .*"my run".*rename/,
  },
  'a file where the record folder goes': {
    files: { docs: '' },
    says: /record cannot be written.*set recordFolder/,
  },
  'a branch named shardyard': { prepare: (p) => p.git('branch', 'shardyard'), says: /in the way.*Rename it/ },
};

describe('dispatch refuses, with exit code 2 and nothing changed', () => {
  for (const [name, { files = {}, prepare, args = ['plan.yaml'], says }] of Object.entries(CASES)) {
    it(name, async () => {
      const home = path.join(scratchFolder(), 'state');
      const p = project({ jobs: { a: 'a.js' }, env: { SHARDYARD_HOME: home } });
      prepare?.(p);
      p.write(files);
      const before = contents(p.dir);
      const { stderr } = await p.exits(2, 'dispatch', ...args);
      assert.match(stderr, says);
      assert.match(stderr, /^error: .*\n(Add --help to see how it is used\.\n)?$/);
      assert.deepEqual(contents(p.dir), before);
      assert.deepEqual([p.calls(), existsSync(home)], [[], false]);
    });
  }
});

describe('other bad input', () => {
  it('gets the nearest plan for a mistyped one, or else all plans', async () => {
    const [search, billing] = ['docs/plans/2026-03-01-search.md', 'specs/billing/tasks.md'];
    const task = '### Task 1: Index\n\n**Files:**\n- Create: `index.js`\n';
    const p = project({ files: { [search]: task, [billing]: '- [ ] T001 Bill in src/bill.js\n' } });
    const said = async (...args) => (await p.exits(2, ...args)).stderr;
    for (const [command, typed, advice] of [
      ['check', 'docs/plans/serach.md', `Did you mean ${search}?`],
      ['check', 'absent.md', `The plans in this repository are: ${search}, ${billing}.`],
      ['dispatch', 'specs/biling/tasks.md', `Did you mean ${billing}?`],
      ['dispatch', 'search', `There is no file or run "search". Did you mean ${search}?`],
      ['dispatch', 'absent', `The plans in this repository are: ${search}, ${billing}.`],
    ]) {
      const stderr = await said(command, typed);
      assert.ok(stderr.includes(advice), stderr);
    }
    await p.exits(0, 'materialize', search);
    assert.match(await said('dispatch', 'absent'), /The plans in .* The runs are: \S*search\./);
  });

  it('stops materialize too, and is one JSON object with --json', async () => {
    const p = project({ jobs: { a: 'same.js', b: 'same.js' } });
    const { error, problems } = await p.json(2, 'materialize', 'plan.yaml');
    assert.match(error, /same\.js/);
    assert.deepEqual(
      [problems[0].severity, problems[0].file, problems[0].line > 1],
      ['error', 'plan.yaml', true],
    );
    assert.equal(p.git('status', '--porcelain'), '');
  });

  it('is reported by line in a damaged journal, while other runs still list', async () => {
    const p = project({ jobs: { a: 'a.js' } });
    await p.dispatch();
    const file = '.git/shardyard/demo/journal.jsonl';
    p.write({ [file]: p.read(file).replace('\n', '\nnonsense\n') });
    assert.match((await p.exits(2, 'status', 'demo')).stderr, /journal\.jsonl:2: .*damaged.*safe on branch/);
    await p.exits(0, 'materialize', 'plan.yaml');
    const { runs } = await p.json(0, 'status');
    assert.deepEqual(
      runs.map((run) => run.phase),
      ['PARTITION_VERIFIED', null],
    );
  });
});
