import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { inspect, isDeepStrictEqual } from 'node:util';
import { until } from '../support/project';
import { projectRoot } from '../support/scratch';

/** The extension ignores a click that reaches it within 600 ms of another, as the second half of a double click. */
const BETWEEN_CLICKS_MS = 650;

/** An element that is redrawn between being found and being measured has no box. */
export const boxOf = (locator) => until(() => locator.boundingBox());

/** A row that is in the page may lie under the pinned copies of its parents, or beyond the edge of its list. */
function isUncovered([row]) {
  if (!row) return false;
  const { x, y, width, height } = row.getBoundingClientRect();
  return row.contains(row.ownerDocument.elementFromPoint(x + width / 2, y + height / 2));
}

/** For what the page shows a moment after its cause: waits until `look` gives `expected`. */
export async function becomes(look, expected) {
  let seen;
  await until(
    async () => isDeepStrictEqual((seen = await look()), expected),
    () => `${inspect(expected)} from ${look}, which gives ${inspect(seen)}`,
  );
}

/** VS Code marks the holder of a page that lies over an editor. The frame's address tells less, and not every time. */
const IN_EDITOR = '[data-parent-flow-to-element-id^=webview-editor-element]';
const pageIn = (page, holder) =>
  page.frameLocator(`${holder} > iframe.webview`).frameLocator('#active-frame');
export const graphPage = (page) => pageIn(page, IN_EDITOR);

