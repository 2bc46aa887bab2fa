import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { oneLine, printable } from '../../base/text';
import { eachInSlices, nextSlice } from '../slices';
import type { Row, Subject } from './row';

type Rows = NonNullable<Row['children']>;

/** The window queues every redraw, and would fall ever further behind a long list that keeps changing. */
const REST_MS_PER_ROW = 2;

/** The element that VS Code holds for a row. It lasts as long as the row's key does. */
export interface RowNode {
  id: string;
  key: string;
  parent?: RowNode;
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
  private waiting?: Promise<void>;
  private rested?: Promise<void>;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(roots: Rows) {
    this.root = nodeOf(undefined, { key: '', label: '', children: roots });
  }

  async getChildren(parent = this.root): Promise<RowNode[]> {
    // After a redraw VS Code asks for every open level, one straight after another.
    await nextSlice();
    return this.inTurn(async () => (parent.children ??= await load(parent)));
  }

  getTreeItem(node: RowNode): vscode.TreeItem {
    return node.item;
  }

  getParent({ parent }: RowNode): RowNode | undefined {
    return parent === this.root ? undefined : parent;
  }

  /** The row at the end of these keys. Keys of levels that the tree does not have are passed over. */
  async locate(keys: string[]): Promise<RowNode | undefined> {
    let node = this.root;
    for (const key of keys) node = (await this.getChildren(node)).find((it) => it.key === key) ?? node;
    return node.key === keys.at(-1) ? node : undefined;
  }

  /** Updates that have not begun are one update. */
  update(): Promise<void> {
    return (this.waiting ??= this.updateWhenRested());
  }

  dispose(): void {
    this.changed.dispose();
  }

  private async updateWhenRested(): Promise<void> {
    await this.queue;
    await this.rested;
    await this.inTurn(async () => {
      this.waiting = undefined;
      const stale = await reconcile(this.root);
      if (stale.length === 0) return;
      this.changed.fire(stale.includes(this.root) ? undefined : stale);
      this.rested = sleep(REST_MS_PER_ROW * sizeOf(stale));
    });
  }

  /** Rows that were still loading during an update would otherwise miss it. */
  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => undefined);
    return result;
  }
}

const sizeOf = (nodes: RowNode[] = []): number =>
  nodes.reduce((sum, node) => sum + sizeOf(node.children), nodes.length);

async function load(parent: RowNode): Promise<RowNode[]> {
  const nodes: RowNode[] = [];
  await eachInSlices((await parent.rows?.()) ?? [], (row) => nodes.push(nodeOf(parent, row)));
  return nodes;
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

function nodeOf(parent: RowNode | undefined, row: Row): RowNode {
  const id = parent ? `${parent.id}/${encodeURIComponent(row.key)}` : '';
  const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const label = oneLine(row.label);
  const description = oneLine(row.description ?? '');
  const state = !row.children ? None : row.expanded ? Expanded : Collapsed;
  const item = Object.assign(new vscode.TreeItem(label, state), {
    id,
    description,
    tooltip: printable(row.tooltip ?? `${label}\n${description}`.trim()),
    accessibilityInformation: {
      label: oneLine(row.spoken ?? [label, description].filter(Boolean).join(', ')),
    },
    iconPath: row.icon,
    resourceUri: row.resource,
    contextValue: row.traits?.join(' '),
    command: row.command,
  });
  const look = JSON.stringify(item, (key, value: unknown) =>
    key === 'subject' ? (value as Subject).tree : value,
  );
  return { id, key: row.key, parent, item, look, subject: row.subject, rows: row.children };
}
