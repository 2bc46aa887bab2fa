import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../../src/base/errors';
import { scratchFolder, scratchRepo, writeFiles } from '../support/scratch';
import { lintersOf, lintJob } from './changes';

/** Reports each "bad" in a message that quotes the file and the line, as some linters do. */
const GREP = `#!/bin/sh
grep -Hn bad "$@" | sed -E 's/^(.*):([0-9]+):.*/\\1:\\2: bad word on line \\2 of \\1/' | grep . && exit 1
exit 0
`;

function repoWith(script, { files = {}, args = ['{files}'], format = 'lines' } = {}) {
  const lint = [{ files: '**/*.txt', command: ['./lint', ...args], format }];
  return scratchRepo({ lint: script, '.shardyard.yaml': JSON.stringify({ gates: { lint } }), ...files });
}
const printing = (output, exit) => `#!/bin/sh\ncat <<END\n${output}\nEND\nexit ${exit}\n`;
const lines = (text) => `${text.replaceAll(' ', '\n')}\n`;
const places = ({ problems }) => problems.map((problem) => problem.split(': ')[0]);
const isSetupError = (text) => (error) => error instanceof SetupError && text.test(error.message);

describe('the lint gate', () => {
  describe('counts only what the job added', () => {
    const old = 'a b bad1 c d e f g h';
    const scratch = repoWith(GREP, { files: { 'a.txt': lines(old), 'other.txt': 'bad9\n' } });
    const cases = {
      'lines that shift': [{ 'a.txt': lines(`x y ${old}`) }, []],
      'an edit of the faulty line': [{ 'a.txt': lines('a b bad2 c d e f g h') }, []],
      'a line that moves': [{ 'a.txt': lines('a b c d e f g h bad1') }, []],
      'a line that moves to another file': [{ 'a.txt': lines('a b c d e f g h'), 'b.txt': 'bad1\n' }, []],
      'new line ends': [{ 'a.txt': lines(old).replaceAll('\n', '\r\n') }, []],
      'a rename with an edit': [{ 'a.txt': null, 'b.txt': lines('x a b bad2 c d e f g h') }, []],
      'a copy above': [{ 'a.txt': lines(`bad1 ${old}`) }, ['a.txt:1']],
      'a copy below': [{ 'a.txt': lines(`x ${old} bad1`) }, ['a.txt:11']],
      'a copy in a renamed file': [{ 'a.txt': null, 'b.txt': lines(`bad1 ${old}`) }, ['b.txt:1']],
      'a copy in a new file': [{ 'a.txt': lines(`x ${old}`), 'b.txt': 'bad1\n' }, ['b.txt:1']],
      'one mended and another made': [{ 'a.txt': lines('a b good c d e f g h bad2') }, ['a.txt:10']],
    };
    for (const [title, [files, expected]] of Object.entries(cases)) {
      it(title, async () => assert.deepEqual(places(await lintJob(scratch, files)), expected));
    }
  });

  it('passes any file name as one operand, and lists the files that no linter covers', async () => {
    const names = ['$(false).txt', '-rf.txt', '@a.txt', 'a b.txt', 'a:1: b.txt', 'app/[id]/é.txt'];
    const files = Object.fromEntries([...names, 'a.md'].map((name) => [name, 'bad\n']));
    const { problems, unchecked } = await lintJob(repoWith(GREP), files);
    assert.deepEqual(
      problems.map((problem) => problem.split(':1: bad word')[0]),
      names,
    );
    assert.deepEqual(unchecked, ['a.md']);
  });

  it('lints the base once for all fix rounds, and again when the base moves', async () => {
    const log = path.join(scratchFolder(), 'calls');
    const script = GREP.replace('\n', `\nhead -1 a.txt >> '${log}'\n`);
    const scratch = repoWith(script, { files: { 'a.txt': lines('base bad') } });
    const round = async (text) => places(await lintJob(scratch, { 'a.txt': lines(text) }));
    assert.deepEqual([await round('one bad bad2'), await round('two bad')], [['a.txt:3'], []]);
    writeFiles(scratch.dir, { 'a.txt': lines('moved') });
    scratch.git('commit', '-qam', 'Mend it');
    assert.deepEqual(await round('three bad'), ['a.txt:2']);
    assert.equal(readFileSync(log, 'utf8'), lines('one base two three moved'));
  });

  it('splits a long list over several calls', async () => {
    const names = Array.from({ length: 400 }, (_, n) => `${'x'.repeat(200)}${n}.txt`);
    const scratch = repoWith('#!/bin/sh\nfor f; do echo "$f:1: one of $#"; done\nexit 1\n');
    const { problems } = await lintJob(scratch, Object.fromEntries(names.map((name) => [name, ''])));
    assert.deepEqual(places({ problems }).sort(), names.map((name) => `${name}:1`).sort());
    assert.doesNotMatch(problems[0], /one of 400/);
  });

  it('without {files}, compares the whole tree, also after a deletion', async () => {
    const script = '#!/bin/sh\necho "b.md:1: old"\ntest -f a.txt || echo "b.md:2:3: dead link" >&2\nexit 1\n';
    const scratch = repoWith(script, { args: [], files: { 'a.txt': '', 'b.md': 'x\ny\n' } });
    assert.deepEqual((await lintJob(scratch, { 'a.txt': null })).problems, ['b.md:2:3: dead link (lint)']);
  });

  it('leaves files unchecked when the linter fails on some other file', async () => {
    const scratch = repoWith(printing('lint:1: unknown option', 1));
    assert.deepEqual(await lintJob(scratch, { 'a.txt': '' }), { problems: [], unchecked: ['a.txt'] });
  });

  it('counts warnings only when the linter fails', async () => {
    const output = '12:30:01: started\n\u001b[1ma.txt:1:2:\u001b[0m warning: w\r\n$PWD/a.txt(3,4): error: e';
    const lint = async (exit) => places(await lintJob(repoWith(printing(output, exit)), { 'a.txt': '' }));
    assert.deepEqual(await lint(0), ['a.txt:3:4']);
    assert.deepEqual(await lint(1), ['a.txt:1:2', 'a.txt:3:4']);
  });

  it('reads SARIF levels, suppressions and escaped names', async () => {
    const result = (text, uri, more) => ({
      message: { text },
      locations: [{ physicalLocation: { artifactLocation: { uri }, region: { startLine: 2 } } }],
      ...more,
    });
    const results = [
      result('by rule', 'a%20b.txt', { ruleIndex: 0 }),
      result('absolute', 'file://$PWD/a%20b.txt', { level: 'error', ruleId: 'R2' }),
      result('warning', 'a b.txt'),
      result('suppressed', 'a b.txt', { level: 'error', suppressions: [{ kind: 'inSource' }] }),
    ];
    const tool = { driver: { rules: [{ id: 'R1', defaultConfiguration: { level: 'error' } }] } };
    const output = `> banner\n${JSON.stringify({ runs: [{ tool, results }] })}`;
    const { problems } = await lintJob(repoWith(printing(output, 0), { format: 'sarif' }), { 'a b.txt': '' });
    assert.deepEqual(problems, ['a b.txt:2: by rule (R1)', 'a b.txt:2: absolute (R2)']);
  });

  describe('gives no verdict on', () => {
    const elsewhere = '[{"filename": "/app/a.txt", "message": "m"}]';
    const failedRun = '{"runs": [{"results": [], "invocations": [{"executionSuccessful": false}]}]}';
    const cases = {
      'a failure that names no problem': [
        printing('Out of memory', 1),
        'lines',
        /named no problem.*Out of memory/s,
      ],
      'a missing inner program': [printing('a.txt:1: x', 127), 'lines', /exited with code 127/],
      'a signal': ['#!/bin/sh\nkill -9 $$\n', 'lines', /ended by a signal/],
      'output that is not JSON': [printing('All good', 0), 'eslint', /not in the format "eslint"/],
      'JSON of another shape': [printing('{"a": 1}', 0), 'sarif', /not in the format "sarif"/],
      'a crash after a report': [printing('[]', 2), 'ruff', /exited with code 2/],
      'paths from another machine': [printing(elsewhere, 1), 'ruff', /\/app\/a\.txt, which is not a file/],
      'a run that says it failed': [printing(failedRun, 0), 'sarif', /reports a failed run/],
    };
    for (const [title, [script, format, text]] of Object.entries(cases)) {
      it(title, () =>
        assert.rejects(lintJob(repoWith(script, { format }), { 'a.txt': '' }), isSetupError(text)),
      );
    }
  });

  it('refuses a missing program or a misplaced {files} before anything runs, at its line', async () => {
    const entry = (command) => `    - files: "*.sh"\n      command: ${command}\n`;
    const config = `gates:\n  lint:\n${entry('[no-such-linter]')}${entry('[sh, -c, "lint {files}"]')}`;
    await assert.rejects(
      lintersOf(scratchRepo({ '.shardyard.yaml': config })),
      isSetupError(
        /^\.shardyard\.yaml:4: .*"no-such-linter" is not on PATH.*\n\.shardyard\.yaml:6: .*by itself/,
      ),
    );
  });

  it('lets `setup` supply the program, and fails closed when it did not', async () => {
    const config = 'setup: make\ngates: { lint: [{ files: "*.txt", command: [bin/lint, "{files}"] }] }';
    const scratch = scratchRepo({ '.shardyard.yaml': config, '.gitignore': 'bin\n' });
    assert.deepEqual(places(await lintJob(scratch, { 'bin/lint': GREP, 'a.txt': 'bad' })), ['a.txt:1']);
    await assert.rejects(lintJob(scratch, { 'a.txt': 'bad' }), isSetupError(/lint was not found/));
  });
});
