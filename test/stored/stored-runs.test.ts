import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { exitCodeOf } from '../../src/cli/exit-codes';
import { fold } from '../../src/run/model/fold';
import { initialState, type DispatchedState } from '../../src/run/model/state';
import { project } from '../support/project';

// These files are what a release wrote. They never change: a new format gets new files beside them.
const stored = (name) => readFileSync(path.join(__dirname, name), 'utf8');
const JOURNAL = '.git/shardyard/demo/journal.jsonl';

function withJournal(text) {
  const p = project();
  p.write({ [JOURNAL]: text });
  return p;
}

/** `actual` without the fields that were added since `expected` was written. */
function trimmedTo(expected, actual) {
  if (!expected || !actual || typeof expected !== 'object') return actual;
  if (Array.isArray(actual)) return actual.map((item, at) => trimmedTo(expected[at], item));
  return Object.fromEntries(Object.keys(expected).map((key) => [key, trimmedTo(expected[key], actual[key])]));
}

describe('a journal of version 1', () => {
  const journal = stored('journal-1.jsonl');

  it('gives its jobs, findings and spending, also with a torn last line', async () => {
    const expected = JSON.parse(stored('state-1.json'));
    // This one is older than the first release, whose final review replaced its judgement of the criteria.
    for (const field of ['acceptance', 'blockers', 'passes', 'verdict'])
      Reflect.deleteProperty(expected, field);
    const report = await withJournal(`${journal}{"at":"20`).json(0, 'status', 'demo');
    assert.deepEqual(trimmedTo(expected, report), expected);
  });

  it('gives all that was reported of a run with an escalation, a child, fixes and a follow-up', async () => {
    const expected = JSON.parse(stored('state-1-fixes.json'));
    const report = await withJournal(stored('journal-1-fixes.jsonl')).json(0, 'status', 'demo');
    assert.deepEqual(trimmedTo(expected, report), expected);
  });

  it('keeps an override in force, whatever words the release had for the blockers', () => {
    const entries = journal
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const applied = entries.find((it) => it.type === 'applied');
    const exitAfter = (...more) => {
      const state = initialState('demo', entries[0].spec.manifest);
      for (const entry of [...entries.filter((it) => it !== applied), ...more]) fold(state, entry);
      return exitCodeOf(state as DispatchedState);
    };
    const blockers = ['The acceptance criteria have not been judged.'];
    const overridden = [
      { at: applied.at, type: 'override', reason: 'urgent', blockers },
      { ...applied, blockers },
    ];
    const failure = {
      at: applied.at,
      type: 'tests-finished',
      commit: applied.commit,
      problems: [{ message: 'no' }],
    };
    assert.deepEqual(
      [exitAfter(applied), exitAfter(...overridden), exitAfter(...overridden, failure)],
      [1, 0, 1],
    );
  });

  it('is refused, by line, when it is damaged or claims a newer version', async () => {
    const errorOf = async (text) => (await withJournal(text).json(2, 'status', 'demo')).error;
    assert.match(
      await errorOf(journal.replace('\n', '\nnonsense\n')),
      /journal\.jsonl:2: The journal is damaged/,
    );
    assert.match(
      await errorOf(journal.replace('"version":1', '"version":99')),
      /journal\.jsonl:1: A newer Shardyard/,
    );
  });
});
