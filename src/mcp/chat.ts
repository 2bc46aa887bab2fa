// The MCP server for chat agents, built as dist/mcp.js.
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { version } from '../../package.json';
import { SERVER_NAME } from '../agents/delegation/server';
import { addCheckTool } from './check';
import { addDraftTool } from './drafting';
import { Runners } from './runners';
import { addFindingsTool } from './findings';
import { addAnswerTool } from './questions';
import { addStartingTools } from './starting';
import { addStatusTool } from './status';

const instructions =
  'Shardyard has several coding agents build an implementation plan at once, and reviewers from several vendors ' +
  'read the result. The usual way is plan or check, dispatch, status with wait_seconds, and findings; review reads a change ' +
  "that has no plan. Approving a write outside a job's scope, overriding a review and applying a run are the " +
  "user's alone: tell them, and do not try by shell or by editing files.";

/** `cli` is the program that runs a run. */
export function serveChat(folder: string, cli: string): void {
  const runners = new Runners(folder, cli);
  serveStdio(() => {
    const server = new McpServer({ name: SERVER_NAME, title: 'Shardyard', version }, { instructions });
    for (const add of [
      addDraftTool,
      addCheckTool,
      addStartingTools,
      addStatusTool,
      addAnswerTool,
      addFindingsTool,
    ])
      add(server, runners);
    return server;
  });
}
