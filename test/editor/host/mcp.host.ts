import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { project, until } from '../../support/project';
import { openDuringSuite } from './window';

describe('the MCP server in the extension host', () => {
  const repo = project({ jobs: { greeting: 'a.js' } });
  openDuringSuite(repo.dir);

  it("gives the editor's chat its tools, for the open repository", async () => {
    const tools = () => vscode.lm.tools.map(({ name }) => name).filter((name) => name.includes('shardyard'));
    await until(
      async () => {
        await vscode.commands.executeCommand('workbench.mcp.startServer', '*');
        return tools().length === 7;
      },
      () => JSON.stringify(vscode.lm.tools.map(({ name }) => name)),
    );
    const check = tools().find((name) => name.endsWith('check'));
    const { content } = await vscode.lm.invokeTool(check, { input: { plan: 'plan.yaml' } });
    assert.match(JSON.stringify(content), /greeting/);
  });
});