/** The parts of the workbench that click tests use, found as a user finds them: by their words. */
export function workbench(page) {
  const pane = (title) =>
    page.locator('.sidebar .pane', { has: page.locator('.pane-header', { hasText: title }) });
  const row = (title, name) => pane(title).getByRole('treeitem', { name }).first();
  const toast = (text) => page.locator('.notifications-toasts .notification-toast', { hasText: text });
  const dialog = page.locator('.monaco-dialog-box');
  const decisions = pageIn(page, `:not(${IN_EDITOR})`);
  const input = page.locator('.quick-input-box input');
  let widenedBy = 0;
  /** When the last click had surely reached the extension. Undefined until the page shows an effect of it. */
  let clickArrived = 0;
  /** Call this once the target is there, which shows that the click before has arrived. */
  async function unhurried(click) {
    clickArrived ??= Date.now();
    await page.waitForTimeout(Math.max(0, clickArrived + BETWEEN_CLICKS_MS - Date.now()));
    await click();
    clickArrived = undefined;
  }
  /** VS Code gives a command no argument while it redraws the row's parent. The command then asks for one. */
  async function onRow(item, action, outcome, click) {
    const question = page.locator('.quick-input-title:visible', { hasText: /^Which (job|run|plan|file)\?/ });
    for (let tries = 0; tries < 3; tries++) {
      await item.waitFor();
      await unhurried(click);
      await outcome.or(question).first().waitFor();
      clickArrived = Date.now();
      if (!(await question.isVisible())) return;
      await input.press('Escape');
      await question.waitFor({ state: 'hidden' });
    }
    throw new Error(`"${action}" never got its row.`);
  }
  async function dragSidebar(pixels) {
    const { x, y, width, height } = await page.locator('.part.sidebar').boundingBox();
    await page.mouse.move(x + width, y + height / 2);
    await page.mouse.down();
    await page.mouse.move(x + width + pixels, y + height / 2, { steps: 4 });
    await page.mouse.up();
  }
  /** A click is lost if VS Code is redrawing the row's parent just then. */
  async function setExpanded(item, expanded) {
    const done = item.and(page.locator(`[aria-expanded="${expanded}"]`));
    for (let tries = 1; !(await done.isVisible()); tries++) {
      await item.locator('.monaco-tl-twistie').click();
      await done.waitFor({ timeout: 3000 }).catch((error) => {
        if (tries === 5) throw error;
      });
    }
  }
  return {
    row,
    /** A card of the Decisions view. `press` clicks its buttons. */
    card: (text) => decisions.getByRole('article').filter({ hasText: text }).first(),
    decisions,
    /** Like `row`, but first scrolls to it. Rows that are out of sight are not in the page. */
    async reach(title, name) {
      const list = pane(title).getByRole('tree');
      let step = -1;
      await until(
        async () => {
          if (await row(title, name).evaluateAll(isUncovered)) return true;
          await list.hover({ position: { x: 4, y: 30 } });
          await page.mouse.wheel(0, ++step % 24 < 12 ? 120 : -120);
        },
        () => `the row ${name}`,
      );
      return row(title, name);
    },
    toast,
    dialog,
    pane,
    problem: (text) => page.locator('.markers-panel').getByRole('treeitem', { name: text }).first(),
    async openSidebar() {
      const tab = page.getByRole('tab', { name: /^Shardyard/ });
      await tab.waitFor();
      const open = tab.and(page.locator('[aria-expanded="true"]'));
      // A window that has just loaded may restore the sidebar between the look and the click, which then closes it.
      await until(async () => {
        if (await open.isVisible()) return true;
        await tab.click();
        return open.waitFor({ timeout: 5000 }).then(
          () => true,
          () => false,
        );
      });
    },
    async widenSidebar(pixels) {
      widenedBy += pixels;
      await dragSidebar(pixels);
    },
    async resetSidebar() {
      if (widenedBy !== 0) await dragSidebar(-widenedBy);
      widenedBy = 0;
    },
    toggle: (title) =>
      pane(title)
        .locator('.pane-header')
        .click({ position: { x: 10, y: 10 } }),
    collapse: (item) => setExpanded(item, false),
    expand: (item) => setExpanded(item, true),
    /** Clicks one of the buttons that a row shows under the pointer, and waits for `outcome`. */
    act: (item, action, outcome) =>
      onRow(item, action, outcome, async () => {
        const button = item.getByRole('button', { name: action, exact: true });
        // The row may move away from under the pointer.
        await until(
          () => item.hover().then(() => button.isVisible()),
          () => `the button "${action}"`,
        );
        await button.click();
      }),
    /** Picks from a row's context menu, and waits for `outcome`. */
    choose: (item, action, outcome) =>
      onRow(item, action, outcome, async () => {
        const menu = page.locator('.monaco-menu');
        const entry = page.getByRole('menuitem', { name: action });
        // An open menu does not learn of actions that the row gains.
        await until(
          async () => {
            await item.click({ button: 'right', position: { x: 80, y: 10 } });
            await menu.waitFor();
            return (await entry.isVisible()) || menu.getByRole('menu').press('Escape');
          },
          () => `the menu entry "${action}"`,
        );
        await entry.hover();
        await entry.press('Enter');
      }),
    pick: (text) => page.locator('.quick-input-list .monaco-list-row', { hasText: text }),
    status: (text) => page.locator('.part.statusbar').getByText(text),
    prompt: (title) => page.locator('.quick-input-widget:visible', { hasText: title }),
    /** The field of the open prompt or list. */
    input,
    async answer(text) {
      await input.fill(text);
      // A list appears before its entries do, and ignores Enter until then. A prompt has a message instead.
      await page
        .locator('.quick-input-message:visible, .quick-input-list .focused:visible')
        .first()
        .waitFor();
      await input.press('Enter');
    },
    async press(place, name) {
      const button = place.getByRole('button', { name, exact: true });
      const isModal = await button.evaluate((it) => !!it.closest('.monaco-dialog-box, .quick-input-widget'));
      if (!isModal) return unhurried(() => button.click());
      // An answer to a question starts no command, so it cannot be half of a double click.
      clickArrived ??= Date.now();
      await button.click();
    },
    async screenshot(name) {
      const folder = path.join(projectRoot, '.cache/screenshots');
      mkdirSync(folder, { recursive: true });
      await page.screenshot({ path: path.join(folder, `${name}.png`) });
    },
  };
}
