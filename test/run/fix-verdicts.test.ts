import assert from 'node:assert/strict';
import { project } from '../support/project';
import { answer, CODE, division, reviewed } from './reviews';

const says = (fixed, evidence) => answer({ findings: [], fixes: [{ id: 1, fixed, evidence }] });
const medium = (disposition, more = {}) => division(disposition, { criticality: 'medium', ...more });
const summary = (findings) => findings.map((it) => [it.job, it.status, it.fix]);

describe('a finding that was sent to a fix', () => {
  it('stays open while one reviewer says so, and closes with the fix that all approve', async () => {
    const reviewers = {
      alpha: {
        a: medium('fix'),
        'fix-1': says(false, 'It only adds a comment.'),
        'fix-2': says(true, 'a.js:3'),
      },
      beta: { a: medium('fix'), 'fix-1': says(true, 'a.js:3') },
    };
    const p = reviewed({}, { reviewers });
    const { findings, closed_findings } = await p.dispatch(1, '--fix-rounds', '1');
    assert.deepEqual([summary(findings), closed_findings], [[['a', 'confirmed', undefined]], []]);
    assert.match(p.calls({ backend: 'alpha', job: 'fix-1' })[0].prompt, /### Finding 1[^]*give "fixes"/);
    await p.exits(0, 'fix', 'demo');
    const after = await p.dispatch(0);
    assert.deepEqual([after.findings, summary(after.closed_findings)], [[], [['a', 'confirmed', 'fix-2']]]);
    assert.match(p.calls({ backend: 'agent', job: 'fix-2' })[0].prompt, /fix-1 did not fix it. It only adds/);
  });

  it('keeps the side that the user took, and blocks until its fix is reviewed', async () => {
    const reviewers = {
      alpha: { a: medium('fix'), 'fix-1': medium('fix', { description: 'Nothing has changed here.' }) },
      beta: { a: medium('accept'), 'fix-1': medium('accept') },
    };
    const p = reviewed({}, { reviewers });
    const [{ id }] = (await p.dispatch(1)).findings;
    await p.exits(0, 'fix', 'demo', id);
    const unreviewed = await p.dispatch(1, '--no-review');
    assert.deepEqual(summary(unreviewed.findings), [['a', 'disagreement', 'fix-1']]);
    assert.match(unreviewed.blockers.join(), /No reviewer has checked yet whether fix-1 worked/);
    await p.exits(1, 'review', 'demo');
    const { findings, inbox } = await p.json(0, 'status', 'demo');
    assert.deepEqual([findings.find((it) => it.id === id).status, inbox], ['confirmed', []]);
  });

  it('may be fixed in the file that it names, unless that is protected or outside', async () => {
    const named = ['caller.js', 'CLAUDE.md', '../up.js'].map((file_path, at) => ({
      file_path,
      description: ['It imports the old name.', 'The guide is stale.', 'A neighbour breaks.'][at],
    }));
    const p = project({
      files: { 'caller.js': CODE, 'CLAUDE.md': 'Be brief.\n' },
      jobs: { a: 'a.js' },
      script: { 'fix-1': { write: { 'caller.js': 'mean();\n' } } },
      reviewers: { alpha: { a: { findings: named } }, beta: { a: { findings: named } } },
    });
    await p.dispatch(0, '--fix-rounds', '1');
    assert.match(
      p.calls({ backend: 'agent', job: 'fix-1' })[0].prompt,
      /may write\n\n- a\.js\n- caller\.js\n\n/,
    );
  });
});

describe('a lone finding that a person must decide', () => {
  it('goes to the user, and to no vote or fix', async () => {
    const p = reviewed({ alpha: division('escalate'), beta: { findings: [] } });
    const { verdict, inbox, jobs } = await p.dispatch(1, '--fix-rounds', '1');
    assert.deepEqual(
      [verdict, inbox.map((it) => it.type), Object.keys(jobs)],
      ['blocked', ['REVIEW_ESCALATION'], ['a']],
    );
    assert.deepEqual(p.calls({ role: 'cross-check' }), []);
    await p.exits(0, 'dismiss', 'demo', inbox[0].finding, '--reason', 'It is meant so.');
    await p.exits(0, 'apply', 'demo');
  });
});
