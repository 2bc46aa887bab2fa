import assert from 'node:assert/strict';
import fc from 'fast-check';
import { scopeMatcher } from '../../src/base/glob';
import { dependencyClosure, remainingPathLengths } from '../../src/plan/graph';
import { assertOneError, assertRoundTrip, checkJobs, edges } from './support';

const job = (id, write_allowed, fields = {}) => ({ id, write_allowed, ...fields });
const witness = (a, b) => {
  const { problems } = checkJobs([
    { id: 'a', ...a },
    { id: 'b', ...b },
  ]);
  return problems.map(({ message }) => /can both write (.*)\. Order/.exec(message)[1])[0];
};

describe('the partition check', () => {
  it('names both jobs, a path that both can write, and the fix', () => {
    const checked = checkJobs([job('code', ['src/**']), job('tests', ['**/*.test.ts'])]);
    assertOneError(
      checked,
      3,
      /"code" and "tests" .* src\/x\.test\.ts\. Order them by adding "code" to depends_on of "tests"/,
    );
  });

  for (const [a, b, deny, expected] of [
    ['src/*/a.ts', 'src/b/*.ts', [], 'src/b/a.ts'],
    ['src/*.ts', 'src/*/*.ts', [], undefined],
    ['app/[id]/page.tsx', 'app/i/page.tsx', [], undefined],
    ['src/', '**/*.test.ts', ['**/*.test.ts'], undefined],
    ['src/', 'src/*.{js,ts}', ['**/*.js'], 'src/x.ts'],
    ['src/', 'src/a.ts', ['src/a.ts'], undefined],
    ['a/*/b', 'a/?/b', ['a/x/b'], 'a/y/b'],
  ]) {
    it(`finds ${expected ?? 'nothing'} in ${a} without [${deny}] and ${b}`, () => {
      assert.equal(witness({ write_allowed: [a], deny }, { write_allowed: [b] }), expected);
    });
  }

  it('agrees with brute force', () => {
    let level = [''];
    const paths = [];
    for (let length = 1; length <= 5; length++) {
      level = level.flatMap((path) => [...'abc/'].map((char) => path + char));
      paths.push(...level.filter((path) => !path.split('/').includes('')));
    }
    const segment = fc.constantFrom(
      'a',
      'b',
      'ab',
      '*',
      '**',
      '?',
      'a*',
      '*b',
      '*a*',
      '**b',
      'a**',
      '{a,b}',
      '{a,b/*}',
    );
    const glob = fc.array(segment, { minLength: 1, maxLength: 3 }).map((parts) => parts.join('/'));
    const scope = fc.record({
      write_allowed: fc.array(glob, { minLength: 1, maxLength: 2 }),
      deny: fc.array(glob, { maxLength: 2 }),
    });
    const outcomes = new Set();
    const property = fc.property(scope, scope, (a, b) => {
      const [inA, inB] = [a, b].map(({ write_allowed, deny }) =>
        scopeMatcher({ allow: write_allowed, deny }),
      );
      const isShared = (path) => inA(path) && inB(path);
      const found = witness(a, b);
      outcomes.add(found === undefined);
      return found === undefined ? !paths.some(isShared) : isShared(found) && !found.split('/').includes('');
    });
    fc.assert(property, { seed: 1, numRuns: 600 });
    assert.equal(outcomes.size, 2);
  });

  it('reports exactly the pairs that share a file and are not ordered', () => {
    const shape = fc.array(fc.tuple(fc.constantFrom('a', 'b'), fc.uniqueArray(fc.nat(7), { maxLength: 2 })), {
      minLength: 2,
      maxLength: 8,
    });
    const property = fc.property(shape, (rows) => {
      const jobs = rows.map(([file, needs], n) =>
        job(`j${n}`, [file], { depends_on: needs.filter((m) => m < n).map((m) => `j${m}`) }),
      );
      const expected = jobs.flatMap((later, n) =>
        jobs
          .slice(0, n)
          .filter(
            (it) =>
              it.write_allowed[0] === later.write_allowed[0] &&
              !dependencyClosure(jobs, [later.id]).has(it.id),
          )
          .map((it) => `${it.id} ${later.id}`),
      );
      const found = checkJobs(jobs).problems.map(({ message }) =>
        /"(\w+)" and "(\w+)"/.exec(message).slice(1).join(' '),
      );
      assert.deepEqual(found.sort(), expected.sort());
    });
    fc.assert(property, { seed: 1, numRuns: 150 });
  });

  it('does not count on a job that is done to keep two others apart', () => {
    const jobs = [
      job('a', ['x']),
      job('b', ['x'], { depends_on: ['a'], done: true }),
      job('c', ['x'], { depends_on: ['b'] }),
    ];
    assertOneError(checkJobs(jobs), 4, /"a" and "c"/);
  });

  it('refuses patterns that it cannot tell apart within its limit', () => {
    const hard = `**/?${'/*'.repeat(20)}`;
    assertOneError(checkJobs([job('a', [hard], { deny: [hard] }), job('b', ['**'])]), 3, /too complex/);
  });

  it('handles a long chain, and measures what remains of it', () => {
    const jobs = Array.from({ length: 1000 }, (_, n) =>
      job(`j${n}`, ['src/'], { depends_on: n < 999 ? [`j${n + 1}`] : [], done: n === 0 }),
    );
    const { manifest, problems } = checkJobs(jobs);
    const lengths = remainingPathLengths(manifest.jobs);
    assert.deepEqual(problems, []);
    assert.deepEqual(
      ['j999', 'j1', 'j0'].map((id) => lengths.get(id)),
      [999, 1, 0],
    );
    assert.equal(dependencyClosure(manifest.jobs, ['j500']).size, 500);
  });
});

describe('lockfiles', () => {
  const scope = (globs, tracked, fields) =>
    checkJobs([job('a', globs, fields)], tracked).manifest.jobs[0].write_allowed;

  it('grants the tracked one, or the usual ones', () => {
    assert.deepEqual(scope(['package.json'], ['package.json', 'yarn.lock']), ['package.json', 'yarn.lock']);
    assert.deepEqual(scope(['py/pyproject.toml'], []).slice(1), [
      'py/uv.lock',
      'py/poetry.lock',
      'py/pdm.lock',
    ]);
  });

  it('grants none that is denied, or whose manifest is out of scope', () => {
    const tracked = ['package.json', 'yarn.lock', 'src/a.ts'];
    assert.deepEqual(scope(['package.json'], tracked, { deny: ['*.lock'] }), ['package.json']);
    assert.deepEqual(scope(['*.json'], tracked, { deny: ['package.json'] }), ['*.json']);
    assert.deepEqual(scope(['src/'], tracked), ['src/']);
  });

  it("orders the jobs that share a workspace's lockfile, once", () => {
    const tracked = ['pnpm-lock.yaml', 'a/package.json', 'b/package.json', 'c/package.json', 'c/yarn.lock'];
    const checked = checkJobs([job('a', ['a/package.json']), job('b', ['b/**']), job('c', ['c/'])], tracked);
    assert.deepEqual(edges(checked), { a: [], b: ['a'], c: [] });
    assert.deepEqual(checked.manifest.jobs[1].reasons, { a: 'both may change pnpm-lock.yaml' });
    assertRoundTrip(checked, tracked);
  });

  it('keeps an order that runs against the file', () => {
    const checked = checkJobs([job('a', ['Cargo.toml'], { depends_on: ['b'] }), job('b', ['Cargo.toml'])]);
    assert.deepEqual([edges(checked), checked.problems], [{ a: ['b'], b: [] }, []]);
  });
});
