// The MCP server of one agent call, built as dist/delegate.js. It offers `delegate`, or no tool at all.
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { version } from '../../package.json';
import { SERVER_NAME } from '../agents/delegation/server';
import { TaskFile } from '../agents/delegation/task-file';
import { delegatedTaskSchema, type DelegationOffer } from '../base/delegation';
import { count, listSome, paragraphs } from '../base/text';
import { delegationFault } from '../plan/delegation';

const describe = ({ allow, deny, children }: DelegationOffer) =>
  paragraphs(
    'Hands one part of your job to a child agent. Children start from your files as they are, work in parallel, ' +
      'and their changes are merged into yours. Use it only for large parts that are independent of each other.',
    'Delegating ends your attempt. First write what the children depend on, then call this once for each task, ' +
      'all in one turn, and then end your turn. You are called again with the results.',
    `You may delegate up to ${count(children, 'task')}. No two may share a file, and each must stay within: ` +
      `${listSome(allow, 30)}${deny.length > 0 ? `, except ${listSome(deny, 30)}` : ''}.`,
  );

function addDelegate(server: McpServer, tasks: TaskFile): void {
  const offer = tasks.offer();
  server.registerTool(
    'delegate',
    {
      title: 'Delegate a task',
      description: describe(offer),
      inputSchema: delegatedTaskSchema,
      annotations: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
    },
    // Synchronous, so that each of several calls is checked against all before it.
    (task) => {
      const earlier = tasks.read();
      const fault = delegationFault(offer, earlier, task);
      if (fault) return { isError: true, content: [{ type: 'text', text: `Not delegated. ${fault}` }] };
      tasks.add(task);
      const text =
        `Task ${earlier.length + 1} is delegated. Unless you have another to delegate, you must now end your turn: ` +
        'do no more work and do not wait. You will be called again with the results.';
      return { content: [{ type: 'text', text }] };
    },
  );
}

serveStdio(() => {
  const server = new McpServer({ name: SERVER_NAME, version }, { capabilities: { tools: {} } });
  const file = process.env.SHARDYARD_DELEGATE;
  if (file) addDelegate(server, new TaskFile(file));
  return server;
});
