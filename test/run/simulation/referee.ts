import assert from 'node:assert/strict';
import { FLAWS } from './world';

/** Judges each event by its own account of the run, which shares nothing with the product's state. */
export class Referee {
  jobs = new Map();
  settled = new Set();
  /** The jobs that have a worker. */
  working = new Set();
  /** The out-of-scope edits on the run branch that the user has neither approved nor had taken out. */
  undecided = [];
  private unattended = false;
  private startsEarly = false;
  private tip = 'base';
  private landings = new Map();
  /** The commits that changed what finished jobs rest on. */
  private shifts = [];

  constructor(private world) {}

  see(event) {
    const job = this.jobs.get(event.job);
    if (event.type === 'dispatched') this.add(event.spec.manifest.jobs);
    if (event.spec) this.unattended = event.spec.options.unattended;
    if (event.type === 'scope-claimed') this.claim(job, event.claims);
    if (event.type === 'job-verified') this.finishDrop(job, this.tip);
    if (event.type === 'jobs-added') this.add(event.jobs);
    if (event.type === 'runner-started') this.working.clear();
    if (event.spec) this.startsEarly = event.spec.startEarly;
    if (event.type === 'job-started') this.start(job, event.early);
    if (event.type === 'attempt-started' && !job.isEarly) this.requireNeedsIn(job, event.base);
    if (event.type === 'attempt-started') job.hadAgent = true;
    if (event.type === 'attempt-finished' && job.isEarly) job.hasEarlyWork = !!event.commit;
    if (event.type === 'gate-finished') assert.ok(!job.isEarly, `${job.id} is gated before its needs`);
    if (event.type === 'job-waits') job.awaited.push(...event.after);
    if (event.type === 'conversation') job.conversation = event.id;
    if (event.failure?.cause || event.type === 'decided' || event.gate === 'merge')
      job.conversation = undefined;
    if (event.type === 'told' || event.note) job.told.push(event.text ?? event.note);
    if (event.type === 'attempt-started') job.heard = job.offered;
    if (event.type === 'undone') this.undo(job);
    if (event.gate === 'syntax') job.gatedOn = undefined;
    if (event.type === 'job-blocked') job.shown = event.violations;
    if (event.type === 'decided') this.decide(job, event);
    // The worker takes any exception for a set-up error, a bug's too.
    if (event.type === 'job-failed' && event.failure.cause === 'setup')
      assert.match(event.failure.message, /tool crashed/);
    if (event.type === 'job-landed') this.land(job, event);
  }

  /** Gates see a job only on top of its needs, and its agent keeps its conversation through every wait. */
  seeRequest({ workspace, base, check, call, conversation }) {
    const job = this.jobs.get(workspace.split('@')[0]);
    if (job && call) this.requireMessagesIn(job, call.question.prompt, conversation?.followUp);
    if (job && check) this.requireNeedsIn(job, (job.gatedOn = base));
    else if (job?.conversation)
      assert.equal(conversation?.id, job.conversation, `${job.id} loses its conversation`);
  }

  private requireMessagesIn(job, prompt, followUp = prompt) {
    const lost = job.told.find((text) => !prompt.includes(text) || !followUp.includes(text));
    assert.ok(!lost, `${job.id} is called without "${lost}"`);
    job.offered = job.told.length;
  }

  private add(jobs) {
    for (const job of jobs)
      this.jobs.set(job.id, {
        ...job,
        granted: [...job.write_allowed],
        approved: [],
        shown: [],
        claims: [],
        awaited: [],
        told: [],
        heard: 0,
      });
  }

  private needsOf(job) {
    const needs = new Set([...job.depends_on, ...job.awaited]);
    for (const id of needs) for (const next of this.jobs.get(id).depends_on) needs.add(next);
    return [...needs];
  }

  private requireMayOvertake(job, need) {
    const isLoose = [...(job.only_uses ?? []), ...(job.builds_on ?? [])].includes(need.id);
    assert.ok(
      job.isEarly &&
        this.startsEarly &&
        job.verify.length > 0 &&
        (isLoose || !job.depends_on.includes(need.id)),
      `${job.id} starts before ${need.id} has landed`,
    );
    const shared = job.write_allowed.find((it) => need.write_allowed.includes(it));
    assert.ok(!shared || need.hasEarlyWork, `${job.id} starts before ${need.id} has written ${shared}`);
  }

  private start(job, isEarly) {
    job.isEarly = isEarly;
    // A job that the run adds needs only the work that it is about, which may have gone ahead of a skipped job.
    for (const need of (job.owner ? job.depends_on : this.needsOf(job)).filter((id) => !this.settled.has(id)))
      this.requireMayOvertake(job, this.jobs.get(need));
    assert.ok(!this.working.has(job.id), `${job.id} runs twice at once`);
    const reach = (it) => [...it.granted, ...it.approved.map(({ path }) => path), ...(it.locks ?? [])];
    const overtakes = (late, early) => late.isEarly && this.needsOf(late).includes(early.id);
    for (const other of this.working) {
      const rival = this.jobs.get(other);
      // An early start will be moved on top of its needs, so only a lock keeps it apart from them.
      const held = overtakes(job, rival) || overtakes(rival, job) ? (rival.locks ?? []) : reach(rival);
      const shared = held.find((it) => reach(job).includes(it));
      assert.ok(!shared, `${job.id} runs beside ${other}, and both have ${shared}`);
    }
    this.working.add(job.id);
  }

  private historyOf(commit) {
    const history = new Set();
    for (let at = commit; at; at = this.world.objects.get(at).parent) history.add(at);
    return history;
  }

  private undo(job) {
    const wentAhead = (it) => !it.owner && this.landings.has(it.id) && this.needsOf(it).includes(job.id);
    if (this.settled.delete(job.id)) job.isLate = true;
    job.shifts ||= [...this.jobs.values()].some(wentAhead);
  }

