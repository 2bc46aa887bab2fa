import path from 'node:path';
import { AS_NODE, GUARD_PROGRAM } from '../guard/command';
import type { TaskFile } from './task-file';

export const SERVER_NAME = 'shardyard';
export const DELEGATE_PROGRAM = path.join(path.dirname(GUARD_PROGRAM), 'delegate.js');

/** How an agent starts the MCP server of its call. Some pass on none of their own environment. */
export const delegateServer = ({ file }: TaskFile) => ({
  command: process.execPath,
  args: [DELEGATE_PROGRAM],
  env: { ...AS_NODE, SHARDYARD_DELEGATE: file },
});
