import { launchEditor, packageExtension } from '../support/code-server';
import { workspaceFile } from '../support/workspace-file';
import { workbench } from './workbench';

const SETTINGS = { 'workbench.colorTheme': 'Default Dark Modern', 'editor.minimap.enabled': false };

/** The one editor of all click tests in this process, and its workbench. Both are set once a suite has begun. */
export let editor, ui;
/** What the page shows, unless it has to be loaded afresh. */
let workspace;

after(async function () {
  this.timeout(60_000);
  await editor?.close();
});

/** Declares a suite of click tests. Each test starts with `show` or `openAlone`. */
export function describeClicks(title, tests) {
  describe(title, function () {
    this.timeout(240_000);
    before(async () => {
      editor ??= await launchEditor({ vsix: packageExtension(), settings: SETTINGS });
      ui ??= workbench(editor.page);
    });
    afterEach(async function () {
      if (this.currentTest.state !== 'failed') return;
      workspace = undefined;
      await ui.screenshot(`failed-${this.currentTest.title.replace(/\W+/g, '-').slice(0, 60)}`);
    });
    tests();
  });
}

/** Makes `folder` the only project of the window, with the sidebar open and nothing left of the last test. */
export async function show(folder) {
  if (workspace) {
    workspace.hold();
    await ui.pane('Plans').getByText('Shardyard works in a git repository.').waitFor();
    await ui.resetSidebar();
    await editor.tidy();
    workspace.hold(folder);
  } else {
    workspace = workspaceFile();
    workspace.hold(folder);
    await editor.open({ workspace: workspace.file });
  }
  await ui.openSidebar();
}

/** Loads a new window on `folder` alone. It costs seconds, so it is for tests of start-up and restarts. */
export async function openAlone(folder) {
  workspace = undefined;
  await editor.open({ folder });
}
