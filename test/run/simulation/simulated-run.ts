import assert from 'node:assert/strict';
import { setImmediate as settle } from 'node:timers/promises';
import { CHOICES } from '../../../src/run/model/events';
import { specOf } from '../specs';
import { engine, stage } from './engine';
import { Referee } from './referee';
import { SHARED_FILES, World } from './world';

const STORMY_TURNS = 120;
const MAX_TURNS = 2000;
const DEAD = new Error('The runner is dead.');

/** Up to seven jobs. As the partition check demands, only jobs that are ordered share a file. */
function randomSpec({ below, pick, some }) {
  const jobs = [];
  const writers = new Map();
  for (let n = 1 + below(7); n > 0; n--) {
    const id = `j${jobs.length}`;
    const shared = some(SHARED_FILES, 0.12);
    const needs = [
      ...some(jobs, 0.2).map((job) => job.id),
      ...shared.flatMap((file) => writers.get(file) ?? []),
    ];
    for (const file of shared) writers.set(file, id);
    jobs.push({
      id,
      body: 'Build it.',
      acceptance: [],
      read_allowed: [],
      depends_on: [...new Set(needs)],
      write_allowed: [`${id}.js`, ...shared],
      locks: some(['database', 'port'], 0.15),
      verify: some([{ command: `verify ${id}.js` }], 0.5),
    });
  }
  const unattended = pick([true, false]);
  return specOf(jobs, {
    options: { unattended },
    onViolation: unattended ? 'continue' : pick(['halt', 'continue']),
    maxParallel: 1 + below(4),
    retries: below(3),
    test: pick(['tests', undefined]),
    linters: [],
    documents: [],
    recordFolder: 'record',
  });
}

/** The runner's loop and the user, around the real scheduler, workers, requests and fold. */
export class SimulatedRun {
  world;
  journal = [];
  private referee;
  private spec;
  private state;
  private runner;
  private requests = 0;
  private fault;

  constructor(seed) {
    this.world = new World(seed);
    this.referee = new Referee(this.world);
    this.spec = randomSpec(this.world);
    this.state = engine.initialState('demo', this.spec.manifest);
  }

  async play() {
    const { world } = this;
    Object.assign(stage, { world, jobs: () => this.state.manifest.jobs });
    this.append({ type: 'dispatched', version: 1, base: 'base', spec: this.spec });
    await this.startRunner();
    for (let turn = 0; ; turn++) {
      assert.ok(turn < MAX_TURNS, 'the run never ends');
      world.calm = turn > STORMY_TURNS;
      while (this.runner.killed) await this.restart();
      if (world.mishap(0.08)) this.meddle();
      const alarm = this.advance();
      await settle();
      if (this.fault) throw this.fault;
      if (this.runner.killed) continue;
      if (world.underWay.length > 0) {
        world.underWay.splice(world.below(world.underWay.length), 1)[0].resolve();
        await settle();
      } else if (this.runner.advanced) continue;
      else if (this.runner.ending.signal.aborted && !this.state.cancelled) await this.startRunner();
      else if (alarm < Infinity) world.now = alarm;
      else if (!(await this.attend())) return;
    }
  }

  private append(event) {
    const line = JSON.stringify({ at: new Date(this.world.now).toISOString(), ...event });
    this.journal.push(line);
    try {
      this.referee.see(event);
      engine.fold(this.state, JSON.parse(line));
    } catch (error) {
      // A worker would take it for a set-up error.
      this.fault ??= error;
    }
  }

  private async startRunner() {
    const { world } = this;
    const ending = new AbortController();
    const runner = (this.runner = { killed: false, ending });
    const append = (event) => {
      if (runner.killed) throw DEAD;
      this.append(event);
      runner.killed = world.mishap(0.008);
    };
    const rescue = () => {
      for (const save of world.unsaved) if (!world.mishap(0.2)) save();
      world.unsaved.clear();
    };
    const run = new engine.Run({ commonDir: '/git', workTree: '/checkout' }, 'demo');
    runner.context = { run, state: this.state, append, signal: ending.signal, pool: { rescue } };
    runner.branch = new engine.RunBranch(runner.context);
    this.append({ type: 'runner-started' });
    await engine.closeOpenAttempts(runner.context).catch((error) => assert.ok(runner.killed, error));
  }

