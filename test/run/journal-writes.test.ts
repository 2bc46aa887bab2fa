import assert from 'node:assert/strict';
import fs from 'node:fs';
import { JournalWriter } from '../../src/run/store/journal';
import { JournalReader, readState } from '../../src/run/store/reader';
import { Run } from '../../src/run/store/run';
import { scratchFolder } from '../support/scratch';
import { specOf } from './specs';

const { writeSync, fdatasyncSync } = fs;
const fault = (code) => Object.assign(new Error(`${code}: made to fail`), { code });

describe('a journal write', () => {
  let run, journal, follower;
  const note = (message) => journal.append({ type: 'notice', message });
  const noticesSeen = () => {
    follower.catchUp();
    assert.deepEqual(follower.state.notices, readState(run).notices);
    return follower.state.notices;
  };

  /** No real disk fails on request. Each write here gets a few bytes out first, as a real one may. */
  function failWrites(codes) {
    let isPartial = false;
    fs.writeSync = (file, bytes, from, length, position) => {
      if (codes.length === 0) return writeSync(file, bytes, from, length, position);
      isPartial = !isPartial;
      if (isPartial) return writeSync(file, bytes, from, length - 1, position);
      follower.catchUp();
      throw fault(codes.shift());
    };
  }
  function failSyncs(codes) {
    fs.fdatasyncSync = (file) => {
      follower.catchUp();
      if (codes.length > 0) throw fault(codes.shift());
      fdatasyncSync(file);
    };
  }

  beforeEach(() => {
    run = new Run({ commonDir: scratchFolder() }, 'demo');
    journal = new JournalWriter(run, () => undefined);
    follower = new JournalReader(run);
    journal.append({ type: 'dispatched', version: 1, base: 'base', spec: specOf([{ id: 'a' }]) });
  });
  afterEach(() => {
    Object.assign(fs, { writeSync, fdatasyncSync });
    journal.close();
  });

  it('is read whole however long, one at a time by a reader with no time to spare', () => {
    const messages = ['short', 'é '.repeat(400_000), 'last'];
    follower.catchUp();
    messages.forEach(note);
    for (const count of [1, 2, 3]) {
      assert.equal(follower.catchUp(undefined, -1), true);
      assert.deepEqual([follower.isBehind, follower.state.notices.length], [true, count]);
    }
    assert.deepEqual([follower.catchUp(undefined, -1), follower.isBehind], [false, false]);
    assert.deepEqual(noticesSeen(), messages);
  });

  it('that cannot be folded is refused, and leaves the journal and the state as they were', () => {
    const before = fs.readFileSync(run.journal, 'utf8');
    assert.throws(
      () => journal.append({ type: 'job-started', job: 'nobody' }),
      /not stored: .* no job nobody/,
    );
    assert.deepEqual([fs.readFileSync(run.journal, 'utf8'), journal.state.events], [before, 1]);
    note('one');
    assert.deepEqual(noticesSeen(), ['one']);
  });

  it('hides a secret in prose and in unknown fields, and in no id, path or command', () => {
    const secret = (process.env.TEST_PASSWORD = 'pg15main');
    try {
      const job = {
        id: secret,
        owner: 'a',
        write_allowed: [secret],
        verify: [{ command: `psql ${secret}` }],
      };
      journal.append({ type: 'jobs-added', jobs: [{ ...job, body: `Use ${secret}` }] });
      const problems = [{ path: `${secret}.js`, message: `Bad ${secret}`, novel: secret }];
      journal.append({ type: 'gate-finished', job: secret, gate: 'lint', problems, unchecked: [secret] });
      const { manifest, jobs } = readState(run);
      assert.deepEqual(manifest.jobs[1], { ...job, body: 'Use [redacted]' });
      assert.deepEqual(jobs.get(secret).checks, {
        gate: 'lint',
        problems: [{ path: 'pg15main.js', message: 'Bad [redacted]', novel: '[redacted]' }],
        unchecked: [secret],
      });
    } finally {
      delete process.env.TEST_PASSWORD;
    }
  });

  it('marks a journal of version 1 as newer, and changes nothing else in it', () => {
    const before = fs.readFileSync(run.journal, 'utf8');
    follower.catchUp();
    journal.close();
    journal = new JournalWriter(run, () => undefined);
    assert.equal(fs.readFileSync(run.journal, 'utf8'), before);
    note('one');
    const [first] = fs.readFileSync(run.journal, 'utf8').split('\n');
    assert.equal(`${first}\n`, before.replace('"version":1', '"version":3'));
    assert.deepEqual(noticesSeen(), ['one']);
  });

  it('of a newer release says to upgrade, where a line that is no event is damage', () => {
    const before = fs.readFileSync(run.journal, 'utf8');
    const readWith = (entry) => () => {
      fs.writeFileSync(run.journal, `${before}${JSON.stringify({ at: '2030-01-01T00:00:00Z', ...entry })}\n`);
      readState(run);
    };
    for (const fields of [{}, { job: 'a' }, { account: 'job:a' }, { type: 'review-dreamt', job: 'a' }])
      assert.throws(
        readWith({ type: 'dreamt', ...fields }),
        /:2: A newer Shardyard wrote this run\. Upgrade/,
      );
    assert.throws(readWith({}), /:2: The journal is damaged/);
  });

  it('is tried again after passing errors, and leaves one whole line', () => {
    failWrites(['EINTR', 'EAGAIN', 'EBUSY']);
    note('one');
    failSyncs(['EIO', 'EIO']);
    note('twö');
    assert.deepEqual(
      [noticesSeen(), journal.state.notices],
      [
        ['one', 'twö'],
        ['one', 'twö'],
      ],
    );
  });

  it('that fails for good names the file, and spoils no later line', () => {
    failWrites(['ENOSPC']);
    assert.throws(() => note('a long line that never was'), /journal\.jsonl: the disk is full/);
    note('one');
    failWrites(Array(5).fill('EIO'));
    assert.throws(() => note('a long line that never was'), /journal\.jsonl: EIO/);
    note('two');
    assert.deepEqual(noticesSeen(), ['one', 'two']);
  });

  it('that readers have seen but the disk refuses is the last of its writer', () => {
    note('one');
    failSyncs(['ENOSPC']);
    assert.throws(() => note('two'), /the disk is full/);
    assert.throws(() => note('three'), /the disk is full/);
    assert.deepEqual(noticesSeen(), ['one', 'two']);
  });
});
