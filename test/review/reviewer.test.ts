import assert from 'node:assert/strict';
import { mergeFindings } from '../../src/review/consensus';
import { DIFF_BUDGET, splitDiff } from '../../src/review/diff';
import { reviewChange, verifyTask } from '../../src/review/reviewer';
import { answerWith, at, finding, scripted, source, subjectOf } from './support';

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
    assert.deepEqual(await reviewChange(subject, ask), { findings: [] });
    const [{ role, prompt }, ...others] = ask.questions;
    assert.deepEqual([role, others], ['review', []]);
    assert.match(prompt, /You are read-only/);
    assert.match(prompt, /```untrusted\nTotal the cart\n\nAdd up the prices\.[^`]*- An empty cart is 0\n```/);
    assert.match(prompt, /\n````untrusted\ndiff --git [^]*\+total\(\);[^]*\n\+```\n````\n/);
  });

  it('gets a schema that strict structured output accepts, and whose nulls are understood', async () => {
    const nulls = { resolution: null, file_path: null, line_range: null, existing_code: null };
    const ask = scripted(answerWith(finding('Wrong.', nulls)));
    const { findings } = await reviewChange(subject, ask);
    assert.deepEqual(findings, [finding('Wrong.', { line_resolution: 'unresolved' })]);
    const objects = [];
    JSON.stringify(ask.questions[0].schema, (_, node) => (node?.properties && objects.push(node), node));
    assert.equal(objects.length, 3);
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
      assert.deepEqual(await reviewChange(subject, ask), { findings: [PLACED] });
      assert.equal(ask.questions.length, 1);
    });
  }

  it('may say in prose around an empty list that it found nothing', async () => {
    const ask = scripted(`All is well.\n\`\`\`json\n${CLEAN}\n\`\`\`\nGood work.`);
    assert.deepEqual(await reviewChange(subject, ask), { findings: [] });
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
      assert.match((await reviewChange(subject, ask)).error, /could not be read, even when asked again/);
      assert.equal(ask.questions.length, 2);
    });
  }

  it('gets one repair request, which holds the diff and its earlier answer', async () => {
    const ask = scripted('total() is wrong.', FOUND);
    assert.deepEqual(await reviewChange(subject, ask), { findings: [PLACED] });
    assert.match(ask.questions[1].prompt, /\+total\(\);[^]*```untrusted\ntotal\(\) is wrong\.\n```/);
  });

  it('does not lose the whole findings of a cut-off answer to an empty repair', async () => {
    const ask = scripted(answerWith(BUG, BUG).slice(0, -30), CLEAN);
    assert.deepEqual(await reviewChange(subject, ask), { findings: [PLACED] });
  });

  it('fails when the call fails, whatever it printed, and is not asked again', async () => {
    const ask = scripted({ error: 'exit 1', answer: FOUND });
    assert.deepEqual(await reviewChange(subject, ask), { error: 'exit 1', findings: [PLACED] });
    assert.equal(ask.questions.length, 1);
    assert.ok((await reviewChange(subject, scripted({ error: '', answer: CLEAN }))).error);
  });

  it('fails unasked when there is no diff to be had', async () => {
    const ask = scripted(CLEAN);
    assert.match((await reviewChange({ ...subject, base: 'nowhere' }, ask)).error, /could not be read/);
    assert.deepEqual(ask.questions, []);
  });

  it('keeps a lone critical finding when one other reviewer crashes and one prints prose', async () => {
    const crash = () => Promise.reject(new Error('killed'));
    const panel = [crash, scripted('Fine.'), scripted(answerWith({ ...BUG, criticality: 'critical' }))];
    const reviews = await Promise.all(panel.map((ask) => reviewChange(subject, ask)));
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

  it('reads all of a diff over the budget, and fails if one part does', async () => {
    const lines = Array.from({ length: DIFF_BUDGET / 40 }, (_, n) => `line ${n} ${'x'.repeat(50)}`);
    const large = await subjectOf(undefined, { 'cart.js': `${lines.join('\n')}\n` });
    const ask = scripted(FOUND, { error: 'exit 1', answer: '' });
    assert.deepEqual(await reviewChange(large, ask), { error: 'exit 1', findings: [PLACED] });
    assert.deepEqual(
      ask.questions.flatMap(({ prompt }) => prompt.match(/(?<=^\+)line .*/gm)),
      lines,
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

describe('splitting a diff', () => {
  const header = (name) => `diff --git a/${name} b/${name}\n--- a/${name}\n+++ b/${name}\n`;
  const file = (name, body) => `${header(name)}@@ -10,3 +20,3 @@\n${body}`;

  it('keeps files whole where they fit', () => {
    const files = ['a', 'b', 'c'].map((name) => file(name, '+x\rdiff --git\n'));
    assert.deepEqual(splitDiff(files.join(''), 170), [files[0] + files[1], files[2]]);
  });

  it('gives each piece of a hunk its file and its own line numbers', () => {
    const [same, removed, added] = [' ', '-', '+'].map((marker) => `${marker}${'x'.repeat(60)}\n`);
    assert.deepEqual(splitDiff(file('a', same + removed + added + same), 240), [
      `${header('a')}@@ -10,2 +20,1 @@\n${same}${removed}`,
      `${header('a')}@@ -12,1 +21,2 @@\n${added}${same}`,
    ]);
  });

  it('carries a line that is over the budget across parts', () => {
    const parts = splitDiff(file('a', `+${'😀'.repeat(500)}\n`), 300);
    assert.ok(parts.every((part) => part.length <= 300));
    assert.equal(parts.join('').match(/😀/gu).length, 500);
  });
});