  /** Unwinds what was under way, which would otherwise leave its timers running. */
  async kill() {
    this.runner.killed = true;
    do {
      for (const { reject } of this.world.underWay.splice(0)) reject(DEAD);
      await settle();
    } while (this.world.underWay.length > 0);
  }

  /** Only the journal's text and git's objects outlive a runner. */
  private async restart() {
    await this.kill();
    this.state = engine.initialState('demo', this.spec.manifest);
    for (const line of this.journal) engine.fold(this.state, JSON.parse(line));
    if (this.world.mishap(0.2)) {
      const spec = { ...this.spec, options: { unattended: !this.spec.options.unattended } };
      this.append({ type: 'resumed', spec: (this.spec = spec) });
    } else this.append({ type: 'resumed' });
    await this.startRunner();
  }

  /** Starts what the scheduler allows, and gives the time at which its earliest wait ends. */
  private advance() {
    const { runner, state } = this;
    if (state.cancelled) runner.ending.abort();
    const { steps, waits } = engine.schedule(state, this.world.now);
    runner.advanced = steps.length > 0;
    for (const step of steps)
      this.perform(runner, step).catch((error) => runner.killed || (this.fault ??= error));
    return Math.min(...[...waits.values()].map((wait) => wait.until ?? Infinity));
  }

  private async perform(runner, step) {
    const { kind, job, reservation } = step;
    const { context, branch } = runner;
    if (reservation) context.append({ type: 'reserved', ...reservation });
    if (kind === 'job') await new engine.JobWorker(context, job, branch).work();
    else await engine.performStage(context, step);
    if (job && !runner.killed) this.referee.working.delete(job.id);
    if (reservation) context.append({ type: 'released', account: reservation.account });
  }

  /** Says whether the request was accepted. */
  private request(wish) {
    let event;
    try {
      event = engine.toEvent(this.state, `request-${++this.requests}`, wish);
    } catch (error) {
      assert.equal(error.constructor.name, 'SetupError', error);
      return false;
    }
    this.append(event);
    return true;
  }

  /** A request at any moment, which may well not fit. */
  private meddle() {
    const { pick, some, mishap } = this.world;
    const [job, { blockedTree, violations }] = pick([...this.state.jobs]);
    const choice = mishap(0.1) ? pick(['cancel', 'fix']) : pick([...CHOICES, 'approve', 'approve', 'drop']);
    const paths = some(violations, 0.5).map((it) => it.path);
    if (choice === 'cancel' && mishap(0.8)) this.request({ choice });
    else this.request({ choice, job, paths, tree: mishap(0.1) ? 'base' : blockedTree });
  }

  /** Nothing runs, so it is the user's turn. False when the run has ended. */
  private async attend() {
    const { state, world } = this;
    assert.equal(engine.hasWork(state), false, 'the run claims work that nobody does');
    if (state.cancelled || engine.stalls(state).length > 0) {
      await this.restart();
      return true;
    }
    if (this.referee.settled.size === this.referee.jobs.size) {
      assert.ok(
        !this.spec.test || state.tip === 'base' || state.tests?.commit === state.tip,
        'the result is untested',
      );
      return !world.calm && engine.fixableBlames(state).length > 0 && this.request({ choice: 'fix' });
    }
    // Skipping is always on offer, and would hide a deadlock.
    const waiting = [...state.jobs].filter(([, job]) => engine.choicesFor(job).includes('retry'));
    assert.ok(waiting.length > 0, 'the run is stuck, with nothing for a person to decide');
    const [job, progress] = world.pick(waiting);
    const offered = engine.choicesFor(progress);
    // A fix job has one culprit's scope, so it cannot pass tests that a second job has broken too.
    const isHopeless = progress.failure?.problems?.[0].message === 'It fails tests.';
    const choice = world.calm
      ? isHopeless
        ? 'skip'
        : 'retry'
      : world.pick([...offered, offered[0], offered[0]]);
    assert.ok(this.request({ choice, job, tree: progress.blockedTree }), `${choice} is offered but refused`);
    return true;
  }
}
