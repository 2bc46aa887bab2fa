import assert from 'node:assert/strict';
import { openRepository } from '../../src/git/repository';
import { proposeReview } from '../../src/run/proposal/review';
import { project, RECORD, until } from '../support/project';
import { CODE, division, reviewed } from './reviews';

describe('review', () => {
  it('confirms what two vendors report, on the quoted line, and blocks Apply until overridden', async () => {
    const beta = division('fix', { description: 'An empty xs makes mean return NaN.', line_range: null });
    const p = reviewed({ alpha: division('fix'), beta });
    const { findings, verdict, phase, jobs } = await p.dispatch(1);
    assert.deepEqual([findings.length, verdict, phase], [1, 'blocked', 'REVIEWED']);
    const [{ status, criticality, description, file_path, line_range, commit, members }] = findings;
    assert.deepEqual(
      [status, criticality, file_path, line_range, commit],
      ['confirmed', 'high', 'a.js', { start: 3, end: 3 }, jobs.a.commit],
    );
    assert.match(description, /NaN/);
    assert.deepEqual(
      members.map((member) => member.vendor),
      ['alpha', 'beta'],
    );
    for (const { vendor, file, index, description } of members) {
      const saved = JSON.parse(p.read(`${RECORD}/${file}`));
      assert.deepEqual([saved.reviewer_vendor, saved.findings[index].description], [vendor, description]);
    }
    assert.match(p.calls({ backend: 'alpha' })[0].prompt, /\+ {2}return sum \/ xs\.length;/);

    assert.match(
      (await p.exits(1, 'apply', 'demo')).stderr,
      /1 review finding must be fixed or dismissed.*--override/,
    );
    await p.exits(1, 'apply', 'demo', '--override', ' ');
    await p.exits(0, 'apply', 'demo', '--override', 'xs is never empty');
    await p.exits(0, 'apply', 'demo');
    const { overrides } = JSON.parse(p.read(`${RECORD}/state.json`));
    assert.deepEqual(
      overrides.map((it) => it.reason),
      ['xs is never empty'],
    );
    assert.equal(p.read('a.js'), CODE);
  });

  for (const [what, beta, alpha, status, code] of [
    [
      'a finding that both accept is confirmed and does not block',
      division('accept'),
      'accept',
      'confirmed',
      0,
    ],
    ['differing dispositions are a disagreement, which blocks', division('accept'), 'fix', 'disagreement', 1],
  ]) {
    it(what, async () => {
      const { findings } = await reviewed({ alpha: division(alpha), beta }).dispatch(code);
      assert.deepEqual(
        findings.map((finding) => finding.status),
        [status],
      );
    });
  }

  it('is incomplete when reviewers crash or ramble, and asks only those again', async () => {
    const p = reviewed({
      alpha: division('fix'),
      beta: { complain: 'quota', exit: 1 },
      gamma: { print: 'LGTM' },
    });
    const { verdict, blockers, findings, jobs } = await p.dispatch(1);
    assert.deepEqual([verdict, findings[0].status, jobs.a.status], ['incomplete', 'unconfirmed', 'done']);
    assert.equal(blockers[0], 'The review is incomplete for a (1 of 3 vendors answered).');
    await p.exits(1, 'apply', 'demo');

    p.rescript({ beta: { a: division('accept') }, gamma: { a: division('accept') } });
    assert.equal((await p.dispatch(1)).findings[0].status, 'disagreement');
    assert.deepEqual(
      ['agent', 'alpha', 'beta'].map((backend) => p.calls({ backend }).length),
      // A crash is retried once before the review counts as failed.
      [1, 1, 3],
    );
  });

  it('streams each answer as it arrives, and holds up no job', async () => {
    const p = reviewed(
      { alpha: division('accept'), beta: { wait: 'go', ...division('accept') } },
      { jobs: { a: 'a.js', b: { write_allowed: ['b.js'], depends_on: ['a'] } } },
    );
    const run = p.start(['dispatch', 'plan.yaml']);
    await run.prints(/a reviewed by alpha: 1 finding/);
    await run.prints(/b landed/);
    const early = await p.json(0, 'status', 'demo');
    assert.deepEqual([early.verdict, early.findings[0].status], ['pending', 'unconfirmed']);
    await until(() => JSON.parse(p.read(`${RECORD}/state.json`)).findings.length === 1);
    assert.match((await p.exits(1, 'apply', 'demo', '--override', 'hurry')).stderr, /still running/);
    p.signal('go');
    assert.match(
      (await run).stdout,
      /a reviewed by beta: 1 finding\n +confirmed high a\.js:3 \(alpha, beta\)/,
    );
  });

  it("reads the landed commit in a worktree of its own, where a reviewer's edits come to nothing", async () => {
    const p = reviewed({ alpha: { sh: 'grep -q mean a.js && rm a.js && touch junk', findings: [] } });
    assert.equal((await p.dispatch()).verdict, 'pass');
    assert.deepEqual(p.landed(), ['a.js']);
  });

  it('calls no reviewer with --no-review, says so, and can be asked for later', async () => {
    const p = reviewed({ alpha: division('fix', { criticality: 'medium' }) });
    assert.match(
      (await p.exits(0, 'dispatch', 'plan.yaml', '--no-review')).stdout,
      /ready to apply, not reviewed/,
    );
    assert.equal((await p.dispatch()).verdict, 'unreviewed');
    assert.deepEqual(p.calls({ role: 'review' }), []);
    const { stdout } = await p.exits(0, 'dispatch', 'demo', '--review');
    assert.match(stdout, /1 agent call to review[^]*reviewed by alpha: 1 finding/);
  });

  it('keeps a missed quorum when review is switched off afterwards', async () => {
    const p = project({ jobs: { a: 'a.js' }, reviewers: { one: {}, two: { a: { exit: 1 } } } });
    await p.dispatch(1);
    assert.equal((await p.dispatch(1, '--no-review')).verdict, 'incomplete');
    assert.match((await p.exits(1, 'apply', 'demo')).stderr, /a \(1 of 2 vendors answered\)/);
  });

  it('shows reviewers a text file that .gitattributes marks as binary', async () => {
    const p = project({
      files: { '.gitattributes': '*.js -diff\n' },
      jobs: { a: 'a.js' },
      script: { a: { write: { 'a.js': 'hidden();\n' } } },
      reviewers: { one: {} },
    });
    await p.dispatch();
    assert.match(p.calls({ role: 'review' })[0].prompt, /^\+hidden\(\);$/m);
  });
});

describe("an earlier review's damaged journal", () => {
  it('does not stop the next review', async () => {
    const p = project({ reviewers: { alpha: {} } });
    p.write({ 'a.js': CODE, '.git/shardyard/2026-01-01-review-main/journal.jsonl': 'damaged\n' });
    assert.deepEqual((await proposeReview(await openRepository(p.dir), {})).spec.change.files, ['a.js']);
  });
});
