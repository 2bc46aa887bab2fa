import { existsSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { chromium } from 'playwright-core';
import { installVsix, startCodeServer } from '../../scripts/code-server.mjs';
import { codeServerProgram, headlessShellPath } from '../../scripts/tools.mjs';
import { installLastBuild } from './installed-extension';
import { bareEnvironment } from './programs';
import { until } from './project';
import { scratchFolder, writeFiles } from './scratch';

const QUIET_WORKBENCH = {
  'chat.disableAIFeatures': true,
  'extensions.ignoreRecommendations': true,
  'files.autoSave': 'off',
  // The built-in git extension and animations only take processor time from the tests.
  'git.enabled': false,
  'editor.cursorBlinking': 'solid',
  'workbench.reduceMotion': 'on',
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'typescript.disableAutomaticTypeAcquisition': true,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
};

const TIDY = {
  key: 'F9',
  command: 'runCommands',
  args: {
    commands: [
      'workbench.action.closeQuickOpen',
      'workbench.action.closePanel',
      'workbench.action.closeAllEditors',
      'notifications.clearAll',
    ],
  },
};

/** The others would start language servers for every file that a test opens. `git` declares the setting git.path. */
const BUILT_INS = `diff git git-base javascript json log markdown-basics python theme-defaults theme-seti
  typescript-basics yaml`.split(/\s+/);

/** A code-server of the user's own may be laid out otherwise, and then keeps all its extensions. */
function fewBuiltIns(more) {
  const all = path.resolve(codeServerProgram().at(-1), '../../../lib/vscode/extensions');
  if (!existsSync(all)) return [];
  const few = scratchFolder('built-ins');
  for (const name of BUILT_INS) symlinkSync(path.join(all, name), path.join(few, name));
  writeFiles(few, more);
  return ['--builtin-extensions-dir', few];
}

/**
 * A code-server and a browser page, with nothing open yet. The server has a bare environment, to which
 * `env` adds variables and `programs` (name to file) adds to PATH. `settings` and `keys` are the user's, and
 * `builtIns` has the files of more built-in extensions. It has the extension in `vsix`, or with `lastBuild` this one.
 */
export async function launchEditor({
  vsix,
  lastBuild = false,
  env = {},
  programs,
  settings,
  keys = [],
  builtIns = {},
  trusted = true,
  browserPath = headlessShellPath(),
  browserFlags = [],
} = {}) {
  const state = scratchFolder('editor');
  writeFiles(state, {
    'data/User/settings.json': JSON.stringify({ ...QUIET_WORKBENCH, ...settings }),
    'data/User/keybindings.json': JSON.stringify([TIDY, ...keys]),
  });
  const options = {
    env: { ...bareEnvironment(programs), ...env },
    args: [...fewBuiltIns(builtIns), ...(trusted ? ['--disable-workspace-trust'] : [])],
  };
  if (vsix) installVsix(state, vsix, options.env);
  if (lastBuild) installLastBuild(state);

  const browser = await chromium.launch({
    executablePath: browserPath,
    // With no graphics card, Chromium would emulate one.
    args: [
      '--disable-gpu',
      '--disable-software-rasterizer',
      '--no-proxy-server',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
      ...browserFlags,
    ],
  });
  const page = await browser.newPage({
    viewport: { width: 1400, height: 860 },
    // Otherwise the server compresses the whole workbench for each load.
    extraHTTPHeaders: { 'Accept-Encoding': 'identity' },
  });
  page.context().setDefaultTimeout(60_000);
  let server = await startCodeServer(state, options).catch(async (error) => {
    await browser.close();
    throw error;
  });
  const url = new URL(server.url);
  let address;

  const settle = async () => {
    await page.locator('.monaco-workbench .part.statusbar').waitFor();
    // A running job's spinner would have the page drawn sixty times a second.
    await page.addStyleTag({
      content: '*, ::before { animation: none !important; transition: none !important }',
    });
  };
  const load = () => page.goto(address).then(settle);
  const editor = {
    page,
    host: url.host,
    /** `query` names a `folder` or a `workspace` file. */
    open(query) {
      address = `${url}?${new URLSearchParams(query)}`;
      return load();
    },
    /** Unlike loading the address again, this has the workbench save its tabs first. */
    async reload() {
      await Promise.all([page.waitForEvent('load'), editor.runCommand('Developer: Reload Window')]);
      await settle();
    },
    /** Ends the server and its extension hosts without warning. What they detached runs on. */
    async stop() {
      await server?.stop();
      server = undefined;
      // The page would keep trying to reconnect, find the next server and put up a dialog.
      await page.goto('about:blank');
    },
    /** Starts the server again, on the same port and state, and opens the same folder. */
    async start() {
      server = await startCodeServer(state, { ...options, port: url.port });
      await load();
    },
    async restart() {
      await editor.stop();
      await editor.start();
    },
    /** Runs a command from the palette, by its title as shown there. */
    async runCommand(title) {
      const entry = page.locator('.quick-input-list').getByText(title, { exact: true }).first();
      // An open palette does not learn of the commands of an extension that is still loading.
      for (let tries = 1; ; tries++) {
        try {
          await page.keyboard.press('F1');
          await page.locator('.quick-input-box input').fill(`>${title}`, { timeout: 1000 * tries });
          await entry.waitFor({ timeout: 1000 * tries });
          break;
        } catch (error) {
          if (tries === 12) throw error;
          await page.keyboard.press('Escape');
        }
      }
      await entry.click();
    },
    /** Closes every editor, notification and list, and the panel. */
    async tidy() {
      const left = '.editor-group-container .tab, .notification-toast, .quick-input-widget, .part.panel';
      // A notification may arrive just after the others were closed.
      await until(
        async () => {
          await page.keyboard.press(TIDY.key);
          const gone = page
            .locator(left)
            .filter({ visible: true })
            .first()
            .waitFor({ state: 'hidden', timeout: 2000 });
          return gone.then(
            () => true,
            () => false,
          );
        },
        () => 'an empty workbench',
      );
    },
    async close() {
      await server?.stop();
      await browser.close();
    },
  };
  return editor;
}
