import assert from 'node:assert/strict';
import path from 'node:path';
import { openRepository } from '../../src/git/repository';
import { placeComments } from '../../src/run/actions/comments';
import { Run } from '../../src/run/store/run';
import { project } from '../support/project';

const text = (...lines) => lines.map((line) => `${line}\r\n`).join('');
const FILE = 'src/the list.txt';

describe('comments on lines of the result', () => {
  let p;
  before(async () => {
    p = project({
      files: { [FILE]: text('top', 'old', 'x', 'y', 'z', 'bottom'), 'gone.txt': 'one\n', 'other.txt': 'o\n' },
      jobs: { a: [FILE, 'gone.txt'], b: { write_allowed: [FILE], depends_on: ['a'] } },
      script: {
        a: { write: { [FILE]: text('top', 'by a', 'x', 'y', 'z', 'bottom') }, delete: 'gone.txt' },
        b: { write: { [FILE]: text('first by b', 'top', 'by a', 'x', 'y', 'z', 'last by b') } },
        'fix-1': { sh: `sed -i.bak 's/^by a/by A/' '${FILE}' && rm src/*.bak` },
        'fix-2': { sh: `sed -i.bak 's/^last/final/' '${FILE}' && rm src/*.bak` },
        'fix-3': { write: { 'other.txt': 'O\n' } },
      },
      reviewers: { first: {} },
      config: { review: { eachJob: false, partition: false, factCheck: false } },
    });
    await p.dispatch();
  });

  it('belong to the job that wrote or deleted the line, or else the nearest one, in whichever commit they were made', async () => {
    const run = new Run(await openRepository(p.dir), 'demo');
    const { base, jobs } = await p.json(0, 'status', 'demo');
    const cases = [
      [{ start: 1 }, 'b', 1, 'first by b'],
      [{ start: 3 }, 'a', 3, 'by a'],
      [{ start: 4 }, 'a', 4, 'x'],
      [{ start: 6 }, 'b', 6, 'z'],
      [{ start: 2, commit: jobs.a.commit }, 'a', 3, 'by a'],
      [{ start: 2, commit: base }, 'a', 'gone', 'old'],
      [{ start: 6, commit: base }, 'b', 'gone', 'bottom'],
      [{ start: 1, path: 'gone.txt' }, 'a', 'gone', 'one'],
      [{ start: 1, path: 'other.txt' }, undefined, 1, 'o'],
    ];
    const placed = await placeComments(
      run,
      cases.map(([it]) => ({ path: FILE, text: 'Why?', end: it.start, ...it })),
    );
    assert.deepEqual(
      placed.map(({ job, lines }) => [job, lines.gone ? 'gone' : lines.start, lines.quote]),
      cases.map((it) => it.slice(1)),
    );
  });

  it('are refused, with nothing added, when the place or the note is wrong', async () => {
    for (const [message, ...args] of [
      [/has 7 lines/, `${FILE}:8`, '--note', 'x'],
      [/has no file nowhere\.txt/, 'nowhere.txt:1', '--note', 'x'],
      [/Say what should change/, `${FILE}:1`],
      [/2 notes for 1 place/, `${FILE}:1`, '--note', 'x', '--note', 'y'],
    ])
      assert.match((await p.exits(2, 'fix', 'demo', ...args)).output, message);
    assert.ok(!p.journal().some((it) => it.type === 'jobs-added'));
  });

  it('go together to one fix for each owner, whose reviewers get them too', async () => {
    const args = [
      'the list.txt:3',
      '--note',
      'A capital',
      `${FILE}:6-7`,
      '--note',
      'Say final',
      '../other.txt:1:5',
      '--note',
      'Louder',
    ];
    const sent = await p.start(['fix', ...args], { cwd: path.join(p.dir, 'src') });
    assert.equal(sent.code, 0, sent.output);
    assert.match((await p.exits(1, 'apply', 'demo')).output, /3 jobs are not done/);
    const { jobs } = await p.dispatch();
    assert.match(jobs['fix-1'].title, /"Build a"/);
    assert.match(jobs['fix-2'].title, /"Build b"/);
    for (const backend of ['agent', 'first']) {
      const [{ prompt }] = p.calls({ job: 'fix-2', backend });
      assert.match(prompt, /the list\.txt:6-7\nz\nlast by b\n[^]*The user says: Say final/);
      assert.doesNotMatch(prompt, /A capital/);
    }
    await p.exits(0, 'apply', 'demo');
    assert.deepEqual(
      [p.read(FILE), p.read('other.txt')],
      [text('first by b', 'top', 'by A', 'x', 'y', 'z', 'final by b'), 'O\n'],
    );
  });
});
