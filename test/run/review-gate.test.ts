import assert from 'node:assert/strict';
import { manifestOf, project, RECORD } from '../support/project';
import { answer, CODE, division, removal, reviewed } from './reviews';

const vote = (...upheld) =>
  answer({ votes: upheld.map((it, at) => ({ id: at + 1, upheld: it, reason: `a.js:3 says ${it}` })) });
const withReviewers = (reviewers, options = {}) => reviewed({}, { reviewers, ...options });
const MENDED = CODE.replace('return sum', 'return xs.length && sum');

describe('a lone serious finding', () => {
  it('is put to each other vendor in one batch for the run, and their votes decide', async () => {
    const other = {
      type: 'security',
      criticality: 'critical',
      description: 'The token is logged.',
      file_path: 'b.js',
    };
    const p = withReviewers(
      {
        alpha: { a: division('fix'), b: { findings: [other] } },
        beta: { 'cross-check': vote(true, false) },
        gamma: { 'cross-check': vote(true, true) },
      },
      { jobs: { a: 'a.js', b: 'b.js' } },
    );
    const { findings, inbox, passes } = await p.dispatch(1);
    assert.deepEqual(
      findings.map((it) => [it.file_path, it.status, it.votes.length]),
      [
        ['b.js', 'confirmed', 2],
        ['a.js', 'disagreement', 2],
      ],
    );
    assert.deepEqual(
      p
        .calls({ role: 'cross-check' })
        .map((it) => it.backend)
        .sort(),
      ['beta', 'gamma'],
    );
    assert.deepEqual(
      inbox.map((it) => [it.type, it.finding, it.choices]),
      [['REVIEW_DISAGREEMENT', findings[1].id, ['fix', 'dismiss']]],
    );
    assert.deepEqual(passes, { spec: 'pass', quality: 'blocked', integration: 'pass' });
  });

  it('is never accepted in silence, and stays visible once refuted', async () => {
    const p = reviewed({ alpha: division('accept'), beta: { findings: [] } });
    const { verdict, blockers } = await p.dispatch(1);
    assert.deepEqual(
      [verdict, blockers],
      ['incomplete', ['1 serious finding from one reviewer still needs a second opinion.']],
    );
    p.rescript({ beta: { 'cross-check': vote(false) } });
    assert.match(
      (await p.exits(0, 'dispatch', 'demo')).stdout,
      /unconfirmed high a\.js:3[^]*Refuted by beta: a\.js:3 says false/,
    );
    assert.equal(p.calls({ role: 'review' }).length, 2);
  });

  it('blocks, as single-vendor, when a fresh conversation with the only vendor upholds it', async () => {
    const { findings, verdict } = await withReviewers({
      alpha: { a: division('fix'), 'cross-check': vote(true) },
    }).dispatch(1);
    assert.deepEqual(
      [verdict, findings[0].status, findings[0].single_vendor],
      ['blocked', 'confirmed', true],
    );
  });
});

