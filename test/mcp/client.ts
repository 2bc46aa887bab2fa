import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import assert from 'node:assert/strict';
import { SHARDYARD } from '../support/project';

/**
 * The SDK's client, connected to `shardyard mcp`. With `user`, it can put questions to that function.
 * `modern` speaks the protocol of 2026, and not that of 2025.
 */
export async function connect({ dir, env }, { user, modern, args = [] } = {}) {
  const client = new Client(
    { name: 'test', version: '1' },
    {
      capabilities: user ? { elicitation: { form: {} } } : {},
      ...(modern && { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
    },
  );
  if (user) client.setRequestHandler('elicitation/create', ({ params }) => user(params.message));
  const faults = [];
  client.onerror = (error) => faults.push(error);
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [...SHARDYARD.slice(1), 'mcp', ...args],
      cwd: dir,
      env,
    }),
  );
  // From here on, the client holds each answer to its tool's output schema.
  const { tools } = await client.listTools();
  const raw = (name, input = {}) => client.callTool({ name, arguments: input });
  return {
    tools,
    raw,
    async call(name, input) {
      const result = await raw(name, input);
      assert.ok(!result.isError, result.content[0].text);
      return result.structuredContent;
    },
    async refusal(name, input) {
      const result = await raw(name, input);
      assert.ok(result.isError, result.content[0].text);
      return result.content[0].text;
    },
    async close() {
      await client.close();
      assert.deepEqual(faults, []);
    },
  };
}
