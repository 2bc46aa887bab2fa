import assert from 'node:assert/strict';
import { getEventListeners, once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { parseConfig } from '../../src/base/config';
import { Exchange } from '../../src/git/exchange';
import { openRepository } from '../../src/git/repository';
import { Relay } from '../../src/run/workers/relay';
import { requestToSend, withSupersededToSend } from '../../src/run/workers/secrets';
import { TemporalServer } from '../../src/run/workers/temporal';
import { Places } from '../../src/run/workers/worker/places';
import { manifestOf, project, until } from '../support/project';
import { scratchFolder, scratchRepo } from '../support/scratch';

const WORKERS = { temporal: 'localhost:1', queue: 'builds', remote: '/nowhere.git' };
const configWith = (more) => parseConfig(JSON.stringify({ workers: { ...WORKERS, ...more } })).config.workers;

describe('what is sent to workers', () => {
  it('goes to a URL that means the same everywhere and holds no password', () => {
    for (const remote of [
      'git@example.com:a/b.git',
      'https://org@example.com/a',
      'ssh://git@example.com:22/a',
      '/srv/a b.git',
    ])
      assert.equal(configWith({ remote }).remote, remote);
    for (const remote of ['origin', '../a.git', '--upload-pack=x:y', 'ext::sh', ''])
      assert.throws(() => configWith({ remote }), /\.shardyard\.yaml:1: .*Write a git URL/, remote);
    for (const remote of ['https://me:hunter2@example.com/a', `https://${'0f'.repeat(20)}@example.com/a`])
      assert.throws(() => configWith({ remote }), /Leave the password or token out/);
    assert.throws(() => configWith({ temporal: 'https://example.com' }), /Write HOST:PORT/);
  });

  it('has no secret in a prompt, and no command with one unless that is committed', async () => {
    const scratch = scratchRepo({ 'compose.yaml': 'password: public-0123456789\n' });
    const repo = await openRepository(scratch.dir);
    const own = ['private-0123456789', 'public-0123456789'].map((value) => ({ kind: 'KEY of .env', value }));
    const send = (prompt, command) =>
      requestToSend(
        repo,
        { base: scratch.git('rev-parse', 'HEAD'), setup: [{ command }], call: { prompt } },
        own,
      );
    const sent = await send('Use private-0123456789.', 'db --password public-0123456789');
    assert.deepEqual(
      [sent.call.prompt, sent.setup[0].command],
      ['Use [secret hidden].', 'db --password public-0123456789'],
    );
    await assert.rejects(
      send('', 'db --password private-0123456789'),
      /not sent to workers: db --password \[secret hidden\]\n/,
    );
  });

  it('is nothing, with no agent paid, while a command of a job or a linter has a secret', async () => {
    const command = ['db', 'private-0123456789'];
    const p = project({
      files: { '.gitignore': '.env\n', '.worktreeinclude': '.env\n', '.env': `DB_PASSWORD=${command[1]}\n` },
      config: { workers: WORKERS },
    });
    const refusal = async (verify) => {
      p.write({ 'plan.yaml': manifestOf({ a: { write_allowed: ['a.js'], verify } }) });
      return (await p.exits(2, 'dispatch', 'plan.yaml')).output;
    };
    assert.match(await refusal([command.join(' ')]), /plan\.yaml:\d+: .*not sent to workers: db \[/);
    p.write({
      '.shardyard.yaml': JSON.stringify({ workers: WORKERS, gates: { lint: [{ files: '*.js', command }] } }),
    });
    assert.match(await refusal([]), /\.shardyard\.yaml:1: .*not sent to workers: db \[/);
    assert.deepEqual((await p.json(0, 'status')).runs, []);
  });

  it('has no secret in the earlier work that its prompt names', async () => {
    const scratch = scratchRepo();
    const superseded = scratch.commit({ 'key.txt': 'key = hunter2-9f8e7d6c5b4a\n' });
    const request = { superseded, call: { question: { prompt: `git show ${superseded}` } } };
    const own = [{ kind: 'a key', value: 'hunter2-9f8e7d6c5b4a' }];
    const sent = await withSupersededToSend(await openRepository(scratch.dir), request, own);
    assert.equal(sent.call.question.prompt, `git show ${sent.superseded}`);
    assert.equal(scratch.git('show', `${sent.superseded}:key.txt`), 'key = SECRET_NOT_SENT_BY_SHARDYARD');
    assert.doesNotMatch(scratch.git('log', '-p', sent.superseded), /hunter2/);
  });

  it('shares a transfer, in which one missing ref fails no other', async () => {
    const [near, far] = [scratchRepo(), scratchRepo({ 'far.txt': 'far\n' })];
    const exchange = new Exchange(await openRepository(near.dir), far.dir);
    const results = await Promise.allSettled(['refs/heads/gone', 'refs/heads/main'].map(exchange.fetch));
    assert.deepEqual(
      results.map((it) => it.status),
      ['rejected', 'fulfilled'],
    );
    assert.equal(near.git('show', `${far.git('rev-parse', 'HEAD')}:far.txt`), 'far');
  });

  it('is fetched by its id, also from a server that speaks only the old protocol', async () => {
    const near = scratchRepo({ 'a.txt': 'a\n' });
    const [base, far] = [near.git('rev-parse', 'HEAD'), scratchRepo()];
    near.git('push', '--quiet', far.dir, 'HEAD:refs/heads/base');
    const exchange = new Exchange(await openRepository(near.dir), far.dir);
    for (const version of ['0', '2']) {
      near.git('config', 'protocol.version', version);
      const commit = far.git('commit-tree', '-p', base, '-m', `Over ${version}`, `${base}^{tree}`);
      far.git('update-ref', `refs/shardyard-workers/demo/replies/${commit}`, commit);
      await exchange.fetchCommit({ commit, base });
      assert.equal(near.git('log', '-1', '--format=%s', commit), `Over ${version}`);
    }
  });

  it('is told once, however often a heartbeat repeats it, and a gap in the transcript is filled at the end', () => {
    const file = path.join(scratchFolder(), 'attempt-1.log');
    writeFileSync(file, 'earlier\n');
    const told = [];
    const relay = new Relay((update) => told.push(update), { file, start: 8 });
    const activity = { usage: { costUsd: 2 } };
    for (const [from, text] of [
      [0, 'a\n'],
      [0, 'a\nb\n'],
      [2, 'b\n'],
      [6, 'd\n'],
    ])
      relay.heartbeat({ calls: [{}], activity, transcript: { from, text } }, 'one');
    assert.match(readFileSync(file, 'utf8'), /^earlier\na\nb\n\n\[Some output is missing.*\nd\n$/);
    relay.replaceTranscript('a\nb\nc\nd\n');
    assert.equal(readFileSync(file, 'utf8'), 'earlier\na\nb\nc\nd\n');
    relay.close('Lost.');
    assert.deepEqual(
      told.map((it) => it.type),
      ['started', 'activity', 'finished'],
    );
    assert.deepEqual(told[2].report.usage, activity.usage);
  });

  it('is followed without a listener left behind for each look', async () => {
    const closed = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
    await once(closed, 'listening');
    const [server, { signal }] = [
      new TemporalServer(`127.0.0.1:${closed.address().port}`),
      new AbortController(),
    ];
    await assert.rejects(server.look('any', {}, signal));
    await server.close();
    closed.close();
    assert.deepEqual(getEventListeners(signal, 'abort'), []);
  });

  it('is nothing, and Temporal is not loaded, without the setting; a filter is explained', async () => {
    const spy = path.join(scratchFolder(), 'spy.cjs');
    writeFileSync(
      spy,
      `process.on('exit', () => console.error(Object.keys(require.cache).filter((it) => /temporal(io|\\.js)/.test(it))));`,
    );
    const p = project({ jobs: { a: 'a.js' }, files: { '.gitattributes': '*.bin filter=lfs\n' } });
    const { code, stderr } = await p.start(['dispatch', 'plan.yaml'], {
      env: { NODE_OPTIONS: `--require ${spy}` },
    });
    assert.deepEqual([code, stderr.trim()], [0, '[]']);
    p.reconfigure({ workers: WORKERS });
    assert.match(
      (await p.exits(2, 'dispatch', 'plan.yaml', '--new')).output,
      /\.shardyard\.yaml:\d+: .*the git filter "lfs"/,
    );
  });
});

describe("a worker's place", () => {
  it('waits once for a run whose runner is gone, and again when that is back', async () => {
    const [places, freed] = [new Places(3), []];
    async function finish(workspace, run, ms) {
      await places.take(workspace, new AbortController().signal, () => freed.push(workspace));
      places.keep(workspace, run, ms);
    }
    await finish('first', 'killed', 1);
    await until(() => freed.includes('first'));
    await finish('second', 'killed', 600_000);
    await finish('other', 'alive', 600_000);
    places.heardFrom('killed');
    await finish('third', 'killed', 600_000);
    assert.deepEqual(freed, ['first', 'second']);
  });

  it('goes to the next job while a reply is on its way, but not while replies pile up', async () => {
    const [places, { signal }, replies] = [new Places(1), new AbortController(), []];
    async function work(workspace) {
      await places.slotSupplier.reserveSlot({}, signal);
      await places.inSlot(workspace, async () => {
        await places.take(workspace, signal, () => undefined);
        places.leave(workspace);
        await new Promise((sent) => replies.push(sent));
      });
      places.slotSupplier.releaseSlot();
    }
    for (const workspace of ['a', 'b', 'c']) void work(workspace);
    await nextTurn();
    assert.equal(replies.length, 2);
    replies[0]();
    await nextTurn();
    assert.equal(replies.length, 3);
  });
});
