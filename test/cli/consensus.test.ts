import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { Command } from 'commander';
import { SetupError } from '../../src/base/errors';
import { addConsensusCommand } from '../../src/cli/commands/consensus';
import { mergeFindings } from '../../src/review/consensus/consensus';
import { formatFindingsFile } from '../../src/review/answers/findings-file';
import { toSarif } from '../../src/review/report/sarif';
import { findingsFolder } from '../review/key';
import { validRun } from '../review/sarif-schema';
import { answerWith, at, finding } from '../review/support';
import { describeWithCorpus } from '../support/corpus';
import { scratchFolder, writeFiles } from '../support/scratch';

function consensus(...args) {
  const program = new Command().exitOverride();
  let printed;
  addConsensusCommand(program, { result: (value, lines) => (printed = { ...value, lines }) });
  program.parse(['consensus', ...args], { from: 'user' });
  return printed;
}

function folderWith(files) {
  const folder = scratchFolder();
  writeFiles(folder, files);
  return (name = '') => path.join(folder, name);
}

const TWICE = finding('The discount is applied twice.', { ...at('cart.js', 4), line_resolution: 'file' });
const SLOW = finding('The loop is quadratic.', { ...at('list.js', 9), line_resolution: 'file' });
const refused = (message) => (error) => error instanceof SetupError && message.test(error.message);

describe('shardyard consensus', () => {
  it('gives a run’s result from its saved files, and writes the reports', () => {
    const saved = {
      a: { findings: [SLOW, TWICE], removed: [0] },
      b: { findings: [TWICE, SLOW] },
      c: { findings: [SLOW], ineligible: ['list.js'] },
    };
    const sources = Object.entries(saved).map(([vendor, it]) => ({
      vendor,
      file: `findings-${vendor}.json`,
      ...it,
    }));
    const inFolder = folderWith({
      ...Object.fromEntries(
        sources.map((it) => [it.file, formatFindingsFile(it.vendor, 'cart', it.findings, it)]),
      ),
      'consensus-findings.json': '{}',
      'packet.json': '{}',
    });
    const report = consensus(inFolder(), '--sarif', inFolder('out/r.sarif'), '--markdown', inFolder('r.md'));
    assert.deepEqual(
      report.findings,
      mergeFindings(sources.map((it) => ({ ...it, file: inFolder(it.file) }))),
    );
    assert.deepEqual(
      [report.target, report.verdict, report.removed.map((it) => it.description)],
      ['cart', 'blocked', [SLOW.description]],
    );
    assert.equal(
      report.lines.at(-1),
      '2 findings: 1 confirmed, 0 in disagreement, 1 unconfirmed. Verdict: blocked.',
    );
    assert.equal(validRun(JSON.parse(readFileSync(inFolder('out/r.sarif'), 'utf8'))).results.length, 2);
    assert.match(readFileSync(inFolder('r.md'), 'utf8'), /^# Review of cart\n[^]*applied twice/);
  });

  it('counts a file once however often it is named', () => {
    const inFolder = folderWith({ 'review-findings.json': answerWith(TWICE) });
    const { findings } = consensus(inFolder(), `${inFolder()}/./review-findings.json`);
    assert.deepEqual([findings[0].status, findings[0].members.length], ['unconfirmed', 1]);
  });

  it('calls a review incomplete when a failed reviewer leaves no quorum', () => {
    const failed = JSON.stringify({ success: false, error: 'Timeout', findings: [] });
    const inFolder = folderWith({ 'findings-a.json': answerWith(), 'findings-b.json': failed });
    const { verdict, reviewers } = consensus(inFolder());
    assert.deepEqual([verdict, reviewers[1].success, reviewers[1].error], ['incomplete', false, 'Timeout']);
  });

  it('refuses bad input, naming every bad file', () => {
    const inFolder = folderWith({ 'a.json': answerWith(TWICE), 'b.json': '{\n,' });
    const [a, b, gone, out] = ['a.json', 'b.json', 'gone.json', 'out'].map((name) => inFolder(name));
    for (const [args, message] of [
      [[a, b, gone], /b\.json:2: This is not valid JSON.*\n.*gone\.json: There is no such file/],
      [[inFolder()], /has no findings-\*\.json/],
      [[a, '--sarif', a], /would overwrite the findings/],
      [[a, '--sarif', out, '--markdown', out], /name the same file/],
      [[a, '--markdown', inFolder()], /cannot be written here/],
    ])
      assert.throws(() => consensus(...args), refused(message));
    assert.equal(readFileSync(a, 'utf8'), answerWith(TWICE));
  });
});

describeWithCorpus('shardyard consensus on real reviews', () => {
  it('loses no finding of any vendor file, and gives valid SARIF', () => {
    const folders = readdirSync(findingsFolder).map((name) => path.join(findingsFolder, name));
    assert.ok(folders.length > 0);
    for (const folder of folders) {
      const expected = readdirSync(folder)
        .filter((name) => !name.startsWith('consensus'))
        .map((name) => path.join(folder, name))
        .flatMap((file) => {
          const { findings } = JSON.parse(readFileSync(file, 'utf8'));
          return (findings.findings ?? findings).map(
            (it, index) => `${file} ${index} ${it.description.trim()}`,
          );
        });
      const report = consensus(folder);
      const members = report.findings.flatMap((it) => it.members);
      assert.deepEqual(
        members.map((it) => `${it.file} ${it.index} ${it.description}`).sort(),
        expected.sort(),
      );
      validRun(toSarif(report));
    }
  });
});
