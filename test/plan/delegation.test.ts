import fc from 'fast-check';
import assert from 'node:assert/strict';
import { scopeMatcher } from '../../src/base/glob';
import { delegationFault } from '../../src/plan/delegation';

const task = (...write_allowed) => ({ title: 'Part', task: 'Build it.', write_allowed });
const offer = { allow: ['src/*.ts', 'src/*/**', 'docs/{a,b}.md'], deny: ['src/locked/'], children: 3 };

describe('a delegated task', () => {
  it("is taken when the job's patterns cover it, alone or together", () => {
    for (const glob of ['src/a.ts', './src/ui/', 'src/**/*.ts', 'docs/{b,a}.md', 'src/(auth)/[id].tsx'])
      assert.equal(delegationFault(offer, [], task(glob)), undefined, glob);
  });

  it('is refused with the cause', () => {
    const causes = {
      'src/': /also matches paths such as src\/\S+, which is outside this job's scope/,
      'docs/{a,c}.md': /outside this job's scope. Stay within: src\/\*\.ts/,
      'src/ui/../../x': /can leave the repository/,
      '/etc/hosts': /can leave the repository/,
      'src/ui/.git/config': /git's own folder/,
      'src/locked/key.ts': /denied/,
      [`src/${'{a,b}'.repeat(9)}.ts`]: /too complex/,
    };
    for (const [glob, cause] of Object.entries(causes))
      assert.match(delegationFault(offer, [], task('src/ok.ts', glob)), cause);
    assert.match(delegationFault(offer, [], task()), /empty/);
    assert.match(delegationFault(offer, [task('src/ui/')], task('src/*/a.ts')), /overlaps.*src\/ui\/a\.ts/);
    assert.match(
      delegationFault({ ...offer, children: 1 }, [task('src/a.ts')], task('src/b.ts')),
      /only 1 more/,
    );
  });

  it('may meet an earlier one where neither can write', () => {
    assert.equal(delegationFault(offer, [task('src/l*d/a.ts')], task('src/*/b.ts')), undefined);
    assert.equal(
      delegationFault({ ...offer, deny: ['src/x/a.ts'] }, [task('src/x/')], task('src/*/a.ts')),
      undefined,
    );
  });

  it("never gets a file that is outside the job's scope or an earlier task's", () => {
    const names = ['a', 'b', 'ab', 'c'];
    const below = (folders) => folders.flatMap((folder) => names.map((name) => `${folder}/${name}`));
    const paths = [...names, ...below(names), ...below(below(names))];
    const glob = fc
      .array(fc.constantFrom('a', 'b', '*', '**', 'a*', '?', '{a,b}'), { minLength: 1, maxLength: 3 })
      .map((parts) => parts.join('/'));
    let taken = 0;
    const holds = (allow, deny, first, second) => {
      if (delegationFault({ allow, deny, children: 2 }, [task(first)], task(second))) return;
      taken++;
      const [inJob, inFirst, inSecond] = [allow, [first], [second]].map((it) =>
        scopeMatcher({ allow: it, deny }),
      );
      assert.deepEqual(
        paths.filter((file) => inSecond(file) && (!inJob(file) || inFirst(file))),
        [],
      );
    };
    const globs = (minLength, maxLength) => fc.array(glob, { minLength, maxLength });
    fc.assert(fc.property(globs(1, 3), globs(0, 1), glob, glob, holds), { seed: 8, numRuns: 600 });
    assert.ok(taken > 50, `only ${taken} were taken`);
  });
});
