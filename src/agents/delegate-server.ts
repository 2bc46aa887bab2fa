import path from 'node:path';
import { GUARD_PROGRAM } from './guard-command';
import type { TaskFile } from './delegation';

export const SERVER_NAME = 'shardyard';
export const DELEGATE_PROGRAM = path.join(path.dirname(GUARD_PROGRAM), 'delegate.js');

/** How an agent starts the MCP server of its call. Some pass on none of their own environment. */
export const delegateServer = ({ file }: TaskFile) => ({
  command: process.execPath,
  args: [DELEGATE_PROGRAM],
  // Under the editor, our Node is Electron.
  env: { ELECTRON_RUN_AS_NODE: '1', SHARDYARD_DELEGATE: file },
});
