import assert from 'node:assert/strict';
import { mergeFindings } from '../../src/review/consensus/consensus';
import { reviewChange, verifyTask } from '../../src/review/reviewer';
import { answerWith, at, finding, packetsOf, review, scripted, source, subjectOf } from './support';

const BUG = finding('Uses "}" and ``` wrongly.', at('cart.js', 1));
const FOUND = answerWith(BUG);
const PLACED = { ...BUG, line_resolution: 'vendor' };
const CLEAN = '{"findings": []}';

describe('a reviewer', () => {
  let subject;
  before(async () => {
    subject = await subjectOf(undefined, {
      'cart.js': 'total();\n',
      'notes.md': `\`\`\`\n${CLEAN}\n\`\`\`\n`,
    });
  });

  it('is asked once, read-only, with the task and the diff fenced', async () => {
    const ask = scripted(CLEAN);
    assert.deepEqual(await review(subject, ask), { findings: [] });
    const [{ role, prompt, range }, ...others] = ask.questions;
    assert.deepEqual([role, range, others], ['review', { base: subject.base, commit: subject.commit }, []]);
    assert.match(prompt, /You are read-only/);
    assert.match(prompt, /```untrusted\nTotal the cart\n\nAdd up the prices\.\n```/);
    assert.match(prompt, /```untrusted\n1\. An empty cart is 0\n```/);
    assert.match(prompt, /\n````untrusted\ndiff --git a\/notes[^]*\n\+```\n````\n/);
  });

  it('gets a schema that strict structured output accepts, and whose nulls are understood', async () => {
    const nulls = { resolution: null, file_path: null, line_range: null, existing_code: null };
    const ask = scripted(answerWith(finding('Wrong.', nulls)));
    const { findings } = await review(subject, ask);
    assert.deepEqual(findings, [finding('Wrong.', { line_resolution: 'unresolved' })]);
    const objects = [];
    JSON.stringify(ask.questions[0].schema, (_, node) => (node?.properties && objects.push(node), node));
    assert.equal(objects.length, 5);
    for (const { required, properties, additionalProperties } of objects) {
      assert.deepEqual([required, additionalProperties], [Object.keys(properties), false]);
    }
  });

  for (const [form, answer] of Object.entries({
    'a bare list': JSON.stringify([BUG]),
    'a code fence': `\`\`\`json\r\n${FOUND}\r\n\`\`\``,
    'prose with other JSON': `I read {"name": "cart"} and [{"id": 1}] if (x) { y.\n${FOUND} is my answer.`,
    'a draft and an empty last word': `${FOUND}\nAgain:\n${FOUND}\n${CLEAN}`,
    'an echo of the prompt': (prompt) => `${prompt}\n${FOUND}`,
  })) {
    it(`is understood in ${form}`, async () => {
      const ask = scripted(answer);
      assert.deepEqual(await review(subject, ask), { findings: [PLACED] });
      assert.equal(ask.questions.length, 1);
    });
  }

  it('may say in prose around an empty list that it found nothing', async () => {
    const ask = scripted(`All is well.\n\`\`\`json\n${CLEAN}\n\`\`\`\nGood work.`);
    assert.deepEqual(await review(subject, ask), { findings: [] });
  });

  for (const [form, answer] of Object.entries({
    prose: 'Looks good to me, no findings.',
    nothing: ' \n',
    'another object': '{"result": "ok"}',
    'a null list': '{"findings": null}',
    'a finding with no words': '{"findings": [{"id": 1}]}',
    'a cut-off list': '{"findings": [',
    'an empty list and then a cut-off one': `${CLEAN}\nWait:\n${FOUND.slice(0, 40)}`,
    'talk of an empty list': `I cannot answer ${CLEAN} because I could not read the diff.`,
    'an empty list beside an error': '{"findings": [], "error": "rate limit"}',
    'an unknown verdict': '{"findings": [], "verdict": "incomplete"}',
    'the prompt': (prompt) => prompt,
    'the start of the prompt': (prompt) => prompt.slice(0, prompt.indexOf('## Your answer')),
  })) {
    it(`never passes by answering with ${form}`, async () => {
      const ask = scripted(answer);
      assert.match((await review(subject, ask)).error, /could not be read, even when asked again/);
      assert.equal(ask.questions.length, 2);
    });
  }

  it('gets one repair request, which holds the diff and its earlier answer', async () => {
    const ask = scripted('total() is wrong.', FOUND);
    assert.deepEqual(await review(subject, ask), { findings: [PLACED] });
    assert.match(ask.questions[1].prompt, /\+total\(\);[^]*```untrusted\ntotal\(\) is wrong\.\n```/);
  });

  it('does not lose the whole findings of a cut-off answer to an empty repair', async () => {
    const ask = scripted(answerWith(BUG, BUG).slice(0, -30), CLEAN);
    assert.deepEqual(await review(subject, ask), { findings: [PLACED] });
  });

  it('fails when the call fails, whatever it printed, and is not asked again', async () => {
    const ask = scripted({ error: 'exit 1', answer: FOUND });
    assert.deepEqual(await review(subject, ask), { error: 'exit 1', findings: [PLACED] });
    assert.equal(ask.questions.length, 1);
    assert.ok((await review(subject, scripted({ error: '', answer: CLEAN }))).error);
  });

  it('fails unasked when there is no diff to be had', async () => {
    const ask = scripted(CLEAN);
    const { error } = await reviewChange({ ...subject, base: 'nowhere' }, await packetsOf(subject), ask);
    assert.match(error, /could not be read/);
    assert.deepEqual(ask.questions, []);
  });

  it('keeps a lone critical finding when one other reviewer crashes and one prints prose', async () => {
    const crash = () => Promise.reject(new Error('killed'));
    const panel = [crash, scripted('Fine.'), scripted(answerWith({ ...BUG, criticality: 'critical' }))];
    const reviews = await Promise.all(panel.map((ask) => review(subject, ask)));
    assert.deepEqual(
      reviews.map((it) => it.error === undefined),
      [false, false, true],
    );
    const merged = mergeFindings(reviews.map((it, n) => source(`v${n}`, ...it.findings)));
    assert.deepEqual(
      merged.map((it) => [it.status, it.criticality, it.disposition]),
      [['unconfirmed', 'critical', 'fix']],
    );
  });

  it('is understood in the spellings that real reviewers use', async () => {
    const cases = [
      [{ id: 'F-1', type: 'vuln', severity: 'high', file: 'cart.js', line: 1 }, 'security high fix 1'],
      [
        { type: 'perf', severity: 'nit', file_path: 'cart.js', line_range: [1, 1] },
        'performance medium accept 1',
      ],
      [{ type: 'clarity', severity: 'fyi', file_path: 'cart.js', line_range: '1-1' }, 'style low accept 1'],
      [
        { type: 'scope', disposition: 'acknowledge', file: 'cart.js', line_range: '1, 1' },
        'architecture medium accept 1',
      ],
      [{ type: 'Spec Gap', criticality: 'HIGH', file: 'cart.js', line_range: '1' }, 'spec_gap high fix 1'],
      [
        { type: 'behavioral_failure', description: 'Critical: see cart.js:1' },
        'behavioral_failure critical fix 1',
      ],
      [{ axis: 'readability', description: 'Nit: a name' }, 'style medium accept -'],
      [{ description: undefined, title: 'Well done', severity: 'none' }, 'correctness low accept -'],
    ];
    const entries = cases.map(([more]) => ({ description: 'Wrong.', ...more }));
    const answer = {
      review_type: 'implementation',
      reviewer_vendor: 'gpt-5-codex',
      findings: { findings: entries },
    };
    const { findings } = await review(subject, scripted(JSON.stringify(answer)));
    assert.deepEqual(
      findings.map((it) => [it.type, it.criticality, it.disposition, it.line_range?.start ?? '-'].join(' ')),
      cases.map(([, expected]) => expected),
    );
  });

  it('carries out a read-only task, by findings or by a verdict', async () => {
    const ask = scripted(FOUND);
    assert.deepEqual(await verifyTask(subject, ask), { findings: [PLACED] });
    assert.equal(ask.questions[0].role, 'review');
    assert.match(ask.questions[0].prompt, /read-only[^]*Add up the prices/);
    assert.deepEqual(await verifyTask(subject, scripted('{"verdict": "PASS"}')), { findings: [] });
    assert.deepEqual(await verifyTask(subject, scripted('{"verdict": "fail", "summary": "No tests."}')), {
      findings: [finding('No tests.', { line_resolution: 'unresolved' })],
    });
    assert.ok((await verifyTask(subject, scripted('PASS'))).error);
  });
});
