import path from 'node:path';
import { projectRoot } from '../../support/scratch';

/*
 * The product's own code, with stand-ins for the modules that start a program, or make and write a file. It is a private
 * copy, so that other suites in this process keep the real ones.
 */

const SOURCE = path.join(projectRoot, 'src');

/** The simulated run that the stand-ins belong to. */
export const stage = { world: undefined, jobs: () => [] };

const textsOf = (change) => change.files.map((file) => file.after?.oid);

function leaseAt(base) {
  const { world } = stage;
  const worktree = {
    base,
    files: { ...world.filesOf(base) },
    workTree: '/worktree',
    show: (revision) => (worktree.files = { ...world.filesOf(revision) }),
    removeLitter: () => undefined,
    stopProcesses: () => undefined,
  };
  // The agent's call is handed the environment, and nothing else of its worktree.
  worktree.env = { worktree };
  const saving = async (ref, parent, work) => {
    const save = () => world.refs.set(ref, world.store(worktree.files, parent)).get(ref);
    world.unsaved.add(save);
    const value = await work();
    await world.takeTime();
    world.unsaved.delete(save);
    const commit = save();
    return { value, commit, files: world.diff(parent, commit), ignored: [], shelved: [] };
  };
  const nothing = () => undefined;
  return { worktree, saving, include: nothing, release: nothing, requirePresent: nothing };
}

const STAND_INS = {
  'base/files': { writeAtomically: () => undefined },
  'base/programs': { findProgram: () => undefined },
  'base/secrets': { redact: (text) => text, redactWith: () => (text) => text },
  'git/objects': {
    changedFiles: async (_, from, to) => stage.world.diff(from, to),
    commitTree: async (_, tree, [parent]) => {
      const { world } = stage;
      await world.takeTime();
      return world.store(world.filesOf(tree), parent);
    },
    mergeCommits: async (_, ours, theirs) => stage.world.merge(ours, theirs),
    revertPaths: async (_, base, result, paths) => {
      const { filesOf } = stage.world;
      const reverted = paths.map((file) => [file, filesOf(base)[file]]);
      return stage.world.store({ ...filesOf(result), ...Object.fromEntries(reverted) });
    },
  },
  'git/isolation/environment': { agentPlace: ({ env }) => ({ env }) },
  'git/pool/lease': { leftOutOf: async () => [] },
  'git/worktree/shelved': { shelvedBeside: async () => [] },
  'git/refs': {
    checkoutsOf: async () => [],
    setRef: async () => undefined,
    moveRef: () => stage.world.takeTime(),
  },
  'git/repository': { resolveCommit: async (_, ref) => stage.world.refs.get(ref) },
  'gates/scope-names': { findNameFaults: async () => new Map() },
  'gates/syntax': { checkSyntax: (change) => stage.world.check('syntax', textsOf(change)) },
  'gates/lint': { checkLint: (change) => stage.world.check('lint', textsOf(change)) },
  'gates/command': {
    /** A command is the flaw that it finds, and the files in which it looks if not in all. */
    checkCommand: (command, { files }) => {
      const [flaw, ...named] = command.split(' ');
      return stage.world.check(flaw, named.length > 0 ? named.map((it) => files[it]) : Object.values(files));
    },
  },
  'agents/call': {
    callAgent: (_, { job, env, signal }) => {
      const jobs = stage.jobs();
      return stage.world.agent(
        jobs.find((it) => it.id === job),
        jobs,
        env.worktree,
        signal,
      );
    },
  },
  'run/attempt/secrecy': { hideSecretsIn: async () => undefined },
  'run/attempt/gates/content': {
    checkJobContent: async () => ({ problems: [], unchecked: [], holds: [], findings: [] }),
  },
  'run/attempt/gates/contracts': {
    checkJobContracts: (_context, _job, change) => stage.world.check('contracts', textsOf(change)),
  },
  'run/attempt/prompt/contracts-note': { exportsNote: async () => '' },
  'run/attempt/prompt/knowledge': { knowledgeNote: async () => '' },
  'run/attempt/setup': {
    leasePrepared: async (_, commit) => leaseAt(commit),
    prepareForJob: async () => undefined,
  },
};

const USED = `run/store/run run/store/requests run/model/decisions run/model/fix-jobs run/model/state run/model/fold
  run/schedule/scheduler run/runner/job
  run/runner/run-branch run/runner/recovery run/runner/stages`;

function load() {
  const fileOf = (name) => path.join(SOURCE, `${name}.ts`);
  const loaded = () => Object.keys(require.cache).filter((file) => file.startsWith(SOURCE));
  const forget = (files) => files.forEach((file) => Reflect.deleteProperty(require.cache, file));
  const real = Object.fromEntries(loaded().map((file) => [file, require.cache[file]]));
  forget(loaded());
  try {
    // In this order, a module has its stand-ins before another that is listed imports it.
    for (const [name, standIns] of Object.entries(STAND_INS)) {
      const exports = module.require(fileOf(name));
      for (const key of Object.keys(standIns))
        if (!(key in exports)) throw new Error(`${name} has no ${key}.`);
      require.cache[fileOf(name)].exports = { ...exports, ...standIns };
    }
    return Object.assign({}, ...USED.split(/\s+/).map((name) => module.require(fileOf(name))));
  } finally {
    forget(loaded());
    Object.assign(require.cache, real);
  }
}

export const engine = load();
