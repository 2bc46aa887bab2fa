// Usage: run-host-suite.ts SUITE... TITLE TALLY
// Runs mocha suites, one after another, inside the extension host of one real VS Code.
// Only tests with TITLE in their title run. It may be empty.
import { runTests } from '@vscode/test-electron';
import { build, transform } from 'esbuild';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { canProvideCodeServer, ruffPath, toolCache } from '../../scripts/tools.mjs';
import { launchEditor } from './code-server';
import { bareEnvironment } from './programs';
import { projectRoot, scratchFolder } from './scratch';
import { workspaceFile } from './workspace-file';

const suites = process.argv.slice(2, -2).map((file) => path.resolve(file));
const [fgrep, tally] = process.argv.slice(-2);
const entry = path.join(__dirname, 'host-entry.cjs');

/** Each file keeps its own folder in the bundle, so that the helpers still find the project. */
const keepFolders = {
  name: 'keep-folders',
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.(ts|mjs)$/ }, async ({ path: file }) => {
      const folder = JSON.stringify(path.dirname(file));
      const define = { __dirname: folder, 'import.meta.dirname': folder };
      return { contents: (await transform(readFileSync(file), { loader: 'ts', define })).code };
    }),
};

async function inCodeServer(workspace, env) {
  const editor = await launchEditor({ env });
  try {
    let exited;
    const code = new Promise((resolve) => (exited = resolve));
    await editor.page.exposeFunction('codeAutomationExit', exited);
    await editor.page.exposeFunction('codeAutomationLog', () => undefined);
    const remote = (file) => `vscode-remote://${editor.host}${pathToFileURL(file).pathname}`;
    const payload = [
      ['extensionDevelopmentPath', remote(projectRoot)],
      ['extensionTestsPath', remote(entry)],
    ];
    await editor.open({ workspace, payload: JSON.stringify(payload) });
    return await code;
  } finally {
    await editor.close();
  }
}

function onDesktop(workspace, env) {
  const { PATH, HOME, SHARDYARD_HOME } = bareEnvironment();
  return runTests({
    cachePath: path.join(toolCache, 'vscode'),
    extensionDevelopmentPath: projectRoot,
    extensionTestsPath: entry,
    extensionTestsEnv: { ...env, PATH, HOME, USERPROFILE: HOME, SHARDYARD_HOME, VSCODE_CLI: '1' },
    launchArgs: [
      workspace,
      '--disable-extensions',
      `--user-data-dir=${scratchFolder('editor')}`,
      `--extensions-dir=${scratchFolder('extensions')}`,
    ],
  });
}

async function main() {
  const editors = new Map([
    ['code-server', inCodeServer],
    ['desktop', onDesktop],
  ]);
  const name = process.env.SHARDYARD_EDITOR || (canProvideCodeServer() ? 'code-server' : 'desktop');
  if (!editors.has(name)) throw new Error(`SHARDYARD_EDITOR is "${name}". Use code-server or desktop.`);

  // VS Code gives a file the extension's own API object only when it lies in the extension's folder.
  mkdirSync(path.join(projectRoot, '.cache'), { recursive: true });
  const folder = mkdtempSync(path.join(projectRoot, '.cache/host-'));
  const [bundle, log] = [path.join(folder, 'suite.cjs'), path.join(folder, 'log')];
  writeFileSync(log, `In the extension host of ${name}:\n`);
  process.on('exit', () => {
    console.log(readFileSync(log, 'utf8'));
    rmSync(folder, { recursive: true });
  });
  await build({
    stdin: {
      contents: suites.map((file) => `require(${JSON.stringify(file)});`).join(''),
      resolveDir: projectRoot,
    },
    outfile: bundle,
    bundle: true,
    platform: 'node',
    external: ['vscode'],
    plugins: [keepFolders],
    logLevel: 'silent',
  });
  const env = {
    SHARDYARD_HOST_SUITE: JSON.stringify({ bundle, log, tally, fgrep }),
    SHARDYARD_RUFF: ruffPath(),
  };
  return editors.get(name)(workspaceFile().file, env);
}

main().then(process.exit, (error) => {
  console.error(error.message);
  process.exit(1);
});
