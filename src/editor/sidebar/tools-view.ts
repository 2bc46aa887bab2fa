import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { CONFIG_FILE } from '../../base/config';
import { diagnose, EDITOR_MODELS, writeStarterConfig, type Checkup } from '../../run/engine';
import { plainCommand } from '../commands/handlers';
import type { Host } from '../host';
import { openAt } from '../messages';
import type { Project } from '../workspace/project';
import { RowProvider } from './row-provider';
import { byProject, errorRows, icon, ICONS, type Row, type Subject } from './row';
import { requireTrust } from '../trust';
import type { Workspace } from '../workspace/workspace';

const VIEW = 'shardyard.tools';

const STATUS_ICONS: Record<Checkup['status'], vscode.ThemeIcon> = {
  ok: ICONS.passed,
  warning: ICONS.warning,
  error: ICONS.failed,
  absent: icon('dash', 'disabledForeground'),
};
const URGENCY = ['error', 'warning', 'ok', 'absent'];

/** What a run would use. Nothing is looked for until the view is shown, and no agent starts until the user asks. */
export function createToolsView(workspace: Workspace): vscode.Disposable {
  const known = new WeakMap<Project, { stamp: string; rows: Promise<Row[]> }>();
  const examine = (project: Project, startAgents: boolean) => {
    const rows = diagnose(project.repo, { startAgents }).then((it) => toRows(project, it), errorRows);
    known.set(project, { stamp: project.configStamp, rows });
    return rows;
  };
  const provider = new RowProvider(async () => {
    await workspace.ready;
    return byProject(vscode.workspace.isTrusted ? workspace.projects : [], (project) => {
      const earlier = known.get(project);
      return earlier?.stamp === project.configStamp ? earlier.rows : examine(project, false);
    });
  });
  return vscode.Disposable.from(
    provider,
    vscode.window.createTreeView(VIEW, { treeDataProvider: provider }),
    workspace.onPlansChanged(() => provider.update()),
    plainCommand(workspace, 'checkTools', async () => {
      requireTrust();
      await vscode.commands.executeCommand(`${VIEW}.focus`);
      await workspace.ready;
      await vscode.window.withProgress({ location: { viewId: VIEW } }, () =>
        Promise.all(workspace.projects.map((project) => examine(project, true))),
      );
      workspace.refresh(true);
      await provider.update();
    }),
  );
}

function toRows(project: Project, checkups: Checkup[]): Row[] {
  const configure = {
    title: 'Configure',
    command: 'shardyard.configure',
    arguments: [{ subject: { project } }],
  };
  return checkups
    .map(({ group, name, status, path, detail }, at) => ({
      status,
      key: `${at} ${name}`,
      label: name,
      description: path ? `${detail} · ${path}` : detail,
      tooltip: [`${name} (${group})`, path, detail].filter(Boolean).join('\n'),
      icon: STATUS_ICONS[status],
      command:
        name === EDITOR_MODELS
          ? { ...configure, command: 'shardyard.chooseModels' }
          : name === CONFIG_FILE && existsSync(project.fileOf(name))
            ? configure
            : undefined,
    }))
    .sort((a, b) => URGENCY.indexOf(a.status) - URGENCY.indexOf(b.status));
}

/** Opens the configuration, and first writes a starter if there is none. */
export async function configure({ workspace }: Host, { project }: Subject): Promise<void> {
  const file = project.fileOf(CONFIG_FILE);
  if (!existsSync(file)) await writeStarterConfig(project.repo);
  workspace.refresh();
  await openAt(vscode.Uri.file(file));
}
