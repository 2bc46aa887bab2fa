import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import { lockHolder } from '../../src/base/lock';
import { serverCommand, workerPackages } from '../support/cluster';
import { bareEnvironment } from '../support/programs';
import { launch, project, SHARDYARD } from '../support/project';
import { scratchFolder, scratchRepo } from '../support/scratch';
import { describeClicks, inBothThemes, show, ui } from './shared-window';

const PLAN = '# Demo\n\n### Task 1: Average a list\n\n**Files:**\n- Create: `mean.js`\n- Create: `key.js`\n';

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

describeClicks('a run on workers', () => {
  const started = [];
  after(() => started.forEach((it) => it.child.kill('SIGKILL')));

  it('asks before code is pushed, says that it waits, names its worker, and outlives its runner', async () => {
    const port = await freePort();
    const env = {
      ...bareEnvironment(),
      NODE_PATH: workerPackages(),
      SHARDYARD_HOME: scratchFolder('worker'),
    };
    const start = (command) => started.push(launch(command, { cwd: env.HOME, env }));
    start(serverCommand('127.0.0.1', port));
    const remote = scratchRepo({});
    const workers = { temporal: `127.0.0.1:${port}`, queue: 'builds', remote: remote.dir };
    const repo = project({
      files: { 'docs/superpowers/plans/demo.md': PLAN },
      script: {
        'task-1': { write: { 'mean.js': '1;\n', 'key.js': `'ghp_${'aB3dE6gH9'.repeat(4)}';\n` }, wait: 'go' },
      },
      config: { workers, retries: 0 },
    });
    await show(repo.dir);
    await ui.widenSidebar(300);
    await ui.press(ui.pane('Runs'), 'Dispatch plan');
    await ui.dialog.getByText(`will be pushed to ${remote.dir}.`).waitFor();
    await inBothThemes('workers-confirmation');
    assert.equal(remote.git('for-each-ref'), '');
    await ui.press(ui.dialog, 'Dispatch');

    await ui.row('Runs', /^task-1:.*waiting for a worker: none serves queue builds/).waitFor();
    await ui
      .row('Runs', /^task-1:/)
      .getByText('Waits for a worker')
      .waitFor();
    await inBothThemes('workers-waiting');
    start([
      ...SHARDYARD,
      'worker',
      '--temporal',
      workers.temporal,
      '--queue',
      'builds',
      '--name',
      'build-02',
    ]);
    const running = ui.row('Runs', /^task-1:.*running, on build-02/);
    await ui.expand(running);
    await ui.row('Runs', 'Attempt 1 on build-02, working').waitFor();
    await inBothThemes('workers-running');

    const [run] = readdirSync(path.join(repo.dir, '.git/shardyard')).filter((it) => it.includes('demo'));
    process.kill(lockHolder(path.join(repo.dir, '.git/shardyard', run, 'lock')), 'SIGKILL');
    await ui.row('Runs', /^task-1:.*unwatched, workers may still be on it/).waitFor();
    const card = ui.card('Workers may still be on 1 job');
    await card.waitFor();
    await inBothThemes('workers-unwatched');
    await ui.press(card, 'Cancel run');
    await ui.row('Runs', 'Attempt 1 on build-02, interrupted').waitFor();
    repo.signal('go');
    await ui.act(ui.row('Runs', /demo, 0\/1/), 'Dispatch run', ui.row('Runs', /^Attempt 2 on build-02/));
    const held = ui.card('a mark in place of an unsent secret');
    await held.getByRole('button', { name: 'Take over' }).waitFor();
    assert.equal(await held.getByRole('button', { name: /Approve/ }).count(), 0);
    await inBothThemes('workers-kept-back');
    await ui.press(held, 'Drop');
    await ui.toast('ready to apply').waitFor();
    await ui.row('Runs', 'Attempt 2 on build-02, passed').waitFor();
    assert.match(repo.git('show', `shardyard/${run}:mean.js`), /^1;/);
  });
});
