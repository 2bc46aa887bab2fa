import assert from 'node:assert/strict';
import { mergeFindings } from '../../src/review/consensus/consensus';
import { settleFixes } from '../../src/review/answers/fix-verdicts';
import { at, finding, review, scripted, source, subjectOf } from './support';

const faults = [
  finding('mean divides by zero when the list is empty', at('a.js', 1)),
  finding('The token is written to the log in plain text', at('b.js', 1)),
];
const toFix = mergeFindings([source('alpha', ...faults)]);

describe('the review of a fix', () => {
  it('fails when a model will not say, with evidence, of each finding whether it is fixed', async () => {
    const subject = { ...(await subjectOf(undefined, { 'a.js': 'a();\n' })), toFix };
    const ask = scripted('{"findings": [], "fixes": [{"id": 1, "fixed": false}, {"id": 2, "fixed": true}]}');
    const { error, fixes } = await review(subject, ask);
    assert.match(error, /even when asked again.*whether finding 2 is fixed/);
    assert.ok(fixes.length > 0 && fixes.every((it) => !it.fixed));
    assert.ok(ask.questions[0].schema.required.includes('fixes'));
  });

  it("holds a script's objection against the findings of its file, and a repeat against any approval", () => {
    const fixed = (findings, given = []) =>
      settleFixes(toFix, { given, findings, silenceApproves: true }).map((it) => it.fixed);
    assert.deepEqual(fixed([]), [true, true]);
    assert.deepEqual(fixed([finding('Only a comment was added.', at('b.js', 1))]), [true, false]);
    assert.deepEqual(fixed([finding('Only a comment was added.')]), [false, false]);
    const approvals = settleFixes(toFix, { given: [], findings: [], silenceApproves: true });
    assert.deepEqual(fixed([faults[0]], approvals), [false, true]);
  });
});
