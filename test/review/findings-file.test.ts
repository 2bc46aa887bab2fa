import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../../src/base/errors';
import { mergeFindings } from '../../src/review/consensus/consensus';
import { formatFindingsFile, readFindingsFile } from '../../src/review/answers/findings-file';
import { describeWithCorpus } from '../support/corpus';
import { findingsFolder, readSet } from './key';
import { answerWith, at, finding } from './support';

const readOne = (entry) => readFindingsFile(answerWith(entry), 'f.json').findings[0];

describe('findings files', () => {
  it('reads back exactly what it wrote, also fenced or with a BOM and CRLF', () => {
    const findings = [
      finding('Wrong sum.', { ...at('a/b.js', 2, 3), existing_code: '  x;\n', line_resolution: 'file' }),
      finding('See gone.js:4.', { reported_path: 'gone.js', line_resolution: 'unresolved' }),
    ];
    const text = formatFindingsFile('claude-opus', 'task-1', findings);
    assert.equal(JSON.parse(text).schema_version, 1);
    for (const saved of [text, `\`\`\`json\n${text}\`\`\`\n`, `\uFEFF${text.replaceAll('\n', '\r\n')}`]) {
      assert.deepEqual(readFindingsFile(saved, 'f.json'), {
        vendor: 'claude-opus',
        file: 'f.json',
        target: 'task-1',
        findings,
      });
    }
  });

  it('reads back criteria, removals and files without a vote, and trusts no other tool with them', () => {
    const findings = [finding('Wrong sum.'), finding('It gives NaN.', { criterion: 'An empty cart is 0' })];
    const rulings = { removed: [0], ineligible: ['b.js'] };
    const coverage = { reviewed: [], skipped: [{ path: 'c.js', reason: 'too long' }], rate: 0 };
    const text = formatFindingsFile('a', 'task-1', findings, { ...rulings, coverage });
    const common = { vendor: 'a', file: 'f.json', target: 'task-1' };
    assert.deepEqual(readFindingsFile(text, 'f.json'), { ...common, findings, ...rulings });
    assert.deepEqual(readFindingsFile(text.replace('shardyard', 'other'), 'f.json'), {
      ...common,
      findings: [finding('Wrong sum.'), finding('It gives NaN.')],
      ineligible: ['c.js'],
    });
  });

  it('takes a vote from another tool’s reviewer only below the coverage quorum', () => {
    const skipped = [{ path: 'x.js' }];
    for (const [coverage, expected] of [
      [{ reviewed: ['a.js'], skipped }, ['x.js']],
      [{ skipped: ['x.js'], rate: 0.5 }, ['x.js']],
      [{ reviewed: ['a', 'b', 'c', 'd'], skipped }, undefined],
      [{ skipped, rate: 0.9 }, undefined],
      ['full', undefined],
    ]) {
      const { ineligible } = readFindingsFile(JSON.stringify({ findings: [], coverage }), 'f.json');
      assert.deepEqual(ineligible, expected, JSON.stringify(coverage));
    }
  });

  it('takes every spelling of a place', () => {
    const ranges = [{ start: 3, end: 5 }, { end: '5', start: '3' }, [3, 5], '3-5', '3, 5', 'L3-L5'];
    for (const place of [
      ...ranges.map((line_range) => ({ file_path: 'a.js', line_range })),
      { path: 'a.js', start_line: 3, end_line: 5 },
      { filePath: 'a.js', lineRange: '3-5' },
      { file: 'a.js:3-5' },
      { location: { file: 'a.js', lines: [3, 5] } },
      { description: 'The sum in `a.js:3-5` is wrong.' },
      { file: 'a.js', description: 'Unlike b.js:9, a.js lines 3-5 round down.' },
    ]) {
      const { file_path, line_range } = readOne({ description: 'Wrong.', ...place });
      assert.deepEqual({ file_path, line_range }, at('a.js', 3, 5), JSON.stringify(place));
    }
    assert.equal(
      readOne({ description: 'user.name is wrong.', file: 'a.js', line: 0 }).line_range,
      undefined,
    );
  });

  it('fills in criticality and disposition from what there is', () => {
    for (const [entry, expected] of [
      [{}, 'medium fix'],
      [{ criticality: 'LOW' }, 'low accept'],
      [{ severity: 'High' }, 'high fix'],
      [{ severity: 'nit' }, 'medium accept'],
      [{ criticality: 'low', severity: 'critical', disposition: 'Fix' }, 'low fix'],
      [{ criticality: 'high', disposition: 'acknowledge' }, 'high accept'],
      [{ criticality: 'high', disposition: 'constructor' }, 'high fix'],
      [{ description: 'Critical: data is lost.' }, 'critical fix'],
      [{ description: 'Positive: well tested.' }, 'low accept'],
    ]) {
      const { criticality, disposition } = readOne({ description: 'Wrong.', ...entry });
      assert.equal(`${criticality} ${disposition}`, expected, JSON.stringify(entry));
    }
  });

  it('takes other names for keys and types', () => {
    assert.deepEqual(
      readOne({ title: 'Slow', description: 'It is quadratic.', type: 'Perf', suggestion: 'Use a set.' }),
      finding('Slow: It is quadratic.', {
        type: 'performance',
        criticality: 'medium',
        resolution: 'Use a set.',
      }),
    );
  });

  it('flattens findings nested in findings', () => {
    for (const findings of [{ findings: ['A', 'B'] }, [{ findings: ['A'] }, { title: 'B', findings: [] }]]) {
      const read = readFindingsFile(JSON.stringify({ findings }), 'findings-codex-plan.json');
      assert.deepEqual([read.vendor, ...read.findings.map((it) => it.description)], ['codex', 'A', 'B']);
    }
  });

  it('gives a model and its vendor one vote', () => {
    const findings = [finding('The discount is applied twice.')];
    const status = (...names) =>
      mergeFindings(names.map((vendor) => readFindingsFile(JSON.stringify({ vendor, findings }), vendor)))[0]
        .status;
    assert.equal(status('claude-opus-4-6', 'claude_code/opus-5', 'Claude'), 'unconfirmed');
    assert.equal(status('gpt-5-codex', 'codex'), 'unconfirmed');
    assert.equal(status('gpt-5-codex', 'claude_code'), 'confirmed');
  });

  it('tells a failed review from a clean one', () => {
    const text = JSON.stringify({ success: false, error: 'Timeout', findings: [] });
    assert.equal(readFindingsFile(text, 'f.json').error, 'Timeout');
  });

  it('takes no column for a line', () => {
    const ranges = [{ startLine: 40, startColumn: 3, endLine: 41, endColumn: 80 }, '40:3-41:80', '40:41'];
    const text = JSON.stringify(ranges.map((line_range) => ({ description: 'A', file: 'a.js', line_range })));
    for (const { line_range } of readFindingsFile(text, 'f.json').findings)
      assert.deepEqual(line_range, { start: 40, end: 41 });
  });

  it('refuses other files, with the cause', () => {
    for (const [text, message] of [
      ['', /^f\.json:1: This is not valid JSON/],
      ['{\n"findings": [],\n}', /^f\.json:3: This is not valid JSON/],
      ['{\n"findings": ["a",\n]\n}', /^f\.json:3: This is not valid JSON/],
      ['{"findings": null}', /no "findings" list/],
      ['{"consensus_findings": []}', /consensus report/],
      ['{"findings": ["A", {"id": 2}]}', /findings\[1\] has no description/],
      ['{"generator": "shardyard", "schema_version": 2, "findings": []}', /Update Shardyard/],
      ['{"generator": "shardyard", "findings": [], "removed": "all"}', /"removed" must list indexes/],
    ]) {
      const refused = (error) => error instanceof SetupError && message.test(error.message);
      assert.throws(() => readFindingsFile(text, 'f.json'), refused, text);
    }
  });
});

describeWithCorpus('real findings files', () => {
  it('all load, with every finding at its index', () => {
    const loaded = readdirSync(findingsFolder).flatMap((name) =>
      readSet(name).map((it) => ({ name, ...it })),
    );
    assert.ok(loaded.length > 0);
    for (const { name, file, findings } of loaded) {
      const raw = JSON.parse(readFileSync(path.join(findingsFolder, name, file), 'utf8')).findings;
      assert.deepEqual(
        findings.map((it) => it.description),
        (raw.findings ?? raw).map((it) => it.description.trim()),
      );
    }
  });
});
