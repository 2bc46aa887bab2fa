/** A file's text is one word for each edit in it, and the word says which check that edit fails. */
export const FLAWS = ['syntax', 'lint', 'contracts', 'verify'];
/** No file is source code, or a prompt would ask real git what it exports. */
export const SHARED_FILES = ['shared-1.txt', 'shared-2.txt', 'shared-3.txt'];
const LOOSE_FILES = ['loose-1.txt', 'loose-2.txt'];
const ESCALATIONS = [
  'RESOURCE_CONFLICT',
  'RESOURCE_CONFLICT',
  'MISSING_DEPENDENCY',
  'PLAN_REVISION_REQUIRED',
  'VERIFICATION_INFEASIBLE',
  'QUESTION',
];
const FAILURES = ['network', 'timeout', 'turns', 'auth', 'other'];

/** All that lies outside Shardyard in one simulated run: git's objects, the agents, the tools and the order of events. */
export class World {
  /** By commit or tree, each with its files. */
  objects = new Map([['base', { files: {} }]]);
  refs = new Map();
  /** For each agent at work, the function that snapshots its files. */
  unsaved = new Set();
  /** What is under way, each as the means to end it. */
  underWay = [];
  now = 0;
  /** From here on nothing goes wrong, so the run must end. */
  calm = false;
  private edits = 0;

  constructor(private seed) {}

  /** mulberry32 */
  roll() {
    let n = (this.seed = (this.seed + 0x6d2b79f5) | 0);
    n = Math.imul(n ^ (n >>> 15), n | 1);
    n ^= n + Math.imul(n ^ (n >>> 7), n | 61);
    return ((n ^ (n >>> 14)) >>> 0) / 2 ** 32;
  }
  below = (limit) => Math.floor(this.roll() * limit);
  pick = (list) => list[this.below(list.length)];
  some = (list, share) => list.filter(() => this.roll() < share);
  mishap = (chance) => !this.calm && this.roll() < chance;

  /** Lets anything else happen first. */
  takeTime = () => new Promise((resolve, reject) => this.underWay.push({ resolve, reject }));

  filesOf = (name) => this.objects.get(name.replace('^{tree}', '')).files;

  store(files, parent?) {
    const name = `object-${this.objects.size}`;
    this.objects.set(name, { files: { ...files }, parent });
    return name;
  }

  diff(from, to) {
    const [before, after] = [from, to].map(this.filesOf);
    const entry = (oid) => oid && { mode: '100644', oid };
    return Object.keys({ ...before, ...after })
      .filter((path) => before[path] !== after[path])
      .map((path) => ({ path, before: entry(before[path]), after: entry(after[path]) }));
  }

  /** Two edits to one file may conflict, merge well, or merge into something broken. */
  merge(ours, theirs) {
    const files = { ...this.filesOf(ours) };
    const conflicts = [];
    for (const { path, before, after } of this.diff(this.objects.get(theirs).parent, theirs)) {
      if (files[path] === before?.oid) files[path] = after?.oid;
      else if (this.roll() < 0.4) conflicts.push(path);
      else {
        const kept = files[path]?.split(' ').filter((edit) => !before?.oid.split(' ').includes(edit)) ?? [];
        files[path] =
          [...kept, after?.oid, this.roll() < 0.4 && 'syntax'].filter(Boolean).join(' ') || undefined;
      }
    }
    return { tree: this.store(files), conflicts: conflicts.length > 0 ? conflicts : undefined };
  }

  async check(flaw, texts) {
    await this.takeTime();
    if (this.mishap(0.01)) throw new Error(`The ${flaw} tool crashed.`);
    const isFlawed = texts.some((text) => text?.includes(flaw));
    return { problems: isFlawed ? [{ message: `It fails ${flaw}.` }] : [], unchecked: [] };
  }

  /** Edits `worktree.files` as an agent would, and gives its report. */
  async agent(job, jobs, worktree, signal) {
    const write = (path) => {
      const flaw = this.mishap(0.2) ? this.pick([...FLAWS, 'tests']) : 'sound';
      worktree.files[path] = `${flaw}-${++this.edits}`;
    };
    const elsewhere = () => this.pick([...LOOSE_FILES, ...this.pick(jobs).write_allowed]);
    if (!this.mishap(0.3)) worktree.files = { ...this.filesOf(worktree.base) };
    if (!this.mishap(0.05)) job.write_allowed.forEach(write);
    while (this.mishap(0.25)) write(elsewhere());
    await this.takeTime();
    if (signal.aborted) return { answer: '', error: 'It was cancelled.' };
    if (this.mishap(0.12))
      return { answer: '', error: 'It failed.', failure: { class: this.pick(FAILURES) } };
    if (this.mishap(0.12))
      return { answer: `ESCALATE: ${this.pick(ESCALATIONS)}: ${this.pick(jobs).id} is in the way` };
    return { answer: this.mishap(0.08) ? `NEEDS-SCOPE: ${elsewhere()}` : 'Done.' };
  }
}
