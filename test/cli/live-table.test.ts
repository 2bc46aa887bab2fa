import assert from 'node:assert/strict';
import { Terminal } from '@xterm/headless';
import { onPath } from '../../scripts/tools.mjs';
import { CLI, launch, project, pythonPath, until } from '../support/project';

const [cols, rows] = [70, 10];
const ON_A_PTY = `
import os, pty, sys
sized = ['sh', '-c', 'stty cols ${cols} rows ${rows}; exec "$@"', 'sh']
sys.exit(os.waitstatus_to_exitcode(pty.spawn(sized + sys.argv[1:])))`;

/** Dispatches on a pty, whose output goes to the terminal emulator that VS Code uses. */
function onScreen(p, ...flags) {
  const command = [pythonPath(), '-c', ON_A_PTY, process.execPath, CLI, 'dispatch', 'plan.yaml', ...flags];
  const run = launch(command, { cwd: p.dir, env: { ...p.env, TERM: 'xterm-256color', CI: '' } });
  const screen = new Terminal({ cols, rows, allowProposedApi: true });
  run.child.stdout.on('data', (text) => screen.write(text));
  /** With all that has scrolled away. */
  const text = () => {
    const { active } = screen.buffer;
    const lines = Array.from({ length: active.length }, (_, at) =>
      active.getLine(at).translateToString(true),
    );
    return lines.join('\n').trimEnd();
  };
  const shows = (pattern) =>
    until(
      () => pattern.test(text()) && text(),
      () => `${pattern} in:\n${text()}`,
    );
  return Object.assign(run, { shows });
}

describe('the live table', () => {
  it('shows each job and the budget, fits the screen, makes way for a question, and leaves no trace', async () => {
    const later = Array.from({ length: 6 }, (_, n) => [
      `later${n}`,
      { write_allowed: [`${n}.txt`], depends_on: ['b'] },
    ]);
    const p = project({
      jobs: { ...Object.fromEntries(later), a: 'a.txt', b: 'b.txt' },
      script: {
        a: {
          print: `Reading \u001b[2J${'很长'.repeat(60)}\n`,
          wait: ['stray', 'b'],
          write: { 'a.txt': '', 'x.txt': '' },
        },
        b: { write: { 'b.txt': '' }, signal: 'b', wait: 'never' },
      },
      programs: { stty: onPath('stty') },
    });
    const run = onScreen(p, '--yes', '--budget', '50', '--job-budget', '5');
    const shown = await run.shows(
      /\n {2}a +running +\d+ s +Reading.*…\n {2}b +running.*\n {2}and 4 more jobs$/,
    );
    assert.match(
      shown,
      /\ndemo: running \(0 of 8 jobs done\)\nBudget: \$0\.00 of \$50\.00 charged, \$10\.00 reserved, up to \$5\.00 a job\n {2}later0 +pending +waits for b\n/,
    );

    p.signal('stray');
    assert.doesNotMatch(await run.shows(/\[a\]pprove[^]*ater:$/), /jobs done/);
    run.child.stdin.write('d\r');
    assert.equal((await run.shows(/a landed[^]*1 of 8 jobs done/)).match(/jobs done/g).length, 1);
    run.child.stdin.write('\u0003');
    assert.equal((await run).code, 130);
    assert.doesNotMatch(await run.shows(/To go on/), /jobs done|Budget:/);
    assert.equal(p.git('diff', '--name-only', 'main', 'refs/shardyard/demo/jobs/b/1'), 'b.txt');
  });
});