describe('the panel', () => {
  it('misses its quorum on a file that a vendor skipped', async () => {
    const coverage = { reviewed: ['a.js'], skipped: [{ path: 'b.js', reason: 'too long' }] };
    const p = project({
      jobs: { a: '*.js' },
      script: { a: { write: { 'a.js': CODE, 'b.js': CODE } } },
      reviewers: { alpha: {}, beta: { a: [answer({ findings: [], coverage }), { findings: [] }] } },
    });
    assert.match(
      (await p.exits(1, 'dispatch', 'plan.yaml')).stdout,
      /beta skipped b\.js[^]*incomplete for a \(1 of 2 vendors answered\)/,
    );
    assert.equal((await p.dispatch(0)).verdict, 'pass');
  });

  it('keeps what a reviewer reported when it is asked again and says nothing', async () => {
    const cutOff = { print: JSON.stringify(division('fix')).slice(0, -2) };
    const p = withReviewers({ alpha: { a: [cutOff, cutOff, { findings: [] }], 'cross-check': vote(true) } });
    assert.equal((await p.dispatch(1)).verdict, 'incomplete');
    assert.match(
      JSON.parse(p.read(`${RECORD}/review/a/findings-alpha-implementation.json`)).error,
      /cut off/,
    );
    assert.equal((await p.dispatch(1)).verdict, 'blocked');
  });

  it("does not let a dismissed nit close a late vendor's graver finding on its line", async () => {
    const nit = division('fix', {
      criticality: 'low',
      description: 'The name xs in mean is unclear when xs is empty.',
    });
    const p = reviewed({ alpha: nit, beta: [{ exit: 1 }, { exit: 1 }, division('fix')] });
    await p.exits(0, 'dismiss', 'demo', (await p.dispatch(1)).findings[0].id, '--reason', 'It is clear.');
    assert.deepEqual(
      (await p.dispatch(1)).findings.map((it) => it.criticality),
      ['high'],
    );
  });

  it('reads a deletion, and calls a change whose files are all excluded unreviewed', async () => {
    const p = project({
      files: { 'auth.js': CODE },
      jobs: { a: 'dist/a.js', b: 'auth.js' },
      script: { b: { delete: 'auth.js' } },
      reviewers: { alpha: {} },
    });
    const { verdict, reviewers } = await p.dispatch(0, '--only', 'a');
    assert.deepEqual([verdict, reviewers], ['unreviewed', []]);
    await p.dispatch(0);
    assert.match(p.calls({ backend: 'alpha', job: 'b' })[0].prompt, /^-export function mean/m);
    assert.match((await p.exits(0, 'apply', 'demo')).stdout, /No reviewer read dist\/a\.js \(its path/);
  });

  it('keeps an answer through a crash, and shows what the fact-check then removes', async () => {
    const wrong = division('fix', {
      criticality: 'medium',
      description: 'It calls a helper that is undefined.',
      existing_code: 'return average(values, weights);',
    });
    const p = reviewed(
      { alpha: [wrong, { signal: 'checking', wait: 'never' }, removal(1)] },
      { config: { review: { partition: false } } },
    );
    const run = p.start(['dispatch', 'plan.yaml']);
    await p.signalled('checking');
    run.child.kill('SIGKILL');
    await run;
    assert.deepEqual((await p.dispatch(0)).findings, []);
    assert.deepEqual(
      p.calls({ backend: 'alpha' }).map((it) => it.role),
      ['review', 'fact-check', 'fact-check'],
    );
    assert.equal(JSON.parse(p.read(`${RECORD}/review/consensus.json`)).removed[0].reason, 'No such call.');
    assert.match(p.read(`${RECORD}/review/a/findings-alpha-implementation.json`), /calls a helper/);
  });
});

describe('the fix loop', () => {
  it('fixes by itself for a bounded number of rounds, and reviews only the fix', async () => {
    const again = division('fix', {
      description: 'mean returns 0 for an empty list, which hides the error.',
      existing_code: null,
    });
    const reviewer = {
      a: division('fix'),
      'fix-1': answer({ ...again, fixes: [{ id: 1, fixed: true, evidence: 'a.js:3 checks.' }] }),
    };
    const p = withReviewers(
      { alpha: reviewer, beta: reviewer },
      { script: { a: { write: { 'a.js': CODE } }, 'fix-1': { write: { 'a.js': MENDED } } } },
    );
    const { jobs, findings, closed_findings } = await p.dispatch(1, '--fix-rounds', '1');
    assert.deepEqual(Object.keys(jobs), ['a', 'fix-1']);
    assert.deepEqual(
      [closed_findings.map((it) => it.fix), findings.map((it) => it.job)],
      [['fix-1'], ['fix-1']],
    );
    assert.match(
      p.calls({ backend: 'agent', job: 'fix-1' })[0].prompt,
      /untrusted\na\.js:3\nalpha: mean divides by zero/,
    );
    assert.doesNotMatch(p.calls({ backend: 'alpha', job: 'fix-1' })[0].prompt, /^\+export function/m);
    assert.equal(p.calls({ backend: 'alpha' }).length, 2);
  });

  it('keeps a finding confirmed when one reviewer still sees it after the fix', async () => {
    const medium = division('fix', { criticality: 'medium' });
    const p = withReviewers({ alpha: { a: medium, 'fix-1': medium }, beta: { a: medium } });
    assert.deepEqual(
      (await p.dispatch(1, '--fix-rounds', '1')).findings.map((it) => [it.job, it.status]),
      [['a', 'confirmed']],
    );
  });

  it('keeps a dismissal, with its reason, when a later round reports the finding again', async () => {
    const style = {
      criticality: 'medium',
      description: 'The reducer parameters need longer names.',
      file_path: 'a.js',
      line_range: { start: 2, end: 2 },
    };
    const reviewer = { a: { findings: [...division('fix').findings, style] }, 'fix-1': division('fix') };
    const p = withReviewers({ alpha: reviewer, beta: reviewer });
    const [first, second] = (await p.dispatch(1)).findings;
    assert.match(
      (await p.exits(2, 'dismiss', 'demo', 'abc', '--reason', 'no')).stderr,
      /no open finding abc/,
    );
    await p.exits(0, 'dismiss', 'demo', first.id, '--reason', 'xs is never empty');
    await p.exits(0, 'fix', 'demo', second.id);
    const { verdict, closed_findings } = await p.dispatch(0);
    assert.equal(verdict, 'pass');
    assert.deepEqual(
      closed_findings.filter((it) => it.dismissal === 'xs is never empty').map((it) => it.job),
      ['a', 'fix-1'],
    );
  });

  it('blocks on a criterion that one vendor finds unmet, and judges it again after the fix', async () => {
    const judged = (met) =>
      answer({ findings: [], criteria: [{ id: 1, met, evidence: `b.js:1 shows ${met}` }] });
    const p = project({
      files: {
        'plan.yaml': manifestOf({ a: 'a.js', b: 'b.js' }, { acceptance_criteria: ['It prints a total.'] }),
      },
      reviewers: {
        alpha: { '@integration': judged(false), '@integration-2': judged(true) },
        beta: { '@integration': judged(true), '@integration-2': judged(true) },
      },
    });
    const { criteria, passes, blockers } = await p.dispatch(1);
    assert.deepEqual(
      [criteria[0].met, criteria[0].evidence.length, passes.integration],
      [false, 2, 'blocked'],
    );
    assert.match(blockers[0], /criteria are not met.*b\.js:1 shows false/s);
    await p.exits(0, 'fix', 'demo');
    const after = await p.dispatch(0);
    assert.deepEqual([after.criteria[0].met, after.findings, after.acceptance.verdict], [true, [], 'pass']);
    assert.match(p.calls({ backend: 'agent', job: 'fix-1' })[0].prompt, /may write\n\n- a\.js\n- b\.js\n/);
  });
});
