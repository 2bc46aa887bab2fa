import * as vscode from 'vscode';
import { oneLine, printable } from '../base/text';
import type { Row, Subject } from './tree';

type Rows = () => Row[] | Promise<Row[]>;

/** The element that VS Code holds for a row. It lasts as long as the row's key does. */
export interface RowNode {
  id: string;
  item: vscode.TreeItem;
  /** Differs when the item would look or act otherwise. */
  look: string;
  subject?: Subject;
  rows?: Rows;
  /** Absent until VS Code asks for them. */
  children?: RowNode[];
}

/**
 * Redraws only the rows that changed. While VS Code redraws a row it forgets all that lie below it,
 * and a click on one of their buttons then reaches its command with no argument.
 */
export class RowProvider implements vscode.TreeDataProvider<RowNode>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<RowNode[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly root: RowNode;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(roots: Rows) {
    this.root = nodeOf('', { key: '', label: '', children: roots });
  }

  getChildren(parent = this.root): Promise<RowNode[]> {
    return this.inTurn(async () => (parent.children ??= await load(parent)));
  }

  getTreeItem(node: RowNode): vscode.TreeItem {
    return node.item;
  }

  update(): Promise<void> {
    return this.inTurn(async () => {
      const stale = await reconcile(this.root);
      if (stale.length > 0) this.changed.fire(stale.includes(this.root) ? undefined : stale);
    });
  }

  dispose(): void {
    this.changed.dispose();
  }

  /** Rows that were still loading during an update would otherwise miss it. */
  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => undefined);
    return result;
  }
}

async function load(parent: RowNode): Promise<RowNode[]> {
  const rows = (await parent.rows?.()) ?? [];
  return rows.map((row) => nodeOf(`${parent.id}/${encodeURIComponent(row.key)}`, row));
}

/** Brings the loaded rows below `parent` up to date, and gives those to redraw. */
async function reconcile(parent: RowNode): Promise<RowNode[]> {
  const earlier = parent.children;
  if (!earlier) return [];
  const known = new Map(earlier.map((node) => [node.id, node]));
  const stale: RowNode[] = [];
  const children: RowNode[] = [];
  for (const fresh of await load(parent)) {
    const node = known.get(fresh.id) ?? fresh;
    if (node.look !== fresh.look) stale.push(node);
    children.push(Object.assign(node, fresh));
    stale.push(...(await reconcile(node)));
  }
  parent.children = children;
  const isSame = children.length === earlier.length && children.every((node, at) => node === earlier[at]);
  return isSame ? stale : [parent];
}

function nodeOf(id: string, row: Row): RowNode {
  const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const label = oneLine(row.label);
  const description = oneLine(row.description ?? '');
  const state = !row.children ? None : row.expanded ? Expanded : Collapsed;
  const item = Object.assign(new vscode.TreeItem(label, state), {
    id,
    description,
    tooltip: printable(row.tooltip ?? `${label}\n${description}`.trim()),
    accessibilityInformation: { label: description ? `${label}, ${description}` : label },
    iconPath: row.icon,
    contextValue: row.traits?.join(' '),
    command: row.command,
  });
  const look = JSON.stringify(item, (key, value: unknown) =>
    key === 'subject' ? (value as Subject).tree : value,
  );
  return { id, item, look, subject: row.subject, rows: row.children };
}
