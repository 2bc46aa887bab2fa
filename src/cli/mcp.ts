import type { Command } from 'commander';
import { createRequire } from 'node:module';

export function addMcpCommand(program: Command): void {
  program
    .command('mcp')
    .description('serve check, dispatch, status, findings and review to a chat agent, over stdio')
    .action(() => {
      // Each server is a bundle of its own, so that no other command pays for loading the SDK.
      createRequire(__filename)(process.env.SHARDYARD_JOB ? './delegate.js' : './mcp.js');
    });
}
