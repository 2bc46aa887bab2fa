import assert from 'node:assert/strict';
import { SimulatedRun } from './simulation/simulated-run';

const RUNS = Number(process.env.RUNS ?? 1000);
/** SEED=N plays that run alone, and prints its journal if it fails. */
const SEEDS = process.env.SEED ? [Number(process.env.SEED)] : Array.from({ length: RUNS }, (_, n) => n + 1);

/** Each must happen in several runs, or the simulation shows less than it claims. */
const COVERED = [
  /"type":"resumed"/,
  /"type":"cancelled"/,
  /"type":"jobs-added"/,
  /"type":"told".*"isAnswer":true/,
  /"unanswered":true/,
  /"interrupted":true,"commit"/,
  /"holders":\["/,
  /"orders":/,
  /"change":"requested"/,
  /"cause":"setup"/,
  /"scope-claimed".*"change":"added"/,
  /"scope-claimed".*"change":"requested"/,
  /contested by/,
  /"early":true/,
  /"job-waits","job":"\w+","after":\[\],"failure"/,
  /"job-waits","job":"\w+","after":\["/,
  /"work-moved".*"problems":\[\]/,
  /"work-moved".*"problems":\[\{/,
  /"decided".*"unattended":true/,
  /"job-landed","job":"drop-1"/,
  /"job-failed","job":"drop-1"/,
  /"type":"undone"/,
  /"job-failed","job":"remove-1"/,
  /"attempt-started","job":"remove-1"/,
  ...['redo', 'remove', 'restore'].map((kind) => new RegExp(`"job-landed","job":"${kind}-1"`)),
  /"job":"drop-1","choice":"skip"/,
  ...['approve', 'drop', 'retry', 'reject', 'skip'].map((choice) => new RegExp(`"choice":"${choice}"`)),
  ...['scope', 'syntax', 'lint', 'contracts', 'verify', 'merge'].map(
    (gate) => new RegExp(`"fix-requested","job":"[^"]+","gate":"${gate}"`),
  ),
];

describe('random runs with failures, out-of-scope changes, escalations, decisions and crashes', () => {
  const { now } = Date;
  const { random } = Math;
  afterEach(() => Object.assign(Date, { now }) && Object.assign(Math, { random }));

  it('land each job once, after its needs, gated and apart from conflicting jobs, and always have a way on', async () => {
    const journals = [];
    const failures = [];
    for (const seed of SEEDS) {
      const run = new SimulatedRun(seed);
      Date.now = () => run.world.now;
      Math.random = () => run.world.roll();
      await run.play().catch((error) => {
        if (process.env.SEED) console.log(run.journal.join('\n'));
        failures.push(`SEED=${seed}: ${error.message}`);
      });
      await run.kill();
      journals.push(run.journal.join('\n'));
    }
    assert.ok(failures.length === 0, `${failures.length} runs failed:\n${failures.slice(0, 10).join('\n')}`);
    const rare = COVERED.filter((it) => journals.filter((text) => it.test(text)).length < SEEDS.length / 250);
    if (!process.env.SEED) assert.deepEqual(rare, []);
  }).timeout(600_000);
});
