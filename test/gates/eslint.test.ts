import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { checkLint } from '../../src/gates/lint';
import { projectRoot, scratchRepo } from '../support/scratch';
import { afterJob, asText, lintersOf, lintJob } from './changes';

const RULES = `{ rules: { 'no-console': 'warn', 'no-undef': 'off' } }, { ignores: ['generated'] }`;
const ESM = `import js from '@eslint/js';\nexport default [js.configs.recommended, ${RULES}];\n`;
const CJS = `module.exports = [require('@eslint/js').configs.recommended, ${RULES}];\n`;

/** A repository whose packages are installed in the checkout alone. */
function installed(files, folder = '.') {
  const scratch = scratchRepo({ '.gitignore': 'node_modules\n', [`${folder}/package.json`]: '{}', ...files });
  const modules = path.join(scratch.dir, folder, 'node_modules');
  mkdirSync(modules);
  for (const name of ['.bin', 'eslint', '@eslint', 'typescript-eslint', 'yaml']) {
    symlinkSync(path.join(projectRoot, 'node_modules', name), path.join(modules, name));
  }
  return scratch;
}
const brief = ({ problems }) => problems.map((problem) => problem.replace(/:\d+: .* \(/, ' ('));

describe('the lint gate with ESLint', () => {
  it("uses the checkout's packages for an ESM configuration, and writes to neither tree", async () => {
    const scratch = installed({
      'package.json': '{ "type": "module" }',
      'eslint.config.js': ESM,
      'old.js': 'a();\ndebugger;\n',
    });
    const files = {
      'old.js': 'debugger;\nconsole.log();\na();\ndebugger;\n',
      '-rf.js': 'debugger;\n',
      'app/[id]/a b.js': 'debugger;\n',
      'generated/a.js': 'debugger;\n',
      'unconfigured.ts': 'let a: b;\n',
    };
    await afterJob(scratch, files, async (worktree, change) => {
      const listing = () => readdirSync(worktree.workTree, { recursive: true }).sort();
      const before = listing();
      const result = asText(await checkLint(change, worktree, await lintersOf(scratch)));
      assert.deepEqual(
        brief(result).sort(),
        ['-rf.js', 'app/[id]/a b.js', 'old.js'].map((file) => `${file}:1 (no-debugger)`),
      );
      assert.deepEqual(result.unchecked, ['generated/a.js', 'unconfigured.ts']);
      assert.deepEqual(listing(), before);
    });
    assert.equal(scratch.git('status', '--porcelain', '--ignored'), '!! node_modules/');
    assert.equal(readdirSync(path.join(scratch.dir, 'node_modules')).length, 5);
  });

  it("leads a workspace package to the job's version, not the checkout's", async () => {
    const scratch = installed({
      'eslint.config.js': "module.exports = [{ rules: require('rules') }];",
      'packages/rules/index.js': 'module.exports = {};',
    });
    symlinkSync('../packages/rules', path.join(scratch.dir, 'node_modules/rules'));
    const files = {
      'packages/rules/index.js': "module.exports = { 'no-debugger': 2 };",
      'a.js': 'debugger;',
    };
    assert.deepEqual(brief(await lintJob(scratch, files)), ['a.js:1 (no-debugger)']);
  });

  it('runs each package with its own CommonJS configuration, and skips one that is not installed', async () => {
    const scratch = installed(
      { 'web/eslint.config.js': CJS, 'example/package.json': '{}', 'example/eslint.config.js': CJS },
      'web',
    );
    const result = await lintJob(scratch, { 'web/a.js': 'debugger;\n', 'example/a.js': 'debugger;\n' });
    assert.deepEqual(brief(result), ['web/a.js:1 (no-debugger)']);
    assert.deepEqual(result.unchecked, ['example/a.js']);
  });

  it("gives rules that need types the checkout's packages and the job's own", async () => {
    const scratch = installed({
      'eslint.config.mjs': `import ts from 'typescript-eslint';
        export default [ts.configs.base, {
          files: ['*.ts'],
          languageOptions: { parserOptions: { projectService: true } },
          rules: { '@typescript-eslint/no-unsafe-call': 'error' },
        }];`,
      'tsconfig.json': '{ "compilerOptions": { "module": "preserve", "lib": ["es2020"], "types": [] } }',
    });
    const result = await lintJob(scratch, {
      'node_modules/added/index.d.ts': 'export function added(): void;',
      'a.ts': `import { parse } from 'yaml';\nimport { added } from 'added';\nparse('');\nadded();\n(0 as any)();\n`,
    });
    assert.deepEqual(brief(result), ['a.ts:5 (@typescript-eslint/no-unsafe-call)']);
  });

  it('sees the packages and files of now when a worktree is used again', async () => {
    const scratch = installed({
      'eslint.config.js': 'module.exports = [require("made"), require("./rules")];',
    });
    const rules = (name) => `module.exports = { rules: { '${name}': 2 } };`;
    const job = { 'rules.js': rules('no-empty'), 'a.js': 'debugger;\nif (a) {}\nalert();\n' };
    const first = await lintJob(scratch, { ...job, 'node_modules/made.js': rules('no-debugger') });
    assert.deepEqual(brief(first), ['a.js:1 (no-debugger)', 'a.js:2 (no-empty)']);
    scratch.write({ 'node_modules/made.js': rules('no-alert') });
    assert.deepEqual(brief(await lintJob(scratch, job)), ['a.js:2 (no-empty)', 'a.js:3 (no-alert)']);
    await assert.rejects(lintJob(scratch, { 'a.js': '' }), /Cannot find module '\.\/rules'/);
  });

  it('reads an .eslintrc', async () => {
    const scratch = installed({ '.eslintrc.json': '{ "root": true, "rules": { "no-debugger": 2 } }' });
    const result = await lintJob(scratch, { 'a.js': 'debugger;\n', 'b.ts': 'let a: b;\n' });
    assert.deepEqual([brief(result), result.unchecked], [['a.js:1 (no-debugger)'], ['b.ts']]);
  });

  it('counts new warnings under --max-warnings, and keeps its cache out of the checkout', async () => {
    const flags = '-f, json, --max-warnings=0, --cache, --cache-location, node_modules/.cache/';
    const scratch = installed({
      'eslint.config.js': CJS,
      '.shardyard.yaml': `gates: { lint: [{ files: "*.js", command: [eslint, ${flags}, "{files}"], format: eslint }] }`,
      'a.js': 'console.log(1);\ndebugger;\n',
    });
    const result = await lintJob(scratch, { 'a.js': 'console.log(1);\ndebugger;\nconsole.log(2);\n' });
    assert.deepEqual(brief(result), ['a.js:3 (no-console)']);
    assert.ok(!readdirSync(path.join(scratch.dir, 'node_modules')).includes('.cache'));
  });

  it('excuses a problem whose line and numbers change, and those that a mended file uncovers', async () => {
    const scratch = installed({
      'eslint.config.js': `module.exports = [{ rules: { 'max-lines': [2, 2], 'no-debugger': 2 } }];`,
      'long.js': 'a();\nb();\nc();\n',
      'mended.js': 'debugger;\nd(;\n',
    });
    const files = { 'long.js': 'a();\nx();\ny();\nb();\nc();\n', 'mended.js': 'debugger;\nd(); debugger;\n' };
    assert.deepEqual(brief(await lintJob(scratch, files)), ['mended.js:2 (no-debugger)']);
  });

  it('prefers what `setup` installed in the worktree', async () => {
    const scratch = installed({
      'eslint.config.js': 'module.exports = require("made");',
      '.shardyard.yaml': 'setup: x',
    });
    scratch.write({ 'node_modules/made.js': 'module.exports = [{}];' });
    const made = `module.exports = [{ rules: { 'no-debugger': 2 } }];`;
    const result = await lintJob(scratch, { 'node_modules/made.js': made, 'a.js': 'debugger;\n' });
    assert.deepEqual(brief(result), ['a.js:1 (no-debugger)']);
  });

  it('reports a missing plugin as a fault of the set-up', async () => {
    const scratch = installed({ 'eslint.config.mjs': 'import "eslint-plugin-absent";' });
    await assert.rejects(
      lintJob(scratch, { 'a.js': '' }),
      /ESLint exited with code 2.*eslint-plugin-absent/s,
    );
  });

  it('refuses to start without ESLint, unless `setup` may install it or detection is off', async () => {
    const scratch = scratchRepo({ 'eslint.config.js': CJS });
    await assert.rejects(lintersOf(scratch), /configures ESLint, which is not installed/);
    scratch.write({ '.shardyard.yaml': 'setup: npm ci' });
    assert.equal((await lintersOf(scratch))[0].name, 'ESLint');
    scratch.write({ '.shardyard.yaml': 'gates: { detectLinters: false }' });
    assert.deepEqual(await lintersOf(scratch), []);
  });
});
