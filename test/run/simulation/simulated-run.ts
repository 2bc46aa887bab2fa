import assert from 'node:assert/strict';
import { setImmediate as settle } from 'node:timers/promises';
import { limitEarlyStarts } from '../../../src/plan/early-starts';
import { CHOICES } from '../../../src/gates/gate';
import { choicesFor } from '../../../src/run/model/decisions';
import { fixableBlames } from '../../../src/run/model/fixes/fix-jobs';
import { fold } from '../../../src/run/model/fold';
import { initialState } from '../../../src/run/model/state';
import { Loop } from '../../../src/run/runner/loop';
import { hasWork, stalls } from '../../../src/run/schedule/scheduler';
import { askedIn } from '../../../src/run/schedule/telling';
import { toEvent } from '../../../src/run/store/requests';
import { Run } from '../../../src/run/store/run';
import { provisionalHold } from '../../../src/run/view/blockers';
import { specOf } from '../specs';
import { simulatedExecutor, simulatedGit } from './executor';
import { Referee } from './referee';
import { SHARED_FILES, World } from './world';
import { reworksFor } from '../../../src/run/model/rework/requests';

const STORMY_TURNS = 120;
const MAX_TURNS = 2000;
const DEAD = new Error('The runner is dead.');

/** Up to seven jobs. As the partition check demands, only jobs that are ordered share a file. */
function randomSpec({ below, pick, some }) {
  const jobs = [];
  const writers = new Map();
  for (let n = 1 + below(7); n > 0; n--) {
    const id = `j${jobs.length}`;
    const shared = some(SHARED_FILES, 0.15);
    const needs = [
      ...some(jobs, 0.25).map((job) => job.id),
      ...shared.flatMap((file) => writers.get(file) ?? []),
    ];
    for (const file of shared) writers.set(file, id);
    jobs.push({
      id,
      body: 'Build it.',
      acceptance: [],
      read_allowed: [],
      deny: [],
      reasons: {},
      depends_on: [...new Set(needs)],
      only_uses: some([...new Set(needs)], 0.8),
      write_allowed: [`${id}.txt`, ...shared],
      locks: some(['database', 'port'], 0.15),
      verify: some([{ command: `verify ${id}.txt` }], 0.7),
    });
  }
  limitEarlyStarts(jobs);
  const unattended = pick([true, false]);
  const spec = specOf(jobs, {
    startEarly: pick([true, true, true, false]),
    options: { unattended },
    onViolation: unattended ? 'continue' : pick(['halt', 'continue']),
    maxParallel: 1 + below(4),
    retries: below(3),
    test: pick(['tests', undefined]),
    setup: [],
    linters: [],
    documents: [],
    recordFolder: 'record',
  });
  spec.manifest.plan_path = pick(['plan.md', undefined]);
  return spec;
}

/** The user, the clock and the journal, around the real loop, scheduler, workers, gates and fold. */
export class SimulatedRun {
  world;
  journal = [];
  private referee;
  private spec;
  private state;
  private runner;
  private requests = 0;
  /** A request has come since the loop last looked. */
  private unheard = false;
  private fault;

  constructor(seed) {
    this.world = new World(seed);
    this.referee = new Referee(this.world);
    this.spec = randomSpec(this.world);
    this.state = initialState('demo', this.spec.manifest);
  }

  async play() {
    const { world } = this;
    this.append({ type: 'dispatched', version: 1, base: 'base', spec: this.spec });
    this.startRunner();
    for (let turn = 0; ; turn++) {
      assert.ok(turn < MAX_TURNS, 'the run never ends');
      world.calm = turn > STORMY_TURNS;
      while (this.runner.killed) await this.restart();
      if (world.mishap(0.08)) this.meddle();
      if (world.mishap(0.05)) this.thinkAgain();
      if (world.mishap(0.03)) this.tell(world.pick([...this.state.jobs.keys()]));
      await settle();
      if (this.fault) throw this.fault;
      if (this.runner.killed) continue;
      if (world.underWay.length > 0) {
        world.underWay.splice(world.below(world.underWay.length), 1)[0].resolve();
        await settle();
      } else if (!this.runner.ended) {
        const { loop } = this.runner;
        assert.ok(loop.alarm < Infinity, 'the loop waits for nothing');
        world.now = loop.alarm;
        loop.wake();
      } else if (this.unheard || (this.runner.loop.wasCancelled && !this.state.cancelled)) this.startRunner();
      else if (!(await this.attend())) return;
    }
  }

  private append(event) {
    const line = JSON.stringify({ at: new Date(this.world.now).toISOString(), ...event });
    this.journal.push(line);
    try {
      this.referee.see(event);
      fold(this.state, JSON.parse(line));
      if (this.referee.undecided.length > 0)
        assert.ok(provisionalHold(this.state), 'an undecided change could be applied');
    } catch (error) {
      // A worker would take it for a set-up error.
      this.fault ??= error;
    }
  }

