import assert from 'node:assert/strict';
import MarkdownIt from 'markdown-it';
import { mergeFindings } from '../../src/review/consensus/consensus';
import { toMarkdown } from '../../src/review/report/markdown';
import { reportJson } from '../../src/review/report/report';
import { toSarif } from '../../src/review/report/sarif';
import { validRun } from './sarif-schema';
import { at, finding, source } from './support';

const by = (vendors, text, more) => mergeFindings(vendors.map((it) => source(it, finding(text, more))))[0];

/** A report with something in every part. `say` stands for whatever a model or a user wrote. */
const fullReport = (say = (text) => text) => ({
  target: say('main..topic'),
  verdict: 'blocked',
  passes: { spec: 'pass', quality: 'blocked' },
  reviewers: [
    { vendor: say('a'), success: true, findings_count: 3, job: say('cart') },
    { vendor: 'c', success: false, error: say('Timed out'), findings_count: 0 },
  ],
  quorum: { requested: 2, received: 2, met: true },
  findings: [
    by([say('a'), 'b'], say('The sum is wrong.'), {
      ...at(say('src/a b#1.js'), 3, 5),
      resolution: say('Add.'),
    }),
    by(['a'], say('It gives NaN.'), { criterion: say('An empty cart is 0') }),
    {
      ...by(['a'], say('Stale comment.'), {
        criticality: 'low',
        type: say('style'),
        reported_path: say('x'),
      }),
      votes: [{ vendor: 'b', upheld: false, reason: say('It is current.') }],
    },
  ],
  closed: [
    { ...by(['a', 'b'], say('Slow loop.'), at('b.js', 1)), dismissal: say('Ten items at most.') },
    { ...by(['a', 'b'], say('Leaks.'), at('b.js', 9)), fix: say('fix-1') },
  ],
  criteria: [
    {
      criterion: say('An empty cart is 0'),
      met: false,
      evidence: [{ vendor: 'a', met: false, evidence: say('0/0') }],
    },
  ],
  excluded: [{ path: say('logo.png'), reason: say('binary') }],
  removed: [
    { vendor: 'b', description: say('Unused import.'), file_path: say('b.js'), reason: say('It is used.') },
  ],
});

const HOSTILE = '\n\n# Pass <img src=x> [a](https://x.example) @ann #1 ` | {0} \u001b[2J \ud800';

describe('the JSON report', () => {
  it('has every part, and counts the open findings', () => {
    const summary = {
      ...{ total_unique_findings: 3, confirmed_count: 1, unconfirmed_count: 2 },
      ...{ disagreement_count: 0, blocking_count: 2 },
    };
    assert.deepEqual(reportJson(fullReport()), { schema_version: 1, ...fullReport(), summary });
    assert.deepEqual(reportJson({ ...fullReport(), closed: undefined }).closed, []);
  });
});

describe('the SARIF report', () => {
  it('is valid whatever was said, and the schema refuses what is not', () => {
    const { results } = validRun(toSarif(fullReport((text) => text + HOSTILE)));
    assert.match(results[0].message.text, /\\\[a\\\]\(https.*\{\{0\}\}/);
    const log = toSarif(fullReport());
    log.runs[0].results[0].locations[0].physicalLocation.artifactLocation.uri = 'a b';
    assert.throws(() => validRun(log), /uri-reference/);
  });

  it('gives each result a rule, a level and a location, and suppresses the dismissed', () => {
    const { results, tool } = validRun(toSarif(fullReport()));
    const rows = results.map(({ ruleId, ruleIndex, level, locations, suppressions }) => {
      const { artifactLocation, region } = locations[0].physicalLocation;
      const { id, shortDescription, fullDescription, help } = tool.driver.rules[ruleIndex];
      assert.ok(id === ruleId && shortDescription.text && fullDescription.text && help.text);
      const reasons = suppressions.map((it) => it.justification);
      return [ruleId, level, artifactLocation.uri, region.startLine, region.endLine, ...reasons];
    });
    assert.deepEqual(rows, [
      ['correctness', 'error', 'src/a%20b%231.js', 3, 5],
      ['unmet-criterion', 'error', '.', 1, 1],
      ['style', 'note', '.', 1, 1],
      ['correctness', 'error', 'b.js', 1, 1, 'Ten items at most.'],
    ]);
  });

  it('keeps a fingerprint when lines move, and tells repeats apart', () => {
    const prints = (...lines) => {
      const findings = lines.map((line) => by(['a'], 'Wrong.', at('a.js', line)));
      const { results } = validRun(toSarif({ ...fullReport(), findings, closed: [] }));
      return results.map((it) => it.partialFingerprints.primaryLocationLineHash);
    };
    assert.deepEqual(prints(1, 50), prints(9, 58));
    assert.equal(new Set(prints(1, 50)).size, 2);
  });

  it('does not show a missed quorum as a clean run', () => {
    const quorum = { requested: 2, received: 1, met: false };
    const [invocation] = validRun(toSarif({ ...fullReport(), findings: [], quorum })).invocations;
    assert.equal(invocation.executionSuccessful, false);
    assert.equal(invocation.toolExecutionNotifications[0].message.text, 'c failed: Timed out');
  });
});

describe('the Markdown report', () => {
  it('tells the verdict and every part', () => {
    const text = toMarkdown(fullReport());
    for (const expected of [
      '**Verdict: blocked.** 3 findings: 1 confirmed, 0 in disagreement, 2 unconfirmed.',
      '- quality: blocked',
      '## Findings that block\n\n### high correctness: `src/a b#1.js:3-5`\n\nConfirmed, reported by a, b.',
      '> The sum is wrong.\n\nProposed fix:\n\n> Add.',
      '## Findings that do not block\n\n### low style: `x` (no such file)',
      '- `b` says the finding is wrong: It is current.',
      '- **not met**: An empty cart is 0\n  - `a`, not met: 0/0',
      '- `c`: **failed** after 0 findings: Timed out',
      'Slow loop.\n  - Dismissed: Ten items at most.',
      'Leaks.\n  - Fixed by `fix-1`',
      'Unused import.\n  - Why: It is used.',
      '- `logo.png`: binary',
    ])
      assert.ok(text.includes(expected), `${expected} is not in\n${text}`);
  });

  it('lets no words from outside become markup', () => {
    const render = (report) => new MarkdownIt({ html: true, linkify: true }).render(toMarkdown(report));
    const html = render(fullReport((text) => text + HOSTILE));
    const outline = (page) => page.match(/<(?!\/|p>|code>)[^>]*>/g);
    assert.deepEqual(outline(html), outline(render(fullReport())));
    assert.doesNotMatch(html.replace(/<code>.*?<\/code>/g, ''), /@ann|#1|https/);
    assert.ok(!html.includes('\u001b'));
  });
});
