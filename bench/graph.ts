// The graph with 1,000 jobs: the page in Chromium, and the reading of a long journal for its timeline.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { chromium } from 'playwright-core';
import { chromiumPath } from '../scripts/tools.mjs';
import { Timeline } from '../src/run/store/timeline';
import { Run } from '../src/run/store/run';
import { attempt, landing, timedJournal } from '../test/run/timed-journal';

const JOBS = 1000;
const places = [...Array(JOBS).keys()];
let seed = 1;
const below = (limit) => (seed = (seed * 16807) % 2147483647) % limit;
const SHAPES = {
  independent: () => [],
  'one chain': (at) => (at ? [at - 1] : []),
  'fan out and in': (at) => (at === JOBS - 1 ? places.slice(0, -1) : at ? [0] : []),
  '40 phases of 25': (at) => places.slice(Math.max(0, at - (at % 25) - 25), at - (at % 25)),
  random: (at) => (at < 10 ? [] : [below(at), below(at)]),
};

async function readJournal(folder) {
  const run = new Run({ commonDir: folder }, 'bench');
  const write = timedJournal(
    run,
    places.map((at) => ({ id: `j${at}` })),
  );
  for (const at of places) {
    const job = `j${at}`;
    const gate = [at + 1, 'gate-finished', { job, gate: 'lint', problems: [], unchecked: [] }];
    write(
      [at, 'job-started', { job }],
      ...attempt(job, at, at + 1),
      ...Array(16).fill(gate),
      landing(job, at + 1),
    );
  }
  const timeline = new Timeline(run);
  let [longest, since] = [0, process.cpuUsage()];
  let turn = setImmediate(function look() {
    const { user, system } = process.cpuUsage(since);
    [longest, since] = [Math.max(longest, (user + system) / 1000), process.cpuUsage()];
    turn = setImmediate(look);
  });
  await timeline.catchUp();
  clearImmediate(turn);
  console.log(`${timeline.state.events} journal entries: longest slice ${longest.toFixed(0)} ms of CPU`);
  return timeline;
}

async function draw(browser, name, jobs) {
  const page = await browser.newPage({ viewport: { width: 1100, height: 800 } });
  await page.evaluate(
    'window.acquireVsCodeApi = () => ({ postMessage() {}, getState() {}, setState() {} }); 0',
  );
  await page.addStyleTag({ path: 'media/graph.css' });
  await page.addStyleTag({ path: 'media/graph-timeline.css' });
  await page.addScriptTag({ path: 'dist/graph.js' });
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const spent = async () =>
    (await session.send('Performance.getMetrics')).metrics.find((it) => it.name === 'TaskDuration').value;
  const time = async (act) => {
    const before = await spent();
    await act();
    await page.evaluate('new Promise((done) => requestAnimationFrame(() => setTimeout(done)))');
    return `${(((await spent()) - before) * 1000).toFixed(0)} ms`;
  };
  const heading = {
    address: { root: '', kind: 'run', name },
    title: name,
    phase: '',
    tone: 'done',
    ids: jobs.map((it) => it.id),
  };
  const send = (changed) => () =>
    page.evaluate(`postMessage(${JSON.stringify({ ...heading, changed })}, '*')`);
  const first = await time(send(jobs));
  if ((await page.locator('.job').count()) !== JOBS) throw new Error(`${name} was not drawn.`);
  const update = await time(send([{ ...jobs[0], status: 'failed' }]));
  await page.keyboard.press('Home');
  const key = await time(() => page.keyboard.press('ArrowDown'));
  const timeline = await time(() => page.evaluate('document.getElementById("timeline-tab").click()'));
  console.log(`${name.padEnd(18)}first ${first}, update ${update}, key ${key}, timeline ${timeline}`);
  await page.close();
}

async function main() {
  const folder = mkdtempSync(path.join(tmpdir(), 'graph-'));
  const timeline = await readJournal(folder);
  rmSync(folder, { recursive: true });
  const browser = await chromium.launch({ executablePath: chromiumPath(), args: ['--disable-gpu'] });
  for (const [name, needsOf] of Object.entries(SHAPES)) {
    const jobs = places.map((at) => ({
      id: `j${at}`,
      title: `Job ${at}`,
      status: 'done',
      detail: '',
      open: false,
      needs: needsOf(at).map((it) => `j${it}`),
      spans: timeline.spansOf(`j${at}`),
    }));
    await draw(browser, name, jobs);
  }
  await browser.close();
}

void main();
