import assert from 'node:assert/strict';
import { answerWith, at, filler, finding, review, rulesOf, scripted, subjectOf } from './support';

const CLEAN = answerWith();
const CRASH = { answer: '', error: 'exit 1' };
const saying = (more) => JSON.stringify({ findings: [], ...more });

describe('a review in two packets', () => {
  let subject;
  before(async () => {
    const small = { 'b.js': 'b\n', 'c.js': 'c\n', 'e.js': 'e\n', 'yarn.lock': 'x\n' };
    subject = await subjectOf(undefined, {
      'a.js': filler('a', 200_000),
      'd.js': filler('d', 200_000),
      ...small,
    });
  });

  it('fails if one packet does, and after a crash asks only what was not saved', async () => {
    const saved = [];
    const onPacket = (part) => saved.push(JSON.parse(JSON.stringify(part)));
    const failed = await review(subject, scripted(answerWith(finding('A.', at('a.js', 1))), CRASH), {
      onPacket,
    });
    assert.deepEqual([failed.error, failed.findings.length, saved.length], ['exit 1', 1, 1]);

    const ask = scripted(answerWith(finding('D.')));
    const resumed = await review({ ...subject, notes: ['Tests took 3 s.'] }, ask, {
      saved: [...saved],
      onPacket,
    });
    assert.deepEqual(
      [resumed.error, resumed.findings.map((it) => it.description)],
      [undefined, ['A.', 'D.']],
    );
    assert.deepEqual([ask.questions.length, saved.length], [1, 2]);
    assert.match(ask.questions[0].prompt, /part 2 of 2/);
  });

  it('never takes a saved answer for another packet’s', async () => {
    const ask = scripted(CLEAN);
    await review(subject, ask, { saved: [{ findings: [], packet: 'another' }] });
    assert.equal(ask.questions.length, 2);
  });

  it('asks a reviewer that reads git once, with no repair, and keeps what it finds in excluded files', async () => {
    const ask = scripted(answerWith(finding('Old.', at('yarn.lock', 1))));
    const { findings, ...rest } = await review({ ...subject, kind: 'integration' }, ask, {
      wholeRange: true,
    });
    assert.deepEqual([findings[0].file_path, rest, ask.questions.length], ['yarn.lock', {}, 1]);
    const prose = scripted('Fine.');
    assert.match((await review(subject, prose, { wholeRange: true })).error, /could not be read: /);
    assert.equal(prose.questions.length, 1);
  });

  it('narrows nothing for coverage that is absent, or at the threshold over all packets', async () => {
    assert.deepEqual(await review(subject, scripted(saying({ coverage: null }))), { findings: [] });
    const ask = scripted(CLEAN, saying({ coverage: { reviewed: ['./d.js'], skipped: [] } }));
    assert.deepEqual(await review(subject, ask), {
      findings: [],
      coverage: {
        reviewed: ['a.js', 'b.js', 'c.js', 'd.js'],
        skipped: [{ path: 'e.js', reason: 'unspecified' }],
        rate: 0.8,
      },
    });
  });

  it('has no vote on the files it skipped when below the threshold, whatever rate it claims', async () => {
    const coverage = { skipped: [{ path: 'b/a.js', reason: 'long' }, 'e.js', 'yarn.lock'], rate: 1 };
    const ask = scripted(saying({ coverage }));
    const partial = await review(subject, ask);
    assert.deepEqual([partial.ineligible, partial.coverage.rate], [['a.js', 'e.js'], 0.6]);
    const lenient = { ...subject, rules: rulesOf({ coverage_quorum_threshold: 0.5 }) };
    assert.equal((await review(lenient, ask)).ineligible, undefined);
  });

  it('judges the criteria once, and hears of a script’s gap in any packet', async () => {
    const whole = { ...subject, kind: 'integration' };
    const ask = scripted(saying({ criteria: [{ id: 1, met: true, evidence: 'a.js:1' }] }), CLEAN);
    assert.deepEqual(
      (await review(whole, ask)).criteria.map((it) => it.met),
      [true],
    );
    assert.deepEqual(
      ask.questions.map((it) => it.schema.required.includes('criteria')),
      [true, false],
    );
    const script = scripted(CLEAN, answerWith(finding('No total.', { type: 'spec_gap' })));
    assert.deepEqual(
      (await review(whole, script, { findingsOnly: true })).criteria.map((it) => it.met),
      [false],
    );
  });
});

