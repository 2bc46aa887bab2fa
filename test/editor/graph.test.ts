import assert from 'node:assert/strict';
import { project, until } from '../support/project';
import { describeClicks, editor, inBothThemes, show, ui } from './shared-window';
import { atSize } from './window-size';
import { becomes, boxOf, graphPage } from './workbench';

const PLAN = 'docs/plans/2026-12-01-notes.md';
const HOSTILE = '<img src=x onerror=alert(1)> $(bug) [run](command:x) \u001b[31m';

const task = (number, title, file) => `### Task ${number}: ${title}\n\n**Files:**\n- Create: \`${file}\`\n\n`;
const planOf = (...tasks) => `# Notes Implementation Plan\n\n${tasks.join('')}`;
const job = (title, file, ...depends_on) => ({ title, write_allowed: [file], depends_on });
const JOBS = {
  schema: job('Define the notes schema with tags, owners and soft deletion', 'schema.js'),
  styles: job('Style the list and editor pages for light and dark themes', 'pages.css'),
  store: job('Store notes in SQLite with migrations and optimistic locking', 'store.js', 'schema'),
  search: job('Index titles and bodies for ranked, typo-tolerant searching', 'search.js', 'schema'),
  api: job('Serve the REST API for notes with paging and rate limiting', 'api.js', 'schema', 'store'),
  pages: job(
    'Render the list, editor and search pages on top of the API',
    'pages.js',
    'styles',
    'api',
    'search',
  ),
  manual: job('Write the manual for self-hosting, backups and the REST API', 'manual.md', 'api'),
};

const graph = () => graphPage(editor.page);
const option = (name) => graph().getByRole('option', { name });
/** Unlike `:focus`, this holds while the workbench has the focus. */
const focused = () =>
  graph()
    .locator('body')
    .evaluate((it) => it.ownerDocument.activeElement.dataset.job);
const showGraph = (row) => ui.act(row, 'Show graph', editor.page.getByRole('tab', { name: /^Graph: / }));

/** The texts that are cut off, scrolled out to the side, or smaller than the editor's small size. */
const hardToRead = () =>
  graph()
    .locator('.job .title, .job .badge, .legend span, .ruler .tick')
    .evaluateAll((all) =>
      all.flatMap((it) => {
        const { width, right } = it.getBoundingClientRect();
        const size =
          (parseFloat(it.ownerDocument.defaultView.getComputedStyle(it).fontSize) * width) / it.offsetWidth;
        const isCut =
          it.matches('.title') && (it.scrollHeight > it.clientHeight + 2 || it.scrollWidth > it.clientWidth);
        return size < 11.5 || isCut || right > it.ownerDocument.body.clientWidth ? it.textContent : [];
      }),
    );
const allReadable = () => becomes(hardToRead, []);

async function resize(width) {
  await editor.page.setViewportSize({ width, height: 800 });
  await until(async () => (await boxOf(graph().locator('body'))).width < width - 300);
}

