import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { killGroup, killMarked } from '../src/base/process-tree';
import { APPLY_MODES, applyRun } from '../src/run/actions/apply/apply';
import { copyOf } from '../test/run/copies';
import { CLI, project } from '../test/support/project';

const KILLS = Number(process.env.KILLS ?? 200);
const FILES = 60;
const MARK = 'APPLY_TRIAL';

const STOPS = {
  'SIGKILL to Shardyard': (child) => child.kill('SIGKILL'),
  'SIGKILL to its group': (child) => killGroup(child.pid, 'SIGKILL'),
  'SIGKILL to all it started': (child, mark) => (child.kill('SIGKILL'), killMarked(MARK, mark)),
  'Ctrl-C': (child) => killGroup(child.pid, 'SIGINT'),
  'Ctrl-C twice': async (child) => {
    killGroup(child.pid, 'SIGINT');
    await sleep(Math.random() * 10);
    killGroup(child.pid, 'SIGINT');
  },
};

const many = (folder, text) =>
  Object.fromEntries(Array.from({ length: FILES }, (_, n) => [`${folder}/${n}.txt`, `${text} ${n}\n`]));
const WRITTEN = { ...many('old', 'changed'), ...many('new', 'added') };

/** The files on disk, in the index and in HEAD, by name. The run's record is Shardyard's own to change. */
function look(c) {
  const files = readdirSync(c.dir, { recursive: true, withFileTypes: true })
    .filter((it) => it.isFile())
    .map((it) => path.relative(c.dir, path.join(it.parentPath, it.name)))
    .filter((it) => !/^(\.git|docs)\//.test(it));
  return {
    disk: Object.fromEntries(files.map((it) => [it, readFileSync(path.join(c.dir, it), 'utf8')])),
    staged: c.git('diff', '--cached'),
    unstaged: c.git('diff'),
    litter: readdirSync(path.join(c.dir, '.git')).filter((it) => /\.lock$|^MERGE|^shardyard-apply$/.test(it)),
  };
}

/** A checkout with hooks and edits of every kind. Unless it is to fast-forward, its branch has moved. */
async function inUse(p, moved) {
  const c = await copyOf(p);
  if (moved) c.commit({ 'later.txt': 'later\n' });
  c.write({ 'staged.txt': 'staged\n' });
  c.git('add', 'staged.txt');
  const check = '#!/bin/sh\ntools/check && git diff --cached --check\n';
  c.write({
    'staged.txt': 'staged, then edited\n',
    'unstaged.txt': 'unstaged\n',
    'old/untracked.txt': 'untracked\n',
    'tools/check': '#!/bin/sh\nsleep 0.02\n',
    '.git/hooks/pre-commit': check,
    '.git/hooks/pre-merge-commit': check,
    '.git/hooks/commit-msg': '#!/bin/sh\necho "Checked: yes" >> "$1"\n',
  });
  return c;
}

/** Starts an Apply, and stops it a random part of `span` after it has made `landmark` in git's folder. */
async function trial(p, { mode, moved, landmark }, stop?, span = 0) {
  const c = await inUse(p, moved);
  const [start, before] = [c.git('rev-parse', 'HEAD'), look(c)];
  const mark = path.basename(c.dir);
  const env = { ...p.env, [MARK]: mark };
  const child = spawn(process.execPath, [CLI, 'apply', 'demo', '--mode', mode], {
    cwd: c.dir,
    env,
    detached: true,
    stdio: 'ignore',
  });
  const ended = once(child, 'exit');
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  const has = (name) => existsSync(path.join(c.dir, '.git', name));
  while (isRunning() && !has(landmark)) await sleep(1);
  const began = performance.now();
  const isDue = (delay) => stop && performance.now() - began >= delay;
  for (const delay = Math.random() * span; isRunning() && has(landmark) && !isDue(delay);) await sleep(1);
  const took = performance.now() - began;
  const hit = isRunning() && has(landmark);
  if (hit) await stop?.(child, mark);
  await ended;
  const wasTorn = has('shardyard-apply/intent.json');

  const status = await p.start(['status', 'demo', '--json'], { cwd: c.dir });
  const isApplied = c.git('rev-parse', 'HEAD') !== start;
  assert.equal(JSON.parse(status.stdout).phase, isApplied ? 'MERGED' : 'COLLECTED', status.output);
  if (!isApplied) {
    assert.deepEqual(look(c), before);
    await applyRun(c.run, undefined, { mode });
  }
  const disk = { ...before.disk, ...WRITTEN };
  delete disk['gone.txt'];
  assert.deepEqual(look(c), { ...before, disk });
  assert.equal(
    c.git('diff', '--name-only', 'shardyard/demo', 'HEAD', '--', ':!docs'),
    moved ? 'later.txt' : '',
  );
  const commits = mode === 'commits' || (mode === 'merge' && !moved) ? 2 : 1;
  assert.equal(c.git('rev-list', '--count', '--first-parent', `${start}..`), String(commits));
  rmSync(c.dir, { recursive: true });
  return { took, hit, isApplied, wasTorn };
}

async function main() {
  const p = project({
    files: {
      ...many('old', 'old'),
      'gone.txt': '',
      'staged.txt': '',
      'unstaged.txt': '',
      '.gitignore': 'tools/\ndocs/\n',
    },
    jobs: { a: ['old/', 'gone.txt'], b: { write_allowed: ['new/'], depends_on: ['a'] } },
    script: { a: { write: many('old', 'changed'), delete: 'gone.txt' }, b: { write: many('new', 'added') } },
  });
  await p.dispatch();
  // Moving the checkout is a small part of the time and most of the danger, so half of the stops aim there.
  const cases = APPLY_MODES.flatMap((mode) =>
    ['shardyard-apply', 'shardyard-apply/intent.json'].flatMap((landmark) =>
      [true, false].map((moved) => ({ mode, moved, landmark, span: 0 })),
    ),
  );
  for (const it of cases) it.span = (await trial(p, it)).took;

  const tally = { stops: 0, failed: 0, applied: 0, torn: 0 };
  const stops = Object.entries(STOPS);
  while (tally.stops < KILLS) {
    const [chosen, [name, stop]] = [cases[tally.stops % cases.length], stops[tally.stops % stops.length]];
    try {
      const { hit, took, isApplied, wasTorn } = await trial(p, chosen, stop, chosen.span);
      // An Apply that got past the landmark before its stop was due does not count.
      if (!hit) chosen.span = Math.max(took, chosen.span / 2);
      if (!hit) continue;
      tally.applied += Number(isApplied);
      tally.torn += Number(wasTorn);
    } catch (error) {
      tally.failed++;
      console.log(`${name}, ${JSON.stringify(chosen)}: ${error.message}`);
    }
    if (++tally.stops % 25 === 0 && tally.stops < KILLS)
      console.log(`${tally.stops} stops, ${tally.failed} failed`);
  }
  const sound = KILLS - tally.failed;
  console.log(
    `${sound} of ${KILLS} stopped Applies lost nothing and left nothing half applied: ${tally.applied} wholly ` +
      `applied, ${sound - tally.applied} as before and then applied again. ${tally.torn} left an intent to recover.`,
  );
  process.exitCode = tally.failed > 0 ? 1 : 0;
}

void main();