  private requireNeedsIn(job, base) {
    const history = this.historyOf(base);
    const landed = new Set(['base', ...this.landings.values()]);
    assert.ok(landed.has(base), `${job.id} is on a commit that never landed`);
    for (const need of this.needsOf(job).filter((id) => this.landings.has(id) && !this.jobs.get(id).isLate))
      assert.ok(history.has(this.landings.get(need)), `${job.id} is on a base without the work of ${need}`);
  }

  private claim(job, claims) {
    job.claims = claims.map((it) => it.path);
    assert.ok(this.unattended || claims.length === 0, `${job.id} claims a path while the user attends`);
    for (const other of [...this.working].map((id) => this.jobs.get(id))) {
      if (other === job || this.needsOf(other).includes(job.id)) continue;
      const shared = job.claims.find((it) => [...other.granted, ...other.claims].includes(it));
      assert.ok(!shared, `${job.id} claims ${shared}, which ${other.id} may write beside it`);
    }
  }

  /** Work that is out has nothing to decide, and has it again once it is back. */
  private finishRemoval(job, commit) {
    const removal = job.restores ? this.jobs.get(job.drops.job) : job;
    for (const it of removal.drops.jobs.map((id) => this.jobs.get(id))) {
      it.isOut = !job.restores;
      if (job.restores) this.undecided.push(...it.undecided);
      else it.undecided = this.undecided.filter((edit) => edit.job === it.id);
      const words = Object.values(this.world.filesOf(commit)).join(' ').split(' ');
      const left = it.isOut && !job.hadAgent && it.edits?.find((edit) => words.includes(edit));
      assert.ok(!left, `${job.id} leaves ${left} of ${it.id}`);
    }
    this.undecided = this.undecided.filter((it) => !this.jobs.get(it.job).isOut);
  }

  /** No job lands unchecked beside a shift, and no shift breaks the command of a job that is in the result. */
  private requireRechecked(job, commit) {
    const seen = job.gatedOn && this.historyOf(job.gatedOn);
    assert.ok(!seen || this.shifts.every((it) => seen.has(it)), `${job.id} was checked before a shift`);
    if (!job.drops && !job.redoes && !job.shifts) return;
    this.shifts.push(commit);
    for (const { id, verify, isOut } of [...this.landings.keys()].map((it) => this.jobs.get(it))) {
      const failsOn = (at) => this.world.filesOf(at)[`${id}.txt`]?.includes('verify');
      const isBroken =
        verify?.length && !isOut && !job.drops?.jobs?.includes(id) && failsOn(commit) && !failsOn(this.tip);
      assert.ok(!isBroken, `${job.id} breaks the command of ${id}`);
    }
  }

  private finishDrop(job, commit) {
    if (!job.drops) return;
    if (job.drops.jobs) this.finishRemoval(job, commit);
    const paths = job.drops.violations.map((it) => it.path);
    for (const it of this.undecided.filter((it) => it.job === job.drops.job && paths.includes(it.path))) {
      const left = this.world.filesOf(commit)[it.path]?.split(' ') ?? [];
      assert.ok(!it.edits.some((edit) => left.includes(edit)), `${job.id} leaves the dropped ${it.path}`);
    }
    this.settle(job.drops.job, paths);
    this.settled.add(job.id);
  }

  private settle(id, paths) {
    this.undecided = this.undecided.filter((it) => it.job !== id || !paths.includes(it.path));
  }

  private decide(job, { choice, paths, dropJob, unattended }) {
    this.unattended ||= unattended;
    if (dropJob) this.add([dropJob]);
    if (this.landings.has(job.id)) return choice === 'approve' && this.settle(job.id, paths);
    if (choice === 'skip') this.settled.add(job.id);
    for (const { path, change, content } of choice === 'approve' ? job.shown : []) {
      if (!paths.includes(path)) continue;
      if (change === 'requested') job.granted.push(path);
      else job.approved.push({ path, text: content.replace('100644 ', '') });
    }
  }

  private land(job, { commit }) {
    assert.ok(!this.settled.has(job.id), `${job.id} lands twice, or after it was skipped`);
    assert.equal(job.heard, job.told.length, `${job.id} lands with a message that its agent never got`);
    assert.equal(this.world.objects.get(commit).parent, this.tip, `${job.id} lands beside the branch`);
    this.requireRechecked(job, commit);
    const before = this.world.filesOf(this.tip);
    const isRevert = job.drops?.jobs && !job.hadAgent;
    for (const { path, after } of this.world.diff(this.tip, commit)) {
      const edits = (after?.oid.split(' ') ?? []).filter((it) => !before[path]?.split(' ').includes(it));
      const isApproved = (edit) =>
        job.approved.some((it) => it.path === path && it.text.split(' ').includes(edit));
      if (!job.drops) job.edits = [...(job.edits ?? []), ...edits];
      if (!isRevert && !job.granted.includes(path) && !edits.every(isApproved)) {
        assert.ok(job.claims.includes(path), `${job.id} lands ungated: ${path} is out of scope`);
        this.undecided.push({ job: job.id, path, edits });
      }
      const isVerified = job.verify?.some(({ command }) => command.split(' ').includes(path));
      const flaw = FLAWS.find(
        (it) => (it !== 'verify' || isVerified) && edits.some((edit) => edit.startsWith(it)),
      );
      assert.ok(!flaw, `${job.id} lands ungated: ${path} fails ${flaw}`);
    }
    this.finishDrop(job, commit);
    this.tip = commit;
    this.landings.set(job.id, commit);
    this.settled.add(job.id);
    this.working.delete(job.id);
  }
}
