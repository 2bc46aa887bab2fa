import { onPath } from '../../scripts/tools.mjs';
import { launchEditor } from '../support/code-server';
import { githubServer } from '../support/github-server';
import { modelProvider } from '../support/model-provider';
import { scratchFolder } from '../support/scratch';
import { signInTo } from '../support/sign-in';
import { workspaceFile } from '../support/workspace-file';
import { workbench } from './workbench';

/** Turns off what VS Code works out for each file, row or shell that a test shows, and that no test reads. */
const PLAIN = {
  'breadcrumbs.enabled': false,
  'editor.bracketPairColorization.enabled': false,
  'editor.colorDecorators': false,
  'editor.experimental.asyncTokenization': false,
  'editor.folding': false,
  'editor.guides.indentation': false,
  'editor.links': false,
  'editor.matchBrackets': 'never',
  'editor.maxTokenizationLineLength': 1,
  'editor.occurrencesHighlight': 'off',
  'editor.stickyScroll.enabled': false,
  'editor.unicodeHighlight.ambiguousCharacters': false,
  'editor.unicodeHighlight.invisibleCharacters': false,
  'editor.wordBasedSuggestions': 'off',
  'terminal.integrated.shellIntegration.enabled': false,
  'workbench.editor.languageDetection': false,
  'workbench.hover.delay': 600_000,
};

const SETTINGS = {
  // The theme follows the browser's, which can change while a dialog or a list is open.
  'window.autoDetectColorScheme': true,
  'workbench.preferredDarkColorTheme': 'Dark Modern',
  'workbench.preferredLightColorTheme': 'Light Modern',
  'editor.minimap.enabled': false,
  'remote.autoForwardPorts': false,
  // On a canvas, a terminal's text cannot be read.
  'terminal.integrated.gpuAcceleration': 'off',
  ...(!process.env.SHARDYARD_SCREENSHOTS && PLAIN),
};

/** A page that lives for minutes, on shared cores, does not repay V8's optimizers or Chromium's helper processes. */
const BROWSER_FLAGS = [
  '--js-flags=--max-optimized-bytecode-size=0 --no-maglev --no-flush-bytecode --single-threaded-gc --min-semi-space-size=32 --initial-old-space-size=400',
  '--in-process-gpu',
  '--num-raster-threads=1',
  '--disable-site-isolation-trials',
];

/** A notification fades after ten seconds or so, and on a busy machine a test may take longer to answer it. */
const KEEP_TOASTS = `{
  const later = setTimeout;
  window.setTimeout = (act, ms, ...rest) =>
    ms >= 10000 && String(act).includes('removeToast') ? 0 : later(act, ms, ...rest);
}`;

/** The one editor of all click tests in this process, and its workbench. Both are set once a suite has begun. */
export let editor, ui;
/** The loopback server that the editor takes for GitHub. It has a sign-in there, and no GH_TOKEN. */
export let github;
/** The editor's scripted language models. It has none until a test offers some. */
export const provider = modelProvider();
/** What the page shows, unless it has to be loaded afresh. */
let workspace;
let launchedWith;

after(async function () {
  this.timeout(60_000);
  await editor?.close();
  github?.close();
});

/**
 * Declares a suite of click tests. Each test starts with `show` or `openAlone`. A suite with `options` for
 * `launchEditor` replaces the editor, so its file should sort last.
 */
export function describeClicks(title, tests, options) {
  describe(title, function () {
    this.timeout(240_000);
    before(async () => {
      if (editor && options === launchedWith) return;
      await editor?.close();
      github ??= await githubServer();
      const { settings, ...account } = signInTo(github);
      editor = await launchEditor({
        lastBuild: true,
        browserFlags: BROWSER_FLAGS,
        ...account,
        builtIns: { ...account.builtIns, ...provider.files },
        // Saves each runner compiling the CLI again.
        env: { ...account.env, NODE_COMPILE_CACHE: scratchFolder('bytecode') },
        programs: { npm: onPath('npm') },
        ...options,
        settings: { ...SETTINGS, ...settings, ...options?.settings },
      });
      await editor.page.emulateMedia({ colorScheme: 'dark' });
      await editor.page.addInitScript(KEEP_TOASTS);
      [ui, workspace, launchedWith] = [workbench(editor.page), undefined, options];
    });
    afterEach(async function () {
      // The window lets go of its projects while the next test makes its own.
      if (this.currentTest.state === 'passed') return workspace?.hold();
      workspace = undefined;
      await ui.screenshot(`failed-${this.currentTest.title.replace(/\W+/g, '-').slice(0, 60)}`);
    });
    tests();
  });
}

/** VS Code misses a write to the workspace file while it reads that file, or before it watches it. */
async function swapFolders(folders, state) {
  workspace.hold(...folders);
  const again = setInterval(() => workspace.hold(...folders), 2000);
  const noRepository = ui.pane('Plans').getByText('Shardyard works in a git repository.');
  await noRepository.waitFor({ state }).finally(() => clearInterval(again));
}

/** Makes `folders`, which lie in repositories, the only projects of the window, with the sidebar open and nothing left of the last test. */
export async function show(...folders) {
  if (workspace) {
    await ui.openSidebar();
    await swapFolders([], 'visible');
    await ui.resetSidebar();
    await editor.tidy();
    if (folders.length > 0) await swapFolders(folders, 'hidden');
  } else {
    workspace = workspaceFile();
    workspace.hold(...folders);
    await editor.open({ workspace: workspace.file });
  }
  await ui.openSidebar();
}

/** Like `show`, for a page that a test has taken elsewhere. */
export function showAfresh(...folders) {
  workspace = undefined;
  return show(...folders);
}

/** Loads a new window on `folder` alone. It costs seconds, so it is for tests of start-up and restarts. */
export async function openAlone(folder) {
  workspace = undefined;
  await editor.open({ folder });
}

/** Takes a picture in a light and a dark theme, when SHARDYARD_SCREENSHOTS is set. */
export async function inBothThemes(name) {
  if (!process.env.SHARDYARD_SCREENSHOTS) return;
  for (const [colorScheme, look] of Object.entries({ light: 'vs', dark: 'vs-dark' })) {
    await editor.page.emulateMedia({ colorScheme });
    await editor.page.locator(`.monaco-workbench.${look}`).waitFor();
    await editor.page.mouse.move(700, 850);
    await editor.page.waitForTimeout(1000);
    await ui.screenshot(`${name}-${colorScheme}`);
  }
}
