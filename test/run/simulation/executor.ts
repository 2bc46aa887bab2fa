/** As if it had crossed a network, so that the run can rely on nothing but plain JSON. */
const sent = (value) => JSON.parse(JSON.stringify(value));

const textsOf = ({ files }) => files.map((file) => file.after?.oid);

/** Git's objects, and the gates that read only those. */
export const simulatedGit = (world) => ({
  changedFiles: async (_, from, to) => world.diff(from, to),
  commitTree: async (_, tree, [parent]) => {
    await world.takeTime();
    return world.store(world.filesOf(tree), parent);
  },
  mergeCommits: async (_, ours, theirs) => world.merge(ours, theirs),
  revertPaths: async (_, base, result, paths) => {
    const reverted = paths.map((file) => [file, world.filesOf(base)[file]]);
    return world.store({ ...world.filesOf(result), ...Object.fromEntries(reverted) });
  },
  checkoutsOf: async () => [],
  setRef: async () => undefined,
  moveRef: () => world.takeTime(),
  resolveCommit: async (_, ref) => world.refs.get(ref),
  findNameFaults: async () => new Map(),
  checkContent: async () => ({ holds: [], secrets: [], unchecked: [] }),
  findWeakenings: async () => [],
  checkSyntax: (change) => world.check('syntax', textsOf(change)),
  checkContracts: (change) => world.check('contracts', textsOf(change)),
  hideSecretsIn: async () => undefined,
  styledMessage: async (_repo, _state, message) => message,
  knowledgeNote: async () => '',
});

/** Runs the world's agents and tools. `onRelease` hears of each job whose worker has ended, and `onRequest` of each request. */
export function simulatedExecutor(world, jobs, onRelease, onRequest) {
  const savedWork = (base, commit) =>
    commit && { commit, files: world.diff(base, commit), ignored: [], shelved: [] };
  return {
    async execute(request, { signal, progress }) {
      const { base, tree, ref, call } = sent(request);
      onRequest(request);
      await world.takeTime();
      progress({ type: 'ready' });
      if (signal.aborted) return undefined;
      const worktree = { base, files: { ...world.filesOf(tree) } };
      const save = () => world.refs.set(ref, world.store(worktree.files, base)).get(ref);
      progress({ type: 'started' });
      progress({ type: 'conversation', id: request.id, folder: 'worktree' });
      world.unsaved.add(save);
      const job = jobs().find((it) => it.id === call.options.job);
      const report = await world.agent(job, jobs(), worktree, signal);
      progress(sent({ type: 'finished', ms: 0, report }));
      await world.takeTime();
      world.unsaved.delete(save);
      return sent({ ...savedWork(base, save()), report, resumed: false });
    },

    /** A command is the flaw that it finds, and the files in which it looks if not in all. */
    async check(request) {
      const { tree, check } = sent(request);
      onRequest(request);
      if (check.kind === 'lint') return world.check('lint', textsOf(check));
      const files = world.filesOf(tree);
      for (const { command, passedOn } of check.commands ?? [check]) {
        const [flaw, ...named] = command.split(' ');
        const result = await world.check(
          flaw,
          named.length > 0 ? named.map((it) => files[it]) : Object.values(files),
        );
        const failedBefore = passedOn && named.some((it) => world.filesOf(passedOn)[it]?.includes(flaw));
        if (result.problems.length > 0 && !failedBefore) return result;
      }
      return { problems: [], unchecked: [] };
    },

    async recover(attempts) {
      for (const save of world.unsaved) if (!world.mishap(0.2)) save();
      world.unsaved.clear();
      return attempts.map(({ ref, base }) => savedWork(base, world.refs.get(ref)));
    },

    release: (workspace) => onRelease(workspace.split('@')[0]),
  };
}
