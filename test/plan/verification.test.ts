import assert from 'node:assert/strict';
import { SetupError } from '../../src/base/errors';
import { checkPlan } from '../../src/plan/check';
import { commandsFor, declaredCommands } from '../../src/plan/verification';
import { assertOneError, assertRoundTrip, checkJobs, checkYaml } from './support';

const CONTRACT = {
  floor_command: 'floor',
  full_command: 'full',
  impacted_map: [
    { when: '**/*.sh', run: "bash -c '[ -f {path} ] && lint {path}'" },
    { when: 'docs/', run: 'spell' },
  ],
};
const checkWith = (top, job = {}) =>
  checkYaml(JSON.stringify({ ...top, jobs: [{ id: 'a', write_allowed: ['src/'], ...job }] }));

function commands(job, paths, test_contract = CONTRACT) {
  const { manifest } = checkWith({ test_contract }, job);
  return commandsFor(manifest, manifest.jobs[0], paths).map(({ command }) => command);
}

describe("a job's commands", () => {
  it('are its own, the floor, and those for its changed files, once each', () => {
    assert.deepEqual(commands({ verify: 'own' }, ['docs/a', 'docs/b', 'bin/é-1.sh']), [
      'own',
      'floor',
      'spell',
      "bash -c '[ -f bin/é-1.sh ] && lint bin/é-1.sh'",
    ]);
  });

  it('follow test_scope, and are the full suite for a file that no rule maps', () => {
    assert.deepEqual(commands({ test_scope: 'FLOOR_ONLY' }, ['docs/a']), ['floor']);
    assert.deepEqual(commands({ test_scope: 'full' }, ['docs/a']), ['floor', 'full']);
    assert.deepEqual(commands({}, ['x.ts']), ['floor', 'full']);
    assert.deepEqual(commands({}, [], { full_command: 'full' }), ['full']);
  });

  it('never hold a path that could be syntax or an option', () => {
    for (const start of [
      '-',
      '+',
      '@',
      'a=',
      ...[...' \n\t\'"`$;&|<>()*?[]{}~#!%^\\,'].map((it) => `a${it}`),
    ]) {
      assert.deepEqual(commands({}, [`${start}b.sh`]), ['floor', 'full'], start);
      assert.throws(
        () => commands({}, [`${start}b.sh`], { impacted_map: CONTRACT.impacted_map }),
        SetupError,
      );
    }
  });

  it('are all declared, with their folder and variables', () => {
    const verify = [{ command: 'make', cwd: 'app', env: { CI: 1 } }];
    const { manifest } = checkWith({ test_contract: CONTRACT, provision_command: 'prepare' }, { verify });
    const own = ['prepare', 'make (in app, with CI="1")', 'floor'];
    const [job] = manifest.jobs;
    assert.deepEqual(declaredCommands(manifest, [job]), [
      ...own,
      CONTRACT.impacted_map[0].run,
      'spell',
      'full',
    ]);
    assert.deepEqual(declaredCommands(manifest, [{ ...job, test_scope: 'floor_only' }]), own);
    assert.deepEqual(declaredCommands(manifest, [{ ...job, done: true }]), []);
  });

  for (const [job, message] of [
    [{ test_scope: 'floor_only' }, /floor_command/],
    [{ test_scope: 'impacted' }, /full_command/],
    [{ check: true }, /no commands/],
    [{ verify: [{ command: 'x', cwd: 'a/../..' }] }, /leave the repository/],
    [{ verify: [{ name: 'x' }] }, /command line/],
  ]) {
    it(`are refused for ${JSON.stringify(job)}`, () => assertOneError(checkWith({}, job), 1, message));
  }
});

describe('the settings of a manifest', () => {
  it('are read, and survive being written', () => {
    const top = {
      routing_stance: 'cost-aware',
      references: ['design.md'],
      checklist: ['Look'],
      test_contract: { ...CONTRACT, timeout_s: 30 },
      provision_command: 'npm ci',
      provision_timeout_s: 90,
    };
    const job = {
      routing_reason: 'spelt out',
      verify: [{ command: 'x', name: 'X', cwd: 'app', env: { A: '1.10' }, expect_exit_code: 0 }],
      check: true,
      test_scope: 'impacted',
      locks: ['db'],
      priority: 2,
      retries: 0,
      task_lines: [3, 9],
      timeout_sec: 60,
      max_turns: 5,
    };
    const checked = checkWith(top, job);
    const { manifest, problems } = checked;
    assert.deepEqual(
      [manifest, problems],
      [{ ...manifest, ...top, jobs: [{ ...manifest.jobs[0], ...job }] }, []],
    );
    assertRoundTrip(checked);
  });

  it("only warn when they break another tool's rules", () => {
    const { problems } = checkWith({ routing_stance: 'bold' }, { timeout_sec: 5, test_scope: 'full' });
    assert.deepEqual(
      problems.map((it) => it.severity),
      ['warning', 'warning', 'warning'],
    );
  });

  it('let jobs overlap only when they share a lock', () => {
    const jobs = [['x'], ['x', 'y'], ['y']].map((locks, n) => ({ id: `j${n}`, write_allowed: ['a'], locks }));
    assertOneError(checkJobs(jobs), 4, /"j0" and "j2"/);
  });

  it('mean the same with a BOM, CRLF and keys in capitals', () => {
    const text = 'jobs:\n  - id: a\n    write_allowed: [a]\n    run: serial\n    body: |\n      x\n      y\n';
    const saved = `\uFEFF${text.replace(/\w+:|serial/g, (it) => it.toUpperCase()).replaceAll('\n', '\r\n')}`;
    assert.deepEqual(checkYaml(saved), checkYaml(text));
  });

  it('may be shared by many jobs, and may not expand without end', () => {
    const jobs = Array.from({ length: 300 }, (_, n) => `- { id: j${n}, write_allowed: *none }\n`);
    assert.deepEqual(checkYaml(`x: &none []\njobs:\n${jobs.join('')}`).problems, []);
    const merges = Array.from({ length: 40 }, (_, n) => `m${n + 1}: &m${n + 1} { <<: [*m${n}, *m${n}] }`);
    assertOneError(checkYaml(`{ m0: &m0 { a: 1 }, ${merges.join(', ')} }`), 1, /alias.*10 MB/);
    assertOneError(checkYaml('jobs: &all [*all]'), 1, /alias/);
    assertOneError(checkPlan('#'.repeat(11 * 2 ** 20), 'a.yaml', { trackedFiles: [] }), 1, /10 MB/);
  });
});
