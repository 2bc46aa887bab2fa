import * as vscode from 'vscode';
import { oneLine, printable } from '../base/text';
import type { FollowedRun } from './followed-run';
import type { Project } from './project';

/** What a row stands for. Commands get it from the row, or ask the user for it. */
export interface Subject {
  project: Project;
  plan?: string;
  followed?: FollowedRun;
  job?: string;
  /** For a blocked job, the tree whose stray changes were shown. */
  tree?: string;
}

/** A row of a sidebar view. Its text may be a plan's or a model's, and is shown as plain text. */
export interface Row {
  /** Unique among its siblings. */
  key: string;
  label: string;
  description?: string;
  tooltip?: string;
  icon?: vscode.ThemeIcon;
  /** Words that the `when` clauses of package.json match. */
  traits?: string[];
  command?: vscode.Command;
  subject?: Subject;
  expanded?: boolean;
  children?: () => Row[] | Promise<Row[]>;
}

export const icon = (name: string, colour?: string): vscode.ThemeIcon =>
  new vscode.ThemeIcon(name, colour === undefined ? undefined : new vscode.ThemeColor(colour));

export const ICONS = {
  passed: icon('pass', 'testing.iconPassed'),
  failed: icon('error', 'testing.iconFailed'),
  warning: icon('warning', 'list.warningForeground'),
  busy: icon('loading~spin'),
  waiting: icon('circle-large-outline'),
};

export class RowProvider implements vscode.TreeDataProvider<Row> {
  constructor(
    readonly onDidChangeTreeData: vscode.Event<void>,
    private readonly roots: () => Row[] | Promise<Row[]>,
  ) {}

  async getChildren(parent?: Row): Promise<Row[]> {
    const rows = await (parent ? parent.children?.() : this.roots());
    // With ids that last, rows stay expanded and selected through every refresh.
    return (rows ?? []).map((row) => ({
      ...row,
      key: `${parent?.key ?? ''}/${encodeURIComponent(row.key)}`,
    }));
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    const label = oneLine(row.label);
    const description = oneLine(row.description ?? '');
    const state = !row.children ? None : row.expanded ? Expanded : Collapsed;
    return Object.assign(new vscode.TreeItem(label, state), {
      id: row.key,
      description,
      tooltip: printable(row.tooltip ?? `${label}\n${description}`.trim()),
      accessibilityInformation: { label: description ? `${label}, ${description}` : label },
      iconPath: row.icon,
      contextValue: row.traits?.join(' '),
      command: row.command,
    });
  }
}

/** With several repositories open, each gets a row of its own. */
export async function byProject(projects: Project[], rowsOf: (project: Project) => Row[] | Promise<Row[]>) {
  const groups = await Promise.all(
    projects.map(async (project) => ({ project, rows: await rowsOf(project) })),
  );
  if (groups.length === 1) return groups[0]?.rows ?? [];
  return groups
    .filter(({ rows }) => rows.length > 0)
    .map(({ project, rows }): Row => {
      return {
        key: project.repo.workTree,
        label: project.name,
        icon: icon('repo'),
        expanded: true,
        children: () => rows,
      };
    });
}
