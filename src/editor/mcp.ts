import * as vscode from 'vscode';
import { version } from '../../package.json';
import type { Project } from './workspace/project';
import type { Workspace } from './workspace/workspace';

/** As in `contributes.mcpServerDefinitionProviders`. */
const PROVIDER = 'shardyard.mcp';

/** What VS Code 1.101 added. Our types are those of 1.100. */
interface McpApi {
  McpStdioServerDefinition?: new (
    label: string,
    command: string,
    args: string[],
    env: Record<string, string>,
    version: string,
  ) => object;
  lm: {
    registerMcpServerDefinitionProvider?: (
      id: string,
      provider: {
        onDidChangeMcpServerDefinitions: vscode.Event<void>;
        provideMcpServerDefinitions: () => Promise<object[]>;
      },
    ) => vscode.Disposable;
  };
}

/** Offers the editor's chat one `shardyard mcp` for each open repository. The editor starts it when it is needed. */
export function registerMcp(context: vscode.ExtensionContext, workspace: Workspace): vscode.Disposable {
  const { lm, McpStdioServerDefinition: Definition } = vscode as McpApi;
  if (!Definition || !lm.registerMcpServerDefinitionProvider) return vscode.Disposable.from();

  const served = () => (vscode.workspace.isTrusted ? workspace.projects : []);
  const define = ({ name, repo }: Project, _at: number, all: Project[]) => {
    const { SHARDYARD_GIT } = process.env;
    return new Definition(
      all.length > 1 ? `Shardyard (${name})` : 'Shardyard',
      process.execPath,
      [context.asAbsolutePath('dist/cli.js'), 'mcp', '--', repo.workTree],
      // On the desktop, the editor's own Node is Electron.
      { ELECTRON_RUN_AS_NODE: '1', ...(SHARDYARD_GIT && { SHARDYARD_GIT }) },
      version,
    );
  };

  const changed = new vscode.EventEmitter<void>();
  const describe = () => JSON.stringify([process.env.SHARDYARD_GIT, served().map((it) => it.repo.workTree)]);
  let known = describe();
  const announce = () => {
    const before = known;
    known = describe();
    if (known !== before) changed.fire();
  };
  const provider = {
    onDidChangeMcpServerDefinitions: changed.event,
    provideMcpServerDefinitions: () => workspace.ready.then(() => served().map(define)),
  };
  try {
    return vscode.Disposable.from(
      lm.registerMcpServerDefinitionProvider(PROVIDER, provider),
      workspace.onPlansChanged(announce),
      vscode.workspace.onDidGrantWorkspaceTrust(announce),
      changed,
    );
  } catch (error) {
    // An editor built on VS Code may have the function and refuse the call. The rest of the extension still works.
    workspace.log.warn(`The MCP server was not registered: ${String(error)}`);
    return vscode.Disposable.from(changed);
  }
}
