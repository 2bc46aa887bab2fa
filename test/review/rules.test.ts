import assert from 'node:assert/strict';
import { SetupError } from '../../src/base/errors';
import { readReviewRules } from '../../src/review/packets/rules';

describe('the review rules file', () => {
  const FULL = {
    include: ['dist/keep.js'],
    exclude: ['docs/**'],
    generated_paths: ['gen/**'],
    rules: [{ path: 'src/**', rule: 'Money is in cents.' }],
    coverage_quorum_threshold: 0.5,
    match_threshold: 0.6,
  };

  it('has defaults, and no match threshold unless it sets one', () => {
    const { generated_paths, ...rest } = readReviewRules(undefined);
    assert.deepEqual(rest, { include: [], exclude: [], rules: [], coverage_quorum_threshold: 0.8 });
    assert.ok(generated_paths.includes('**/node_modules/**'));
  });

  it('is read alike with a BOM, CRLF, tabs and blank lines', () => {
    const text = JSON.stringify({ schema_version: 1, ...FULL }, null, '\t');
    assert.deepEqual(readReviewRules(text), FULL);
    assert.deepEqual(readReviewRules(`\uFEFF\n${text}\n\n`.replaceAll('\n', '\r\n')), FULL);
  });

  it('takes a leading slash for the root', () => {
    assert.deepEqual(readReviewRules('{"exclude": ["/docs/"]}').exclude, ['docs/']);
  });

  for (const [fault, text, expected] of [
    ['a stray comma', '{\n"exclude": [\n"a",\n],\n"include": []\n}', /:4: This is not valid JSON.*commas/],
    ['a missing comma', '{\n"exclude": []\n"include": []\n}', /:3: This is not valid JSON/],
    ['a comment', '{\n// mine\n"exclude": []\n}', /:2: .*remove any comment/],
    ['no end', '{\n"exclude": []\n', /:2: This is not valid JSON/],
    ['nothing', ' \n', /:1: The file is empty/],
    ['a list', '[]', /:1: The top level/],
    ['an unknown key', '{\n"excludes": []}', /:2: Unknown key "excludes".*exclude/],
    ['a repeated key', '{"exclude": ["a"],\n"exclude": []}', /:2: This key is given twice/],
    ['text for a list', '{\n\n"exclude": "docs"}', /:3: exclude: Write a list/],
    ['a negation', '{"exclude": [\n"!a"]}', /:2: exclude\[0\]: .*"include"/],
    ['a rule with no text', '{"rules": [\n{"path": "a"}]}', /:2: rules\[0\]\.rule: /],
    ['a percentage', '{"coverage_quorum_threshold": 80}', /:1: .*from 0 to 1/],
    ['a later version', '{"schema_version": 2}', /update Shardyard/],
  ]) {
    it(`is refused, with the line, for ${fault}`, () => {
      assert.throws(
        () => readReviewRules(text),
        (error) => {
          assert.match(error.message, /^\.review-rules\.json:\d/);
          assert.match(error.message, expected);
          return error instanceof SetupError;
        },
      );
    });
  }
});
