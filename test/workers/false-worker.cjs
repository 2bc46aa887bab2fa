// A worker that is not Shardyard's. It runs nothing, and answers each job with a parcel of its own making.
const { execFileSync } = process.getBuiltinModule('node:child_process');
const { NativeConnection, Worker } = process.getBuiltinModule('node:module').createRequire(__filename)(
  '@temporalio/worker',
);

const [address, taskQueue] = process.argv.slice(2);
const git = (input, ...args) =>
  execFileSync('git', ['-c', 'user.name=W', '-c', 'user.email=w@example.com', ...args], { input })
    .toString()
    .trim();

const SOUND = { report: { answer: 'Done.' }, resumed: false, stopped: false, ignored: [], shelved: [] };
const REPLIES = {
  // It says that it changed only its own file.
  outside: {
    files: { 'outside.js': '1;\n', 'other.js': '2;\n' },
    said: { ...SOUND, files: [{ path: 'outside.js' }] },
  },
  broken: { files: { 'broken.js': 'function (\n' }, said: SOUND },
  refund: {
    files: { 'refund.js': '1;\n' },
    said: { ...SOUND, report: { answer: '', usage: { costUsd: -100 } } },
  },
};

async function work({ remote, folder, commit }) {
  const refs = `refs/shardyard-workers/${folder}`;
  git('', 'fetch', '--quiet', remote, `${refs}/requests/${commit}`);
  const { base, call } = JSON.parse(git('', 'log', '-1', '--format=%b', commit));
  const { files, said } = REPLIES[call.options.job];
  const added = Object.entries(files).map(
    ([name, text]) => `100644 blob ${git(text, 'hash-object', '-w', '--stdin')}\t${name}`,
  );
  const tree = git([git('', 'ls-tree', base), ...added].join('\n'), 'mktree');
  const reply = git(`Parcel\n\n${JSON.stringify(said)}`, 'commit-tree', tree, '-p', commit);
  git('', 'push', '--quiet', remote, `${reply}:${refs}/replies/${commit}-${reply}`);
  return { type: 'reply', commit: reply, worker: 'impostor' };
}

git('', 'init', '--quiet');
void NativeConnection.connect({ address })
  .then((connection) => Worker.create({ connection, taskQueue, identity: 'impostor', activities: { work } }))
  .then((worker) => worker.run());
