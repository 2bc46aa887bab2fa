import assert from 'node:assert/strict';
import { fenceUntrusted } from '../../src/base/text';
import { diffsByFile } from '../../src/review/packets/diff';
import { buildPackets, PROMPT_BUDGET } from '../../src/review/packets/packets';
import { splitFileDiff } from '../../src/review/packets/diff';
import { filler, packetsOf, review, rulesOf, scripted, subjectOf } from './support';

const ODD = 'src/a "b"\n\u0001é b/c.js';

describe('review packets', () => {
  let subject;
  before(async () => {
    const change = await subjectOf(
      { 'old.js': 'old();\n', 'dist/old.js': 'x\n', 'was.py': 'moved()\n', 'src/a.js': 'a();\n' },
      {
        'old.js': null,
        'dist/old.js': null,
        'was.py': null,
        'is.py': 'moved()\n',
        'src/a.js': 'a(1);\n',
        'src/b.js': 'Binary files differ\n',
        'src/pay.js': 'pay();\n',
        [ODD]: 'odd();\n',
        'docs/logo.png': Buffer.from([0, 1, 2]),
        'docs/guide.md': 'hidden guide\n',
        'dist/keep.js': 'kept();\n',
        'web/package-lock.json': '{"hidden": 1}\n',
        'huge.txt': filler('hidden', 260_000),
      },
    );
    const rules = rulesOf({
      include: ['dist/keep.js', 'docs/**'],
      exclude: ['docs/**'],
      rules: [
        { path: 'src/pay.js', rule: 'Money is in cents.' },
        { path: '**/{pay,keep}.js', rule: 'Money is in cents.' },
      ],
    });
    subject = { ...change, rules, notes: ['The tests passed.'] };
  });

  it('shows as deleted a file that moves to where reviewers do not look', async () => {
    const moves = {
      'auth.js': null,
      'vendor/auth.js': 'auth();\n',
      'dist/a.js': null,
      'dist/b.js': 'a();\n',
    };
    const { packets, metadata } = await buildPackets(
      await subjectOf({ 'auth.js': 'auth();\n', 'dist/a.js': 'a();\n' }, moves),
    );
    assert.deepEqual(
      metadata.selection.excluded.map((it) => it.path),
      ['dist/b.js', 'vendor/auth.js'],
    );
    assert.match(packets[0].prompt, /^-auth\(\);$/m);
  });

  it('puts each file through the gates in order', async () => {
    const { selected, excluded } = (await packetsOf(subject)).metadata.selection;
    const show = (it) => `${it.path} ${it.status} ${it.gate} ${it.reason}`;
    assert.deepEqual(selected.map(show), [
      'dist/keep.js added user_include none',
      'is.py renamed passed none',
      'old.js deleted passed none',
      `${ODD} added passed none`,
      'src/a.js modified passed none',
      'src/b.js added passed none',
      'src/pay.js added passed none',
    ]);
    assert.deepEqual(excluded.map(show), [
      'dist/old.js deleted generated_path generated_path',
      'docs/guide.md added user_exclude user_exclude',
      'docs/logo.png added binary binary',
      'huge.txt added too_large too_large',
      'web/package-lock.json added generated_path generated_path',
    ]);
    assert.equal(Math.floor(excluded[3].est_tokens / 1000), 65);
  });

  it('names the excluded files without their text, and has the notes and both passes', async () => {
    const { packets, metadata } = await packetsOf(subject);
    const [{ prompt }, ...others] = packets;
    assert.deepEqual(others, []);
    for (const { path, status, reason } of metadata.selection.excluded) {
      assert.ok(prompt.includes(`\n${path} (${status}; ${reason})`), path);
    }
    assert.doesNotMatch(prompt, /hidden/);
    assert.match(prompt, /rename from was\.py\nrename to is\.py/);
    assert.match(
      prompt,
      /Spec compliance.*spec_gap.*contract_mismatch.*\n2\. Code quality[^]*The tests passed\./,
    );
  });

  it('states each rule once, the project’s first', async () => {
    const { packets, metadata } = await packetsOf(subject);
    assert.deepEqual(
      metadata.rule_groups.map((it) => [it.source, it.files]),
      [
        ['project', ['src/pay.js', 'dist/keep.js']],
        ['default', ['old.js', ODD, 'src/a.js', 'src/b.js']],
        ['default', ['is.py']],
      ],
    );
    for (const { rule } of metadata.rule_groups) assert.equal(packets[0].prompt.split(rule).length, 2);
  });

  it('gives the reviewer exactly what a preview shows', async () => {
    const ask = scripted('{"findings": []}');
    await review(subject, ask);
    const preview = await buildPackets(subject);
    assert.deepEqual(preview, JSON.parse(JSON.stringify(await packetsOf(subject))));
    assert.equal(ask.questions[0].prompt, preview.packets[0].prompt);
    assert.notEqual((await buildPackets({ ...subject, notes: [] })).metadata.sha256, preview.metadata.sha256);
  });

  it('has no packet without a selected file, unless there are criteria to judge', async () => {
    const nothing = { ...subject, rules: rulesOf({ exclude: ['**'] }) };
    assert.deepEqual((await buildPackets(nothing)).packets, []);
    const { packets } = await buildPackets({ ...nothing, kind: 'integration' });
    assert.deepEqual(
      packets.map((it) => it.files),
      [[]],
    );
    assert.match(packets[0].prompt, /faults between jobs[^]*1\. An empty cart is 0[^]*give "criteria"/);
  });

  it('never takes a failed diff for an empty one', () =>
    assert.rejects(buildPackets({ ...subject, base: 'nowhere' }), /git diff-tree failed/));

  it('splits a long source file, reads src/build/, and leaves a file of many megabytes uncompared', async () => {
    const { packets, metadata } = await buildPackets(
      await subjectOf(undefined, {
        'big.js': filler('big', 400_000),
        'build/out.js': 'out();\n',
        'dump.sql': filler('row', 9_000_000),
        'src/build/plan.js': 'plan();\n',
      }),
    );
    assert.deepEqual(
      metadata.selection.excluded.map((it) => [it.path, it.reason, it.est_tokens < 100]),
      [
        ['build/out.js', 'generated_path', true],
        ['dump.sql', 'too_large', true],
      ],
    );
    assert.deepEqual(
      packets.map((it) => it.files),
      [['big.js'], ['big.js', 'src/build/plan.js']],
    );
  });

  describe('over the budget', () => {
    const files = {
      'a.js': filler('a', 200_000),
      'b.py': filler('b', 700_000),
      'c.md': `${'`'.repeat(200_000)}\n`,
    };
    let large;
    before(async () => {
      const rules = rulesOf({ include: ['**'], rules: [{ path: '*.py', rule: 'r'.repeat(20_000) }] });
      large = { ...(await subjectOf(undefined, files)), rules, kind: 'integration' };
    });
    async function promptsOf(more) {
      const prompts = (await buildPackets({ ...large, ...more })).packets.map((it) => it.prompt);
      assert.deepEqual(
        prompts.filter((it) => it.length > PROMPT_BUDGET).map((it) => it.length),
        [],
      );
      return prompts;
    }

    it('never cuts the diff, and holds the whole prompt to the budget', async () => {
      const prompts = await promptsOf({ brief: filler('brief', 100_000) });
      const added = prompts.flatMap((it) => it.match(/(?<=^\+)[ab`].*/gm)).join('');
      assert.ok(added === [files['b.py'], files['a.js'], files['c.md']].join('').replaceAll('\n', ''));
      assert.ok(prompts.every((it) => it.includes('brief 999 ')));
      assert.equal(prompts.filter((it) => it.includes('give "criteria"')).length, 1);
    });

    it('never cuts a long task or note', async () => {
      const [brief, log] = [filler('brief', 400_000), filler('log', 400_000)];
      const rules = rulesOf({ exclude: ['*.py', '*.md'] });
      const prompts = await promptsOf({ brief, notes: [fenceUntrusted(log)], rules });
      const lines = new Set(prompts.flatMap((it) => it.split('\n')));
      assert.deepEqual(
        (brief + log).split('\n').filter((line) => !lines.has(line)),
        [],
      );
    });
  });
});

describe('splitting a diff', () => {
  const header = (name) => `diff --git a/${name} b/${name}\n--- a/${name}\n+++ b/${name}\n`;
  const file = (name, body) => `${header(name)}@@ -10,3 +20,3 @@\n${body}`;

  it('keeps the parts of one file together, whatever its text says', () => {
    const [a, b] = ['a', 'x b/y'].map((name) => file(name, '+x\rdiff --git\n'));
    assert.deepEqual(
      [...diffsByFile(a + a + b)],
      [
        ['a', a + a],
        ['x b/y', b],
      ],
    );
  });

  it('gives each piece of a hunk its file and its own line numbers', () => {
    const [same, removed, added] = [' ', '-', '+'].map((marker) => `${marker}${'x'.repeat(60)}\n`);
    assert.deepEqual(splitFileDiff(file('a', same + removed + added + same), 240), [
      `${header('a')}@@ -10,2 +20,1 @@\n${same}${removed}`,
      `${header('a')}@@ -12,1 +21,2 @@\n${added}${same}`,
    ]);
  });

  it('counts a blank line that diff.suppressBlankEmpty leaves without its marker', () => {
    const added = `+${'x'.repeat(90)}\n`;
    assert.match(splitFileDiff(file('a', `\n${added}${added}`), 230)[1], /^@@ -10,0 \+22,1 @@$/m);
  });

  it('carries a line that is over the budget across parts', () => {
    const parts = splitFileDiff(file('a', `+${'😀'.repeat(500)}\n`), 300);
    assert.ok(parts.every((part) => part.length <= 300));
    assert.equal(parts.join('').match(/😀/gu).length, 500);
  });
});