  private startRunner() {
    const { world, state, referee } = this;
    const stop = new AbortController();
    const runner = (this.runner = { killed: false, ended: false, stop });
    const append = (event) => {
      if (runner.killed) throw DEAD;
      this.append(event);
      runner.killed = world.mishap(0.008);
    };
    const run = new Run({ commonDir: '/git', workTree: '/checkout' }, 'demo');
    const onRelease = (job) => runner.killed || referee.working.delete(job);
    const onRequest = (request) => {
      try {
        if (!runner.killed) referee.seeRequest(request);
      } catch (error) {
        this.fault ??= error;
      }
    };
    const executor = simulatedExecutor(world, () => state.manifest.jobs, onRelease, onRequest);
    this.append({ type: 'runner-started' });
    runner.loop = new Loop(
      { run, state, append, signal: stop.signal, executor, git: simulatedGit(world) },
      { start: async () => undefined, takeRequests: () => (this.unheard = false) },
    );
    runner.loop
      .run()
      .catch((error) => runner.killed || (this.fault ??= error))
      .finally(() => (runner.ended = true));
  }

  /** Unwinds what was under way, with a journal that takes no more. */
  async kill() {
    this.runner.killed = true;
    this.runner.stop.abort();
    this.runner.loop.wake();
    do {
      for (const { reject } of this.world.underWay.splice(0)) reject(DEAD);
      await settle();
    } while (this.world.underWay.length > 0);
  }

  /** Only the journal's text and git's objects outlive a runner. */
  private async restart() {
    await this.kill();
    this.state = initialState('demo', this.spec.manifest);
    for (const line of this.journal) fold(this.state, JSON.parse(line));
    if (this.world.mishap(0.2)) {
      const spec = { ...this.spec, options: { unattended: !this.spec.options.unattended } };
      this.append({ type: 'resumed', spec: (this.spec = spec) });
    } else this.append({ type: 'resumed' });
    this.startRunner();
  }

  /** Says whether the request was accepted. */
  private request(wish) {
    let event;
    try {
      event = toEvent(this.state, `request-${++this.requests}`, wish);
    } catch (error) {
      assert.equal(error.constructor.name, 'SetupError', error);
      return false;
    }
    this.append(event);
    this.unheard = true;
    this.runner.loop.wake();
    return true;
  }

  private tell(job) {
    const answers = askedIn(this.state.jobs.get(job));
    return this.request({ choice: 'tell', job, text: `Message ${this.requests}.`, answers });
  }

  /** A request at any moment, which may well not fit. */
  private meddle() {
    const { pick, some, mishap } = this.world;
    const [job, { blockedTree, violations }] = pick([...this.state.jobs]);
    const choice = mishap(0.1) ? pick(['cancel', 'fix']) : pick([...CHOICES, 'approve', 'approve', 'drop']);
    const paths = some(violations, 0.5).map((it) => it.path);
    if (choice === 'cancel' && mishap(0.8)) this.request({ choice });
    else
      this.request({ choice, job, paths, tree: mishap(0.1) ? 'base' : blockedTree, unattended: mishap(0.1) });
  }

  /** Redoes or removes a landed job, or undoes a reject or skip. False when no job offers that. */
  private thinkAgain() {
    const { state, world } = this;
    const choice = world.pick(['redo', 'remove', 'undo', 'undo']);
    const job = world.pick(state.manifest.jobs.filter((it) => reworksFor(state, it).includes(choice)))?.id;
    return !!job && this.request({ choice, job, note: 'Differently.' });
  }

  /** Nothing runs, so it is the user's turn. False when the run has ended. */
  private async attend() {
    const { state, world } = this;
    assert.equal(hasWork(state), false, 'the run claims work that nobody does');
    if (state.cancelled || stalls(state).length > 0) {
      await this.restart();
      return true;
    }
    const [landed, { blockedTree: tree } = {}] =
      [...state.jobs].find(([, job]) => job.status === 'done' && choicesFor(job).length > 0) ?? [];
    if (landed) {
      const choice = world.mishap(0.5) ? 'drop' : 'approve';
      assert.ok(this.request({ choice, job: landed, tree }), `${choice} is offered but refused`);
      return true;
    }
    if (this.referee.settled.size === this.referee.jobs.size) {
      assert.ok(
        !this.spec.test || state.tip === 'base' || state.tests?.commit === state.tip,
        'the result is untested',
      );
      assert.deepEqual([this.referee.undecided, provisionalHold(state)], [[], undefined]);
      if (world.mishap(0.5) && this.thinkAgain()) return true;
      return !world.calm && fixableBlames(state).length > 0 && this.request({ choice: 'fix' });
    }
    // Skipping is always on offer, and would hide a deadlock.
    const waiting = [...state.jobs].filter(([, job]) => choicesFor(job).includes('retry'));
    assert.ok(waiting.length > 0, 'the run is stuck, with nothing for a person to decide');
    const [job, progress] = world.pick(waiting);
    if (progress.status === 'blocked' && progress.escalation?.type === 'QUESTION') {
      assert.ok(this.tell(job), 'a question cannot be answered');
      return true;
    }
    const offered = choicesFor(progress);
    // A fix job has one culprit's scope, so it cannot pass tests that a second job has broken too.
    const isHopeless = progress.failure?.problems?.[0].message === 'It fails tests.';
    // Few drops fail, so most of those that do are skipped, or that would hardly ever be tried.
    const givesUp = /^(drop|remove|restore)-/.test(job) && world.roll() < 0.7;
    const choice = givesUp
      ? 'skip'
      : world.calm
        ? isHopeless
          ? 'skip'
          : 'retry'
        : world.pick([...offered, offered[0], offered[0]]);
    assert.ok(this.request({ choice, job, tree: progress.blockedTree }), `${choice} is offered but refused`);
    return true;
  }
}