describeClicks('the graph', () => {
  let repo;
  const tasks = [task(1, 'Start', 'a.js'), task(2, HOSTILE, 'b.js')];

  before(() => {
    repo = project({
      jobs: JOBS,
      files: { [PLAN]: planOf(...tasks) },
      script: {
        store: [{ write: { 'store.js': 'let let' } }, { write: { 'store.js': '' } }],
        search: { write: { 'search.js': '' }, wait: 'go' },
        api: { write: { 'api.js': '', 'stray.txt': '' }, wait: 'go' },
      },
    });
  });

  atSize(1280, 800);

  it("draws a plan as plain text, follows its edits and opens a task's line", async () => {
    await show(repo.dir);
    await showGraph(ui.row('Plans', /^notes/));
    await option(/^task-2:/).click();
    assert.match(
      await option(/^task-2:/).innerText(),
      /<img src=x onerror=alert\(1\)> \$\(bug\) .*\\u001b\[31m/,
    );
    assert.equal(await graph().locator('img, a').count(), 0);
    await editor.page.locator('.editor-instance .active-line-number', { hasText: /^8$/ }).waitFor();

    repo.write({ [PLAN]: planOf(...tasks, task(3, 'Finish', 'b.js')) });
    await option(/^task-3: Finish, to do, on the longest chain, after task-2/).waitFor();
    await inBothThemes('graph-plan');

    const policed = await graph()
      .locator('body')
      .evaluate((body) => {
        const hidden = body.appendChild(body.ownerDocument.createElement('p'));
        hidden.setAttribute('style', 'z-index: 7');
        const inlineStyle = hidden.style.zIndex;
        try {
          hidden.innerHTML = '<b></b>';
        } catch (error) {
          return [inlineStyle, error.name];
        }
      });
    assert.deepEqual(policed, ['', 'TypeError']);
  });

  it('follows a run, works by keyboard, selects a job and keeps its place while hidden', async () => {
    const dispatch = repo.start(['dispatch', 'plan.yaml']);
    await show(repo.dir);
    await showGraph(ui.row('Runs', /^demo/));
    await option(/^api: .*, running/).waitFor();
    await option(/^pages: .*waiting, waits for api, search/).waitFor();
    const arrows = await graph().locator('path.needs').getAttribute('d');
    assert.equal(arrows.match(/M/g).length, 7, 'schema to api is implied');

    await allReadable();
    await inBothThemes('graph-running');

    await option(/^styles:/).click();
    await ui
      .row('Runs', /^styles:/)
      .and(editor.page.getByRole('treeitem', { selected: true }))
      .waitFor();
    await graph().getByRole('button', { name: 'Fit' }).click();
    await graph().getByRole('button', { name: 'Fit' }).press('Tab');
    await becomes(focused, 'styles');
    for (const [from, key, reached] of [
      ['styles', 'ArrowRight', 'pages'],
      ['pages', 'Home', 'schema'],
      ['schema', 'End', 'manual'],
      ['manual', 'ArrowLeft', 'api'],
    ]) {
      await option(new RegExp(`^${from}:`)).press(key);
      await becomes(focused, reached);
    }
    await option(/^api:/).press('Enter');
    await ui
      .row('Runs', /^api:/)
      .and(editor.page.getByRole('treeitem', { selected: true }))
      .waitFor();

    const width = async () => (await boxOf(option(/^api:/))).width;
    const fitted = await width();
    for (let times = 0; times < 3; times++) await option(/^api:/).press('+');
    await until(async () => (await width()) > fitted * 1.9);
    const scrolled = () =>
      graph()
        .getByRole('tabpanel')
        .evaluate((it) => it.scrollLeft);
    const [before, box] = [await scrolled(), await boxOf(option(/^store:/))];
    await editor.page.mouse.move(box.x + box.width - 10, box.y + 10);
    await editor.page.mouse.down();
    await editor.page.mouse.move(box.x + box.width - 110, box.y + 10, { steps: 2 });
    await editor.page.mouse.up();
    const dragged = async () => Math.round((await scrolled()) - before);
    await becomes(dragged, 100);

    repo.signal('go');
    assert.equal((await dispatch).code, 3);
    await option(/^api: .*needs you/).waitFor();
    await graph().getByRole('tab', { name: 'Graph' }).press('ArrowRight');
    await graph().getByRole('heading', { name: 'Waiting for your decision' }).waitFor();
    await graph().locator('.reason', { hasText: 'api: wrote outside its scope: stray.txt' }).waitFor();
    assert.equal(
      await graph()
        .getByText(/^Saved/)
        .count(),
      0,
    );
    const waited = () => option(/^api:/).locator('.bar.decision').getAttribute('title');
    const atFirst = await waited();
    await until(async () => (await waited()) !== atFirst);
    await allReadable();
    assert.equal(
      await option(/^store:/)
        .locator('.bar.agent')
        .count(),
      2,
    );
    assert.equal(
      await option(/^store:/)
        .locator('.bar.failed')
        .count(),
      1,
    );
    await inBothThemes('graph-timeline');

    await ui.row('Plans', /^notes/).click();
    await editor.page.locator('.editor-instance .view-line', { hasText: 'Implementation' }).waitFor();
    await editor.page.getByRole('tab', { name: /^Graph: demo/ }).click();
    await graph().getByRole('tab', { name: 'Timeline', selected: true }).waitFor();
    await graph()
      .getByRole('option', { name: /^store:/, selected: true })
      .waitFor();
    await graph().getByRole('tab', { name: 'Graph' }).click();
    await becomes(dragged, 100);
    await until(async () => (await width()) > fitted * 1.9);

    await graph().getByRole('button', { name: 'Fit' }).click();
    await resize(810);
    await graph().locator('.dag[data-flow=stacked]').waitFor();
    await allReadable();
    await inBothThemes('graph-narrow');
    await graph().getByRole('tab', { name: 'Timeline' }).click();
    await allReadable();
    const tracks = await graph()
      .locator('.track, .backdrop')
      .evaluateAll((all) => all.map((it) => it.getBoundingClientRect()).map(({ x, width }) => [x, width]));
    assert.equal(new Set(tracks.map(String)).size, 1, 'the ruler and all rows have one scale');
    assert.ok(tracks[0][1] > 400);
    await inBothThemes('graph-narrow-timeline');

    await repo.exits(0, 'approve', 'demo', 'api');
    await repo.exits(0, 'dispatch', 'demo');
    await graph()
      .getByText(/^Saved [\d.]+s: work took /)
      .waitFor();
  });
});
