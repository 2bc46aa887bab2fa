import assert from 'node:assert/strict';
import fc from 'fast-check';
import { escapeGlob, globMatcher, parseGlob, scopeMatcher } from '../../src/base/glob';

describe('globs', () => {
  for (const [glob, matched, unmatched] of [
    ['src/*', ['src/a.ts', 'src/.env'], ['src/a/b.ts', 'src']],
    ['*.md', ['a.md', '.md'], ['docs/a.md']],
    ['src/**', ['src/a', 'src/a/.b/c'], ['src', 'srcs/a']],
    ['src/', ['src/a', 'src/a/b'], ['src', 'lib/src/a']],
    ['**/x.ts', ['x.ts', 'a/b/x.ts'], ['ax.ts', 'a/bx.ts']],
    ['a/**/b', ['a/b', 'a/x/y/b'], ['a/xb', 'ab']],
    ['src/**.ts', ['src/a.ts', 'src/a/b.ts'], ['src/a.js']],
    ['a?c', ['abc', 'a😀c'], ['a/c', 'ac']],
    ['*.{yml,y{a,e}ml}', ['a.yml', 'a.yaml', 'a.yeml'], ['a.yxml']],
    ['{src/,lib/a}', ['src/x/y', 'lib/a'], ['lib/b']],
    ['{{name}}/a', ['{{name}}/a'], ['name/a']],
    ['app/(auth)/[id]/page.tsx', ['app/(auth)/[id]/page.tsx'], ['app/auth/i/page.tsx']],
    ['./a\\*', ['a*'], ['ab']],
  ]) {
    it(`${glob} matches ${matched.join(', ')} and not ${unmatched.join(', ')}`, () => {
      assert.deepEqual([...matched, ...unmatched].filter(globMatcher([glob])), matched);
    });
  }

  it('takes a name for the same whether its accents are composed or, as on macOS, apart', () => {
    const names = ['caf\u00e9.ts', 'cafe\u0301.ts'];
    for (const glob of [...names, 'caf?.ts']) assert.deepEqual(names.filter(globMatcher([glob])), names);
  });

  it('lets deny beat allow', () => {
    const mayWrite = scopeMatcher({ allow: ['src/'], deny: ['**/*.lock'] });
    assert.deepEqual(['src/a.ts', 'src/a.lock', 'b.ts'].filter(mayWrite), ['src/a.ts']);
  });

  it('escapes a path so that it matches itself alone', () => {
    const path = fc.string({ unit: fc.constantFrom(...'a*?{},\\[]'), minLength: 1, maxLength: 5 });
    const property = fc.property(path, path, (one, other) => {
      const matches = globMatcher([escapeGlob(one)]);
      return matches(one) && matches(other) === (one === other);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('does not backtrack on many stars', () => {
    assert.equal(globMatcher([`${'*a'.repeat(40)}b`])('a'.repeat(200)), false);
  });

  it('refuses braces that give too many alternatives', () => {
    assert.throws(() => parseGlob('{a,b}'.repeat(40)), /more than 256 alternatives/);
  });
});
