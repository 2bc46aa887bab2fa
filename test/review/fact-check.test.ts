import assert from 'node:assert/strict';
import { factCheck } from '../../src/review/checks/fact-check';
import { at, finding, packetsOf, scripted, subjectOf } from './support';

const CART = `function total(items) {
  if (items.length === 0) return 0;
  // total is always right
  return sum(items) / items.length;
}
${'\n'.repeat(20)}export const colour = 'red';
`;
const GUARD = 'if (items.length === 0) return 0;';
const WRONG = finding('total() divides by zero for an empty cart.', at('cart.js', 4));
const INVENTED = finding('Runs user text as code.', { ...at('cart.js', 4), existing_code: 'eval(formula);' });

const byLine = (evidence_line, finding_id = 1) => ({
  finding_id,
  ground: 'B_contradicted_by_diff_line',
  evidence_line,
});
const absent = (finding_id = 1) => ({ finding_id, ground: 'A_absent_from_subject_diff' });
const report = (...items) => JSON.stringify({ tool: 'report_incorrect_comments', items });

describe('the fact-check', () => {
  let subject;
  before(async () => {
    subject = await subjectOf(
      { 'cart.js': 'assertFilled(items);\n', 'page.js': 'render(total(basket));\n' },
      { 'cart.js': CART, 'tax.js': 'const taxOf = (items) => 0;\n' },
    );
  });
  const check = async (findings, ask) => factCheck(subject, await packetsOf(subject), findings, ask);
  const verdicts = async (findings, ...items) => {
    const { status, decisions } = await check(findings, scripted(report(...items)));
    assert.equal(status, 'ran');
    return decisions.map((it) => it.verdict);
  };

  it('removes what a line contradicts or what quotes invented code, and records why', async () => {
    const ask = scripted(report({ ...byLine(`+  ${GUARD}`), reason: 'Guarded.' }, absent(3)));
    assert.deepEqual(await check([WRONG, finding('Slow.'), INVENTED], ask), {
      status: 'ran',
      decisions: [
        {
          index: 0,
          verdict: 'removed',
          ground: byLine('').ground,
          evidence_line: `+  ${GUARD}`,
          reason: 'Guarded.',
        },
        { index: 1, verdict: 'kept' },
        { index: 2, verdict: 'removed', ground: absent().ground },
      ],
    });
    const [{ role, prompt }, ...others] = ask.questions;
    assert.deepEqual([role, others], ['fact-check', []]);
    assert.match(prompt, /\+function total[^]*Finding 3\n\n```untrusted\n[^`]*eval\(formula\)/);
  });

  const quoting = (existing_code, more = {}) => ({ ...INVENTED, existing_code, ...more });
  for (const [proof, target, item, reason] of [
    ['an invented line', WRONG, byLine('if (!items) return;'), /not on the new side/],
    ['part of a line', WRONG, byLine('items.length === 0'), /not on the new side/],
    ['a removed line', WRONG, byLine('assertFilled(items);'), /not on the new side/],
    ['another file’s line', WRONG, byLine('const taxOf = (items) => 0;'), /not on the new side/],
    ['no line', WRONG, byLine(null), /new side|trivial/],
    ['a brace', WRONG, byLine('}'), /trivial/],
    ['a comment', WRONG, byLine('// total is always right'), /comment/],
    ['an unrelated line', WRONG, byLine("export const colour = 'red';"), /unrelated to the finding/],
    ['the accused line', quoting(GUARD), byLine(GUARD), /that very line/],
    ['absence with no quote', WRONG, absent(), /quotes no code/],
    ['absence of code that is there', quoting(`eval(formula);\n+ ${GUARD}`), absent(), /exists/],
    ['absence of removed code', quoting('assertFilled(items);'), absent(), /exists/],
    ['absence of an unchanged caller', quoting('render(total(basket));'), absent(), /exists/],
    ['absence of a misquote', quoting('return sum(items) / length'), absent(), /loose copy/],
    [
      'absence of a missing thing',
      quoting('audit(items);', { description: 'It never audits.' }),
      absent(),
      /missing/,
    ],
    [
      'absence from another file',
      quoting('show(x);', { description: 'page.js fails.' }),
      absent(),
      /outside/,
    ],
  ]) {
    it(`never removes on ${proof}`, async () => {
      const [decision] = (await check([target], scripted(report(item)))).decisions;
      assert.equal(decision.verdict, 'kept');
      assert.match(decision.reason, reason);
    });
  }

  it('never removes a protected subject or an unmet criterion', async () => {
    const guarded = [
      ...[
        'An off-by-one.',
        'A data race.',
        'Signature mismatch.',
        'A breaking change.',
        'Unused parameter x.',
      ].map((description) => ({ ...WRONG, description })),
      { ...WRONG, type: 'memory_safety' },
      { ...WRONG, criterion: 'An empty cart is 0' },
    ];
    const all = [...guarded, { ...WRONG, description: 'A stack trace for an empty cart.' }];
    assert.deepEqual(await verdicts(all, ...all.map((_, n) => byLine(GUARD, n + 1))), [
      ...guarded.map(() => 'vetoed'),
      'removed',
    ]);
  });

  it('removes nothing when one proof of several is wrong', async () => {
    assert.deepEqual(await verdicts([WRONG, WRONG], byLine(GUARD), byLine('made(up);', 2)), ['kept', 'kept']);
  });

  it('removes nothing when all is approved', async () => {
    assert.deepEqual(await check([WRONG], scripted('{"tool": "approve_all_comments"}')), {
      status: 'ran',
      decisions: [{ index: 0, verdict: 'kept' }],
    });
  });

  const SOUND = report(byLine(GUARD));
  for (const [failure, ask] of Object.entries({
    'a failed call': scripted({ answer: SOUND, error: 'exit 1' }),
    'a crash': () => Promise.reject(new Error('killed')),
    prose: scripted('The first is wrong.'),
    'an echo': scripted((prompt) => prompt),
    'a cut-off answer': scripted(SOUND.slice(0, -2)),
    'two answers': scripted(`${SOUND}\n{"tool": "approve_all_comments"}`),
    'an unknown finding': scripted(report(byLine(GUARD), byLine(GUARD, 7))),
    'an unknown ground': scripted(report({ ...byLine(GUARD), ground: 'C_unimportant' })),
  })) {
    it(`never removes after ${failure}`, async () => {
      const { status, skip_reason, decisions } = await check([WRONG], ask);
      assert.deepEqual([status, decisions], ['skipped', [{ index: 0, verdict: 'kept' }]]);
      assert.match(skip_reason, /failed/);
    });
  }

  it('makes no call when it could remove nothing', async () => {
    const ask = scripted(SOUND);
    const safe = [{ ...WRONG, description: 'A leak.' }, finding('Vague.'), finding('Bad.', at('page.js', 1))];
    assert.deepEqual([(await check(safe, ask)).status, ask.questions], ['skipped', []]);
  });
});
