import assert from 'node:assert/strict';
import path from 'node:path';
import { readFileSync } from 'node:fs';
import { CODE, division } from '../run/reviews';
import { project } from '../support/project';
import { scratchFolder } from '../support/scratch';

const both = (script) => ({ alpha: script, beta: script });

describe('shardyard review', () => {
  it('previews and reviews an uncommitted change, pays once, and puts the fix in the checkout', async () => {
    const mended = CODE.replace('return sum', 'return xs.length && sum');
    const p = project({
      reviewers: both({ change: division('fix') }),
      script: { 'fix-1': { write: { 'a.js': mended } } },
    });
    assert.equal((await p.json(0, 'review')).verdict, 'unreviewed');
    p.write({ 'a.js': CODE, 'dist/a.js': CODE });
    const before = p.git('status', '--porcelain');

    const preview = await p.json(0, 'review', '--preview');
    assert.deepEqual(
      preview.selection.excluded.map((it) => [it.path, it.gate]),
      [['dist/a.js', 'generated_path']],
    );
    assert.deepEqual([preview.rule_groups[0].files, p.calls()], [['a.js'], []]);

    const sarif = path.join(scratchFolder('out'), 'review.sarif');
    const { run_id, verdict, reviewers, findings } = await p.json(1, 'review', '--sarif', sarif);
    assert.deepEqual([verdict, findings[0].line_range.start], ['blocked', 3]);
    assert.deepEqual(reviewers.map((it) => [it.vendor, it.success]).sort(), [
      ['alpha', true],
      ['beta', true],
    ]);
    assert.equal(p.calls()[0].prompt, preview.previews[0].packets[0].prompt);
    assert.equal(JSON.parse(readFileSync(sarif, 'utf8')).runs[0].results.length, 1);
    assert.match((await p.exits(1, 'review')).stdout, /Not reviewed: dist\/a\.js/);
    assert.deepEqual(
      [p.calls().length, p.git('status', '--porcelain'), p.git('branch', '--list', 'shardyard/*')],
      [2, before, ''],
    );

    assert.equal((await p.json(0, 'fix', run_id)).phase, 'PAUSED');
    assert.deepEqual((await p.json(0, 'dispatch', run_id)).findings, []);
    assert.equal((await p.json(1, 'review')).unapplied_fixes, true);
    p.git('switch', '--create', 'other');
    assert.match((await p.exits(1, 'apply', run_id, '--override', 'Now')).stderr, /The fixes are for main/);
    p.git('switch', 'main');
    p.write({ 'a.js': CODE.replace('return sum', 'return 1 * sum') });
    assert.match((await p.exits(1, 'apply', run_id)).stderr, /nothing was changed: a\.js\./);
    const renamed = (code) => code.replace('mean', 'average');
    // Undoing the fixes makes the run one to apply again.
    for (let round = 0; round < 2; round++) {
      p.write({ 'a.js': renamed(CODE) });
      assert.equal((await p.json(0, 'status', run_id)).phase, 'REVIEWED');
      assert.equal((await p.json(0, 'apply', run_id)).phase, 'MERGED');
      assert.deepEqual([p.read('a.js'), p.git('status', '--porcelain')], [renamed(mended), before]);
    }
  });

  it('reviews another branch from where it left the base, and remembers a dismissal for it', async () => {
    const p = project({ reviewers: both({ change: division('fix') }) });
    const commitOn = (branch, files) => {
      p.git('checkout', '-q', '-B', branch, ...(p.git('branch', '--list', branch) ? [branch] : []));
      p.write(files);
      p.git('add', '-A');
      p.git('commit', '-qm', `Work on ${Object.keys(files)}`);
      p.git('checkout', '-q', 'main');
    };
    commitOn('topic', { 'a.js': CODE });
    commitOn('main', { 'later.js': CODE });
    assert.match((await p.exits(2, 'review', 'topic', '--base', 'nowhere')).stderr, /"nowhere" is no branch/);
    p.git('branch', '-m', 'main', 'production');
    assert.match((await p.exits(2, 'review')).stderr, /no default branch.*--base/);
    p.git('branch', '-m', 'production', 'main');
    const { run_id, findings, jobs } = await p.json(1, 'review', 'topic');
    assert.deepEqual(jobs.change.files_changed, ['a.js']);
    await p.exits(0, 'dismiss', run_id, findings[0].id, '--reason', 'xs is never empty');

    commitOn('topic', { 'b.js': '// b\n' });
    const second = await p.json(0, 'review', 'topic');
    assert.deepEqual(
      [second.run_id === run_id, second.closed_findings[0].dismissal],
      [false, 'xs is never empty'],
    );
  });

  it("reviews a run's landed jobs and starts no other, and refuses malformed rules", async () => {
    const p = project({ jobs: { a: 'a.js', b: 'b.js' }, reviewers: both({}) });
    await p.dispatch(0, '--no-review', '--only', 'a');
    p.write({ '.review-rules.json': '{\n  "exclude": ["a.js",\n}' });
    assert.match((await p.exits(2, 'review', 'demo')).stderr, /\.review-rules\.json:\d/);
    p.write({ '.review-rules.json': '{}' });
    const { verdict, jobs } = await p.json(0, 'review', 'demo');
    assert.deepEqual([verdict, jobs.b.status, p.calls({ backend: 'agent' }).length], ['pass', 'pending', 1]);
  });
});
