import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { checkFastPath } from '../../src/plan/fast-path';
import { makeReceipt } from '../../src/plan/fast-path-receipt';
import { assertOneError, assertRoundTrip, checkYaml } from './support';

const sha = (text) => `sha256:${createHash('sha256').update(text).digest('hex')}`;
const TAXONOMY = 'sensitive_path_list: ["auth/**"]\n';
const CLAIM = {
  eligible: true,
  pre_eval_id: 'p1',
  pre_eval_ref: 'pre.json',
  localization_ref: 'where.json',
  taxonomy_ref: 'taxonomy.yaml',
  taxonomy_digest: sha(TAXONOMY),
  review: { backend: 'claude', tier: 'deep' },
};
const PRE_EVAL = { decision: 'FASTPATH_ELIGIBLE', pre_eval_id: 'p1', taxonomy_digest: sha(TAXONOMY) };
const FILES = {
  'a.css': 'a {}',
  'taxonomy.yaml': TAXONOMY,
  'pre.json': PRE_EVAL,
  'where.json': { resolved_paths: ['a.css'], by: 'é', digest: sha('{"by":"é","resolved_paths":["a.css"]}') },
};
const FACTS = {
  runId: 'r',
  manifestText: 'text',
  baseline: 'b'.repeat(40),
  finalDiff: 'diff',
  reviewerBackend: 'claude',
  reviewerTier: 'deep',
  reviewerModel: 'opus',
  worktree: '/w',
  attempt: 1,
  verdict: 'approved',
  rationale: 'One job.',
};

function check(claim = {}, scopes = [['a.css']]) {
  const jobs = scopes.map((write_allowed, n) => ({ id: `j${n}`, write_allowed }));
  return checkYaml(
    JSON.stringify({ fast_path: { ...CLAIM, ...claim }, audits: { domain: { skipped: true } }, jobs }),
  );
}

async function violations(evidence, changes = {}, { manifest } = check()) {
  const readCommitted = async (path) => {
    const content = { ...FILES, ...changes }[path];
    return content && Buffer.from(typeof content === 'string' ? content : JSON.stringify(content));
  };
  return (await checkFastPath(manifest, { readCommitted, ...evidence })).join('\n');
}

const BEFORE = { mode: 'pre-dispatch', receiptExists: false };
const receiptOf = (facts = {}) =>
  JSON.parse(JSON.stringify(makeReceipt(check().manifest, { ...FACTS, ...facts })));
const after = (receipt, facts = {}) =>
  violations({ mode: 'post-review', receipt, expected: { ...FACTS, ...facts } });

describe('a fast path', () => {
  it('is kept, and holds when its records agree', async () => {
    assert.deepEqual(check().manifest.fast_path, CLAIM);
    assertRoundTrip(check());
    assert.deepEqual([await violations(BEFORE), await after(receiptOf())], ['', '']);
    assert.deepEqual(
      [receiptOf().manifest_digest, receiptOf().final_diff_digest],
      [sha('text'), sha('diff')],
    );
  });

  it('is refused by the check of the plan for what needs no git', () => {
    assertOneError(check({ eligible: false }), 1, /eligible must be true/);
    assertOneError(check({ pre_eval_ref: '../x' }), 1, /pre_eval_ref must be a path/);
    assertOneError(check({ taxonomy_digest: 'abc' }), 1, /64 hex/);
    assertOneError(check({ review: { backend: 'codex', tier: 'deep' } }), 1, /backend claude/);
    assertOneError(check({}, [['a'], ['b']]), 1, /exactly one job/);
    for (const scope of [['*.css'], ['a', 'b'], ['src/'], []])
      assertOneError(check({}, [scope]), 1, /one plain path/);
    for (const path of ['package.json', 'db/migrations/1.sql'])
      assertOneError(check({}, [[path]]), 1, /cannot change/);
  });

  it('is refused before dispatch when a record is missing or disagrees', async () => {
    for (const [changes, message] of [
      [{ 'a.css': undefined }, /"a.css" is not a committed/],
      [{ 'pre.json': undefined }, /"pre.json" is not a committed/],
      [{ 'pre.json': '{' }, /cannot be read/],
      [{ 'pre.json': { ...PRE_EVAL, decision: 'FULL_PIPELINE' } }, /decision/],
      [{ 'pre.json': { ...PRE_EVAL, pre_eval_id: 'p2' } }, /another pre_eval_id/],
      [{ 'pre.json': { ...PRE_EVAL, impact: { band: 'high' } } }, /above low/],
      [{ 'pre.json': { ...PRE_EVAL, digest: sha('') } }, /its own digest/],
      [{ 'where.json': { resolved_paths: ['b.css'] } }, /first in resolved_paths/],
      [{ 'taxonomy.yaml': `${TAXONOMY}\n` }, /does not match taxonomy_digest/],
    ]) {
      assert.match(await violations(BEFORE, changes), message);
    }
    assert.match(await violations(BEFORE, {}, check({}, [['auth/a.ts']])), /as sensitive/);
    assert.match(await violations({ ...BEFORE, receiptExists: true }), /before any review/);
  });

  it('is refused after review unless a whole receipt approves this very change', async () => {
    assert.match(await after(undefined), /no readable/);
    assert.match(await after(receiptOf({ finalDiff: 'older' })), /final_diff_digest/);
    assert.match(await after(receiptOf({ attempt: 2 })), /attempt_id/);
    assert.match(await after({ ...receiptOf({ verdict: 'issues' }), verdict: 'approved' }), /its digest/);
    assert.match(await after(receiptOf({ verdict: 'issues' }), { verdict: 'issues' }), /did not approve/);
    assert.match(await after(receiptOf({ reviewerModel: 'sonnet' }), { reviewerModel: 'sonnet' }), /Opus/);
  });
});
