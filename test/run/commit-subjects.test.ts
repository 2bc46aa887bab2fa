import assert from 'node:assert/strict';
import { commitStyleAt } from '../../src/git/commit-style';
import { openRepository } from '../../src/git/repository';
import { inStyle } from '../../src/run/jobs/commit-message';
import { fixMessage } from '../../src/run/model/fixes/fix-subject';
import { project } from '../support/project';
import { scratchRepo } from '../support/scratch';
import { CODE, division } from './reviews';

async function styleOf(subjects, files = {}) {
  const repo = scratchRepo({});
  const commit = subjects.map((subject) => repo.commit(files, subject)).at(-1);
  const style = await commitStyleAt(await openRepository(repo.dir), commit);
  return (message, ...changed) => inStyle(style, message, changed);
}

describe('commit subjects', () => {
  it('follow the log: conventional, by area, in lower case or plain', async () => {
    const conventional = await styleOf(['Initial commit', 'feat(parser): read tabs', 'fix: keep the BOM']);
    assert.equal(
      conventional('Add GitHub links.\n\nWhy.', 'src/parser/a.ts'),
      'feat(parser): add GitHub links\n\nWhy.',
    );
    assert.equal(conventional('README for tabs', 'README.md'), 'docs: README for tabs');
    assert.equal(conventional('Fix: the link is dead', 'README.md'), 'fix: the link is dead');
    assert.equal(conventional('perf: Cache it', 'a.ts'), 'perf: Cache it');
    const area = await styleOf(['net/http: close bodies', 'cmd: add a flag']);
    assert.equal(area('Retry once', 'net/http/client.go'), 'net/http: retry once');
    assert.equal((await styleOf(['add tabs', 'drop node 16']))('Retry once', 'a.js'), 'retry once');
    assert.equal(
      (await styleOf(['Add tabs', 'ABC-1: Drop it', 'fix: a']))('Retry once', 'a.js'),
      'Retry once',
    );
  });

  it("follow commitlint's settings before the log", async () => {
    const rules = "'type-enum': [2, 'always', ['feature', 'fix']], 'header-max-length': [2, 'always', 30]";
    const styled = await styleOf(['Add tabs', 'Drop it'], {
      'commitlint.config.js': `export default { rules: { ${rules} } };`,
    });
    assert.equal(styled('feat: read tabs', 'a.js'), 'feature: read tabs');
    assert.equal(
      styled('Read tabs and spaces in any order', 'a.js'),
      'feature: read tabs and spaces\n\n…in any order',
    );
  });

  it('of a fix name its first fault, and list all', () => {
    const findings = [
      {
        file_path: 'a.js',
        description: `Some input, e.g. ${'very '.repeat(12)}long text, is lost. It matters.`,
      },
      { file_path: null, description: 'No test covers it.' },
    ];
    const [subject, , lead, , ...list] = fixMessage('Build a', { findings, blames: [], problems: [] }).split(
      '\n',
    );
    assert.equal(subject, `Fix: some input, e.g.${' very'.repeat(7)}… (and 1 more)`);
    assert.equal(lead, 'Found after "Build a":');
    assert.deepEqual(list, [
      `- a.js: Some input, e.g. ${'very '.repeat(12)}long text, is lost`,
      '- No test covers it',
    ]);
  });

  it('of jobs, fixes and a squash are in that style, and Apply names a changed lockfile', async () => {
    const reviewer = { a: division('fix') };
    const p = project({
      files: { 'web/yarn.lock': '# one\n' },
      jobs: { a: { write_allowed: ['a.js', 'web/yarn.lock'], title: 'Add mean' } },
      script: { a: { write: { 'a.js': CODE, 'web/yarn.lock': '# two\n' } } },
      reviewers: { one: reviewer, two: reviewer },
    });
    for (const subject of ['feat: add sum', 'docs: explain sum']) p.commit({}, subject);
    await p.dispatch(0, '--fix-rounds', '1');
    const subjects = ['feat: add mean', 'fix: mean divides by zero and returns NaN when xs is empty'];
    assert.equal(p.git('log', '--reverse', '--format=%s', '..shardyard/demo'), subjects.join('\n'));
    const { output } = await p.exits(0, 'apply', '--mode', 'squash');
    assert.match(output, /web\/yarn\.lock changed\. Run "yarn install" in web/);
    assert.equal(p.git('log', '-1', '--format=%B'), `feat: demo\n\n- ${subjects.join('\n- ')}`);
  });
});