describe('acceptance criteria', () => {
  const [EMPTY, TAX] = ['An empty cart is 0', 'Tax is *added*'];
  const MET = { id: 1, met: true, evidence: 'cart.js:1 starts at 0.' };
  const UNMET = { criterion: 'tax is added.', verdict: 'Unmet', evidence: 'cart.js:2 has no tax.' };
  let subject;
  before(async () => {
    const change = await subjectOf(undefined, { 'cart.js': 'let sum = 0;\nreturn sum;\n' });
    subject = { ...change, kind: 'integration', acceptance: [EMPTY, TAX] };
  });
  const outcome = ({ criteria, findings }) => [
    criteria.map((it) => it.met),
    findings.map((it) => it.criterion),
  ];

  it('each get a verdict, and an unmet one becomes a placed finding', async () => {
    assert.deepEqual(await review(subject, scripted(`Done: ${saying({ criteria: [UNMET, MET] })}`)), {
      criteria: [
        { criterion: EMPTY, met: true, evidence: MET.evidence },
        { criterion: TAX, met: false, evidence: UNMET.evidence },
      ],
      findings: [
        finding(`Acceptance criterion not met: ${TAX}\n${UNMET.evidence}`, {
          type: 'spec_gap',
          criterion: TAX,
          ...at('cart.js', 2),
          line_resolution: 'text',
        }),
      ],
    });
  });

  for (const [form, criteria] of Object.entries({
    'no verdicts': undefined,
    'a missing verdict': [MET],
    'no evidence': [MET, { id: 2, met: true, evidence: ' ' }],
    'a hedge': [MET, { id: 2, met: 'partly', evidence: 'Some.' }],
    'another criterion': [MET, { criterion: 'It is fast', met: true, evidence: 'Yes.' }],
  })) {
    it(`are never met by ${form}`, async () => {
      const ask = scripted(saying({ criteria }));
      assert.match((await review(subject, ask)).error, /no verdict with evidence on criterion (1, )?2/);
      assert.equal(ask.questions.length, 2);
    });
  }

  it('are completed by a repair, which cannot take back an unmet one', async () => {
    const ask = scripted(saying({ criteria: [UNMET] }), saying({ criteria: [MET, { ...MET, id: 2 }] }));
    assert.deepEqual(outcome(await review(subject, ask)), [[true, false], [TAX]]);
  });

  it('can be failed by a script’s findings alone, and are not met by its silence', async () => {
    const byScript = (answer) => review(subject, scripted(answer), { findingsOnly: true });
    const gap = (text) => answerWith(finding(text, { type: 'spec_gap', criticality: 'low' }));
    assert.equal((await byScript(answerWith(finding('Slow.')))).criteria, undefined);
    assert.deepEqual(outcome(await byScript(gap('Not so: tax is added'))), [[false], [TAX]]);
    assert.deepEqual(outcome(await byScript(gap('No VAT.'))), [[false], ['No VAT.']]);
    const failing = saying({ verdict: 'fail', summary: 'No VAT.', findings: [finding('Slow.')] });
    assert.deepEqual(outcome(await byScript(failing)), [[false], [undefined, 'No VAT.']]);
    for (const answer of ['Fine.', { ...CRASH, answer: CLEAN }, saying({ criteria: [] })]) {
      const { error, criteria } = await byScript(answer);
      assert.deepEqual([Boolean(error), criteria], [true, undefined]);
    }
  });
});
