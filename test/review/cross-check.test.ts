import assert from 'node:assert/strict';
import { crossCheck } from '../../src/review/checks/cross-check';
import { answerWith, at, finding, scripted } from './support';

const lone = (description, index) => ({
  ...finding(description, at('cart.js', 3)),
  id: `findings-claude.json#${index}`,
  commit: 'abc123',
  status: 'unconfirmed',
  members: [{ vendor: 'claude', file: 'findings-claude.json', index, disposition: 'fix', description }],
});
const findings = ['The total is off by one.', 'Tax is added twice.'].map(lone);
const [FIRST, SECOND] = findings.map((it) => it.id);
const check = (ask) => crossCheck({ findings, title: 'Cart' }, ask);
const voting = (...votes) => JSON.stringify({ votes });
const vote = (id, upheld, reason = 'See cart.js:3.') => ({ id, upheld, reason });

describe('the cross-check', () => {
  it('asks once for all findings, fenced and without their vendor', async () => {
    const ask = scripted(voting(vote('2', false), vote(1, true)));
    assert.deepEqual(await check(ask), { votes: [vote(FIRST, true), vote(SECOND, false)] });
    const [{ role, prompt }, ...others] = ask.questions;
    assert.deepEqual([role, others], ['cross-check', []]);
    assert.match(prompt, /Finding 2\n\n```untrusted\n[^`]*cart\.js:3-3[^`]*abc123[^`]*twice\.\n```/);
    assert.doesNotMatch(prompt, /claude/);
  });

  it('asks again for votes that are left out, and keeps those it has', async () => {
    const ask = scripted(voting(vote(1, true)), voting(vote(1, false), vote(2, false)));
    assert.deepEqual(await check(ask), { votes: [vote(FIRST, true), vote(SECOND, false)] });
    assert.match(ask.questions[1].prompt, /no vote with a reason on finding 2/);
  });

  it('takes a repeated finding as upheld, and not the other as refuted', async () => {
    const { votes, error } = await check(scripted(answerWith(finding('Yes: tax is added twice'))));
    assert.deepEqual(votes, [vote(SECOND, true, 'Yes: tax is added twice')]);
    assert.match(error, /finding 1\./);
  });

  for (const [form, reply, calls] of [
    ['silence', answerWith(), 2],
    ['prose', 'Both are wrong.', 2],
    ['an echo', (prompt) => prompt, 2],
    ['a refutation with no reason', voting(vote(1, false, ''), vote(2, 'maybe'), vote(3, false)), 2],
    ['a failed call', { answer: voting(vote(1, false), vote(2, false)), error: 'exit 1' }, 1],
  ]) {
    it(`never makes a vote of ${form}`, async () => {
      const ask = scripted(reply);
      const { votes, error } = await check(ask);
      assert.deepEqual([votes, Boolean(error), ask.questions.length], [[], true, calls]);
    });
  }
});
