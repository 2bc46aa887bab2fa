import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { openInEditor, runInTerminal } from './demo.mjs';
import { ensureInstalled, projectRoot } from './install.mjs';

try {
  const { values } = parseArgs({ options: { editor: { type: 'boolean' } } });
  ensureInstalled(projectRoot);
  await import('../esbuild.mjs');
  const scratch = realpathSync(mkdtempSync(path.join(tmpdir(), 'shardyard-example-')));
  process.exitCode = await (values.editor ? openInEditor : runInTerminal)(scratch);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
