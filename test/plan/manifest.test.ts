import assert from 'node:assert/strict';
import fc from 'fast-check';
import { assertOneError, assertRoundTrip, checkJobs, checkYaml, edges } from './support';

const job = (id, fields = {}) => ({ id, write_allowed: [], ...fields });
const ONE_JOB = 'jobs: [{ id: a, write_allowed: [] }]';

describe('reading a manifest', () => {
  it('needs only an id and write_allowed', () => {
    const lists = { depends_on: [], deny: [], read_allowed: [], acceptance: [] };
    assert.deepEqual(checkYaml('jobs:\n  - id: a\n    write_allowed: src/\n    depends_on:\n'), {
      format: 'manifest',
      problems: [],
      manifest: {
        version: 1,
        feature: 'manifest',
        audits: {},
        global_constraints: [],
        acceptance_criteria: [],
        jobs: [{ id: 'a', title: 'a', line: 2, done: false, reasons: {}, write_allowed: ['src/'], ...lists }],
      },
    });
  });

  it('takes aliases of body, enums in any case, and sentences with a colon', () => {
    const { manifest, problems } = checkJobs([
      job('a', {
        prompt: 'Do it',
        tier: 'DEEP',
        backend: 'Claude',
        run: 'Parallel',
        acceptance: [{ Note: 'fast' }],
      }),
      job('b', { backend: 'MyAgent' }),
    ]);
    const [{ body, tier, backend, acceptance }, other] = manifest.jobs;
    assert.deepEqual(
      [body, tier, backend, acceptance, problems],
      ['Do it', 'deep', 'claude', ['Note: fast'], []],
    );
    assert.equal(other.backend, 'MyAgent');
  });

  it('keeps numeric ids as they are written', () => {
    const checked = checkYaml(`jobs:
      - { id: 1.1, write_allowed: [] }
      - { id: 1.10, write_allowed: [], depends_on: null }
      - { id: 007, write_allowed: [], depends_on: [1.10] }`);
    assert.deepEqual(edges(checked), { '1.1': [], '1.10': [], '007': ['1.10'] });
    assertRoundTrip(checked);
  });

  it('takes ids that every object has as a property', () => {
    const checked = checkJobs(
      ['__proto__', 'constructor', 'toString'].map((id) => job(id, { run: 'serial' })),
    );
    assert.deepEqual(
      checked.manifest.jobs.map(({ reasons }) => Object.keys(reasons)),
      [[], ['__proto__'], ['constructor']],
    );
    assertRoundTrip(checked);
  });

  it('runs a serial job alone, after sorting by depends_on', () => {
    const jobs = [
      job('late', { depends_on: ['solo'] }),
      job('a'),
      job('b'),
      job('solo', { run: 'serial' }),
      job('c'),
    ];
    assert.deepEqual(edges(checkJobs(jobs)), { late: ['solo'], a: [], b: [], solo: ['a', 'b'], c: ['solo'] });
  });

  it('writes any text so that it reads back the same', () => {
    const text = fc.string({ unit: fc.constantFrom(...'a1 \n\t:#-"\'|{é\r'), minLength: 1 });
    const property = fc.property(text, text, (title, body) =>
      assertRoundTrip(checkJobs([job('a', { title, body, acceptance: [body] })])),
    );
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  for (const [text, line, message] of [
    [
      'jobs:\n  - id: a\n    write_allowed: []\n    depends-on: [b]\n    colour: red',
      4,
      /Did you mean "depends_on"/,
    ],
    [`max_paralel: 2\n${ONE_JOB}`, 1, /Did you mean "max_parallel"/],
    ['jobs:\n  - { id: a, write_allowed: [], tier: huge }', 2, /light, standard, deep/],
    ['jobs:\n  - { id: a, write_allowed: [src] }', 2, /is a folder.*End it with "\/"/],
  ]) {
    it(`warns: ${message.source}`, () => {
      const { problems } = checkYaml(text, ['src/a.ts']);
      assert.deepEqual(
        problems.map((it) => [it.severity, it.line]),
        [['warning', line]],
      );
      assert.match(problems[0].message, message);
    });
  }
});

describe('a faulty manifest', () => {
  const bomb = [...'bcdefghij'].map((key, n) => `${key}: &${key} [ ${Array(9).fill(`*${'abcdefghi'[n]}`)}]`);
  for (const [name, text, line, message] of [
    ['broken YAML', 'jobs:\n  - id: a\n\t title: b', 3, /not valid YAML/],
    ['an alias bomb', ['a: &a [x]', ...bomb].join('\n'), 7, /alias/],
    ['a code fence', `\`\`\`yaml\n${ONE_JOB}\n\`\`\``, 1, /Markdown code fence/],
    ['a no-break space', `feature:\u00a0x\n${ONE_JOB}`, 1, /no-break space/],
    ['an empty file', '', 1, /no jobs/],
    ['a newer version', `feature: x\nversion: 2\n${ONE_JOB}`, 2, /version 2.*Update Shardyard/],
    ['a run_id with a slash', `run_id: a/b\n${ONE_JOB}`, 1, /cannot be a file name/],
    ['a run_id that git refuses', `run_id: a.lock\n${ONE_JOB}`, 1, /git branch/],
    ['a spec outside the repository', `spec_path: ../spec.md\n${ONE_JOB}`, 1, /leave the repository/],
  ]) {
    it(`is refused for ${name}`, () => assertOneError(checkYaml(text), line, message));
  }

  for (const [fields, message] of [
    [{ id: 'A' }, /repeats "a" of line 2/],
    [{ id: '../b' }, /cannot be a file name/],
    [{ id: 'nul' }, /on Windows/],
    [{ depends_on: ['A'] }, /unknown job "A". Write "a"/],
    [{ depends_on: ['b'] }, /cycle: b → b/],
    [{ run: 'seral' }, /serial or parallel/],
    [{ timeout_sec: 'long' }, /timeout_sec: Write a whole number/],
    [{ write_allowed: undefined }, /has no write_allowed/],
    [{ write_allowed: ['/etc/hosts'] }, /leave the repository/],
    [{ write_allowed: ['{src,..}/a'] }, /leave the repository/],
    [{ write_allowed: ['C:/a'] }, /leave the repository/],
    [{ write_allowed: ['.GIT/hooks/'] }, /git's own folder/],
    [{ write_allowed: ['!src/a.ts'] }, /under deny/],
    [{ write_allowed: ['src\\a.ts'] }, /backslash/],
    [{ deny: ['{a,b}'.repeat(9)] }, /alternatives/],
  ]) {
    it(`is refused for ${JSON.stringify(fields)}, and still lists its jobs`, () => {
      const checked = checkJobs([job('a'), job('b', fields)]);
      assertOneError(checked, 3, message);
      assert.equal(checked.manifest.jobs.length, 2);
    });
  }

  it('names the jobs of a cycle, and none that only wait for it', () => {
    const jobs = [
      ['x', 'a'],
      ['a', 'b'],
      ['b', 'c'],
      ['c', 'a'],
    ].map(([id, need]) => job(id, { depends_on: [need] }));
    assertOneError(checkJobs(jobs), 3, /cycle: a → b → c → a\./);
  });

  it('never throws, whatever stands in a field', () => {
    const key = fc.constantFrom(
      'id',
      'title',
      'depends_on',
      'write_allowed',
      'deny',
      'reasons',
      'run',
      'body',
      'done',
    );
    const entry = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.dictionary(key, fc.jsonValue({ maxDepth: 2 })));
    const property = fc.property(fc.array(entry, { maxLength: 3 }), (jobs) =>
      checkJobs(jobs).problems.every(({ line }) => line >= 1),
    );
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('warns of a mistyped key at any depth, where it would drop a check', () => {
    const verify = 'verify: [{ command: a, expect_exit_cod: 1, note: b }]';
    const { problems } = checkYaml(
      `test_contract: { Floor_Comand: a }\njobs: [{ id: a, write_allowed: [], ${verify} }]`,
    );
    assert.deepEqual(
      problems.map(({ line, fix }) => [line, fix.title]),
      [
        [1, 'Write "floor_command"'],
        [2, 'Write "expect_exit_code"'],
      ],
    );
  });

  it('sees that two spellings of an accent are one file', () => {
    const jobs = ['caf\u00e9.ts', 'cafe\u0301.ts'].map((path, n) => job(`j${n}`, { write_allowed: [path] }));
    assertOneError(checkJobs(jobs), 3, /can both write caf/);
  });
});
