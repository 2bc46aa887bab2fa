import type { Command } from 'commander';
import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { pathWithin, unlessMissing } from '../../base/files';
import { poolHome } from '../../git/pool/pool';

/** Codex hides its environment from MCP servers, so the current folder is checked too. */
function isInsideJob(): boolean {
  const worktrees = unlessMissing(() => realpathSync.native(path.join(poolHome(), 'worktrees')));
  const isInPool = worktrees !== undefined && pathWithin(worktrees, process.cwd()) !== undefined;
  return isInPool || process.env.SHARDYARD_JOB !== undefined;
}

export function addMcpCommand(program: Command): void {
  program
    .command('mcp [folder]')
    .description('let a chat agent use Shardyard: an MCP server on stdio')
    .action((folder: string | undefined) => {
      // Each server is a bundle of its own, so that no other command pays for loading the SDK.
      const load = createRequire(__filename);
      if (isInsideJob()) load('./delegate.js');
      else {
        const { serveChat } = load('./mcp.js') as { serveChat: (folder: string, cli: string) => void };
        serveChat(path.resolve(folder ?? '.'), path.join(__dirname, 'cli.js'));
      }
    });
}
