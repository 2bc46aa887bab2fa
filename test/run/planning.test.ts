import assert from 'node:assert/strict';
import { parse } from 'yaml';
import { manifestOf, project, RECORD } from '../support/project';

const says = (answer) => ({ print: JSON.stringify(answer) });
const config = { review: { partition: true } };

describe('the partition review', () => {
  it('stops the run with its reasons, is not paid for twice, and is asked again after an edit', async () => {
    const partition = [says({ verdict: 'FAIL', reasons: ['b imports a.'] }), says({ verdict: 'PASS' })];
    const p = project({ jobs: { a: 'a.js', b: 'b.js' }, reviewers: { judge: { partition } }, config });
    assert.match(
      (await p.exits(1, 'dispatch', 'plan.yaml')).stdout,
      /found problems in how the plan is split[^]*b imports a\./,
    );
    await p.dispatch(1);
    assert.deepEqual(
      p.calls().map((call) => call.role),
      ['partition'],
    );
    p.write({
      'plan.yaml': manifestOf({ a: 'a.js', b: { write_allowed: ['b.js'], depends_on: ['a'] }, c: 'c.js' }),
    });
    assert.equal((await p.dispatch()).partition.verdict, 'pass');
  });

  it('asks the next reviewer when one gives no verdict, and passes nothing when none does', async () => {
    const prose = { partition: { print: 'Looks nice.' } };
    const p = project({ jobs: { a: 'a.js', b: 'b.js' }, reviewers: { first: prose, second: prose }, config });
    assert.deepEqual(
      [(await p.dispatch(2)).partition.verdict, p.calls({ role: 'implement' })],
      ['error', []],
    );
    p.rescript({ second: {} });
    assert.equal((await p.dispatch()).partition.reviewer, 'second');
  });

  it('is left out when no two jobs can run together', async () => {
    const jobs = { a: 'a.js', b: { write_allowed: ['b.js'], depends_on: ['a'] } };
    const p = project({ jobs, reviewers: { judge: {} }, config });
    assert.deepEqual([(await p.dispatch()).partition, p.calls({ role: 'partition' })], [null, []]);
  });
});

describe('materialize --refine', () => {
  it("shows the agent's proposal as a diff and writes it, and leaves the manifest alone when there is none", async () => {
    const proposal = { add_edges: [{ job: 'b', depends_on: 'a', reason: 'b imports a' }] };
    const p = project({ jobs: { a: 'a.js', b: 'b.js' }, script: { planner: { print: 'Hmm.' } } });
    const needs = () => parse(p.read(`${RECORD}/manifest.yaml`)).jobs[1].depends_on;
    await p.exits(1, 'materialize', 'plan.yaml', '--refine');
    assert.equal(needs(), undefined);
    p.rescript({ agent: { planner: says(proposal) } });
    assert.match(
      (await p.exits(0, 'materialize', 'plan.yaml', '--refine')).stdout,
      /\+ +depends_on:[^]*b imports a/,
    );
    assert.deepEqual([needs(), p.calls().at(-1).role], [['a'], 'plan']);
  });
});

describe('routing', () => {
  it("uses the deep model unless the manifest records a reason, and states a missing backend's fallback", async () => {
    const p = project({
      jobs: {
        core: 'a.js',
        docs: { type: 'docs', write_allowed: ['b.md'] },
        big: { backend: 'codex', model: 'gpt', write_allowed: ['c.js'] },
      },
    });
    const { agent } = parse(p.read('.shardyard.yaml')).backends;
    p.reconfigure({ backends: { agent: { ...agent, models: { deep: 'large', light: 'small' } } } });
    const { stdout } = await p.exits(0, 'dispatch', 'plan.yaml');
    assert.deepEqual(Object.fromEntries(p.calls().map((call) => [call.job, call.model])), {
      core: 'large',
      docs: 'small',
      big: 'large',
    });
    assert.match(stdout, /"codex" is not available, so "agent" takes big/);
    assert.match(parse(p.read(`${RECORD}/manifest.yaml`)).jobs[1].routing_reason, /its type is docs/);
  });
});

describe("a plan's acceptance criteria", () => {
  const judged = (acceptance) =>
    project({
      files: { 'plan.yaml': manifestOf({ a: 'a.js' }, { acceptance_criteria: ['It greets.'] }) },
      reviewers: { judge: { '@integration': acceptance } },
    });

  it('reach the prompts, and block Apply when the result does not meet them', async () => {
    const p = judged({ findings: [{ description: 'Nothing greets.', type: 'spec_gap' }] });
    assert.equal((await p.dispatch(1)).verdict, 'blocked');
    assert.deepEqual(
      p.calls().map((call) => call.prompt.includes(' It greets.')),
      [true, true, true],
    );
    assert.match((await p.exits(1, 'apply', 'demo')).stderr, /criteria are not met\. .*Nothing greets\./);
  });

  it('are never passed without a verdict', async () => {
    const met = {
      print: JSON.stringify({ findings: [], criteria: [{ id: 1, met: true, evidence: 'a.js:1' }] }),
    };
    const p = judged([{ print: 'Fine.' }, { print: 'Fine.' }, met]);
    assert.equal((await p.dispatch(1)).verdict, 'incomplete');
    assert.match((await p.exits(0, 'dispatch', 'demo')).stdout, /ready to apply[^]*met +It greets\./);
  });
});
