import assert from 'node:assert/strict';
import { project, until } from '../support/project';
import { describeClicks, editor, inBothThemes, show, ui } from './shared-window';

const PLAN = 'docs/plans/2026-12-01-notes.md';
const HOSTILE = '<img src=x onerror=alert(1)> $(bug) [run](command:x) \u001b[31m';

const task = (number, title, file) => `### Task ${number}: ${title}\n\n**Files:**\n- Create: \`${file}\`\n\n`;
const planOf = (...tasks) => `# Notes Implementation Plan\n\n${tasks.join('')}`;
const job = (title, file, ...depends_on) => ({ title, write_allowed: [file], depends_on });
const JOBS = {
  schema: job('Define the schema', 'schema.js'),
  styles: job('Style the pages', 'pages.css'),
  store: job('Store the notes', 'store.js', 'schema'),
  search: job('Index for search', 'search.js', 'schema'),
  api: job('Serve the API', 'api.js', 'schema', 'store'),
  pages: job('Render the pages', 'pages.js', 'styles', 'api', 'search'),
  manual: job('Write the manual', 'manual.md', 'api'),
};

const graph = () => editor.page.frameLocator('iframe.webview').frameLocator('#active-frame');
const option = (name) => graph().getByRole('option', { name });
const focused = () => graph().locator(':focus').getAttribute('data-job');
const showGraph = (row) => ui.act(row, 'Show graph', editor.page.getByRole('tab', { name: /^Graph: / }));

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
    await option(/^task-3: Finish, pending, on the critical path, after task-2/).waitFor();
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
    const { keyboard } = editor.page;
    const dispatch = repo.start(['dispatch', 'plan.yaml']);
    await show(repo.dir);
    await showGraph(ui.row('Runs', /^demo/));
    await option(/^api: Serve the API, running/).waitFor();
    await option(/^pages: .*pending, waits for api, search/).waitFor();
    const arrows = await graph().locator('path.needs').getAttribute('d');
    assert.equal(arrows.match(/M/g).length, 7, 'schema to api is implied');

    await option(/^styles:/).click();
    await ui
      .row('Runs', /^styles:/)
      .and(editor.page.getByRole('treeitem', { selected: true }))
      .waitFor();
    await inBothThemes('graph-running');
    await graph().getByRole('button', { name: 'Fit' }).click();
    await keyboard.press('Tab');
    assert.equal(await focused(), 'styles');
    for (const [key, reached] of [
      ['ArrowRight', 'pages'],
      ['Home', 'schema'],
      ['End', 'manual'],
      ['ArrowLeft', 'api'],
    ]) {
      await keyboard.press(key);
      assert.equal(await focused(), reached);
    }
    await keyboard.press('Enter');
    await ui
      .row('Runs', /^api:/)
      .and(editor.page.getByRole('treeitem', { selected: true }))
      .waitFor();

    const width = async () => (await option(/^api:/).boundingBox()).width;
    const fitted = await width();
    for (let times = 0; times < 3; times++) await keyboard.press('+');
    assert.ok((await width()) > fitted * 1.9);
    const scrolled = () =>
      graph()
        .getByRole('tabpanel')
        .evaluate((it) => it.scrollLeft);
    const [before, box] = [await scrolled(), await option(/^store:/).boundingBox()];
    await editor.page.mouse.move(box.x + box.width - 10, box.y + 10);
    await editor.page.mouse.down();
    await editor.page.mouse.move(box.x + box.width - 110, box.y + 10, { steps: 2 });
    await editor.page.mouse.up();
    assert.equal(Math.round((await scrolled()) - before), 100);

    repo.signal('go');
    assert.equal((await dispatch).code, 3);
    await option(/^api: .*blocked/).waitFor();
    await graph().getByRole('tab', { name: 'Graph' }).press('ArrowRight');
    await graph()
      .getByText(/^Saved [\d.]+s: work took .* in sequence$/)
      .waitFor();
    assert.equal(
      await option(/^store:/)
        .locator('.bar.agent')
        .count(),
      2,
    );
    assert.equal(
      await option(/^store:/)
        .locator('.bar.gates.failed')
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
    await until(async () => Math.round((await scrolled()) - before) === 100);
    assert.ok((await width()) > fitted * 1.9);
  });
});
