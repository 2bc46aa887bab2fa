import * as vscode from 'vscode';
import { messageOf } from '../../base/errors';
import { count } from '../../base/text';
import type { Manifest } from '../../plan/manifest';
import type { FollowedRun } from '../workspace/followed-run';
import type { Project } from '../workspace/project';

/** What a row stands for. Commands get it from the row, or ask the user for it. */
export interface Subject {
  project: Project;
  plan?: string;
  followed?: FollowedRun;
  job?: string;
  /** For a blocked job, the tree whose out-of-scope changes were shown. */
  tree?: string;
  /** One out-of-scope path of that job. */
  path?: string;
  finding?: string;
  /** The click came from a card, which shows the answers itself. */
  isOnCard?: boolean;
}

/** A row of a sidebar view. Its text may be a plan's or a model's, and is shown as plain text. */
export interface Row {
  /** Unique among its siblings. */
  key: string;
  label: string;
  description?: string;
  tooltip?: string;
  /** What a screen reader says, when that is more than the label and description. */
  spoken?: string;
  icon?: vscode.ThemeIcon;
  /** What gives the row its file icon, or its colour and badge. */
  resource?: vscode.Uri;
  /** Words that the `when` clauses of package.json match. */
  traits?: string[];
  command?: vscode.Command;
  subject?: Subject;
  expanded?: boolean;
  children?: () => Iterable<Row> | Promise<Iterable<Row>>;
}

/** VS Code takes all the rows of a level in one go, so a longer list is cut into parts. */
export const PART = 100;

export const icon = (name: string, colour?: string): vscode.ThemeIcon =>
  new vscode.ThemeIcon(name, colour === undefined ? undefined : new vscode.ThemeColor(colour));

export const ICONS = {
  passed: icon('pass', 'testing.iconPassed'),
  failed: icon('error', 'testing.iconFailed'),
  warning: icon('warning', 'list.warningForeground'),
  paused: icon('debug-pause'),
  busy: icon('loading~spin'),
  waiting: icon('circle-large-outline'),
};

export const errorRows = (error: unknown): Row[] => [
  { key: 'fault', label: messageOf(error), icon: ICONS.failed },
];

/** A row that counts its items and expands to them. There is none for no items. */
export function groupRows(
  label: string,
  noun: string,
  groupIcon: vscode.ThemeIcon,
  items: Omit<Row, 'key'>[],
): Row[] {
  if (items.length === 0) return [];
  const children = () => items.map((item, at) => ({ key: String(at), ...item }));
  return [{ key: label, label, description: count(items.length, noun), icon: groupIcon, children }];
}

/** The steps of a plan that only a person can take. */
export const checklistRows = ({ checklist = [] }: Manifest): Row[] =>
  groupRows(
    'For you to do by hand',
    'step',
    icon('person'),
    checklist.map((label) => ({ label })),
  );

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
        tooltip: project.repo.workTree,
        icon: icon('repo'),
        expanded: true,
        children: () => rows,
      };
    });
}
