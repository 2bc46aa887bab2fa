import path from 'node:path';
import * as vscode from 'vscode';
import { messageOf, SetupError } from '../../base/errors';
import { oneLine } from '../../base/text';
import { plainCommand } from '../commands/handlers';
import type { Host } from '../host';
import { inert, showError } from '../messages';
import { labelOfPlan } from '../plans/plan-label';
import { eachInSlices } from '../slices';
import { ofRow, planFrom, runFrom } from '../commands/subjects';
import { loadPage } from '../web-page';
import { withoutDate, type Workspace } from '../workspace/workspace';
import type { Picture } from './picture';
import type { ShownJob, Update } from './protocol';
import { requestSchema, savedSchema } from './requests';
import { planSource, runSource, type Source } from './sources';

const VIEW_TYPE = 'shardyard.graph';
const LOOK_MS = 250;

export function registerGraph({ workspace }: Host, extension: vscode.Uri): vscode.Disposable {
  let graph: GraphPanel | undefined;
  const adopt = (panel: vscode.WebviewPanel, source: Source) => {
    graph = new GraphPanel(panel, source, workspace, extension);
    panel.onDidDispose(() => (graph = undefined));
  };
  return vscode.Disposable.from(
    plainCommand(workspace, 'showGraph', async (args) => {
      await workspace.ready;
      workspace.refresh();
      const source = await sourceFrom(workspace, args);
      if (!source) return;
      if (graph) graph.reveal(source);
      else adopt(vscode.window.createWebviewPanel(VIEW_TYPE, 'Graph', vscode.ViewColumn.Active), source);
    }),
    vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
      async deserializeWebviewPanel(panel, saved: unknown) {
        await workspace.ready;
        const { root, kind, name } = savedSchema.safeParse(saved).data?.address ?? {};
        const source = allSources(workspace).find(
          ({ address }) => address.root === root && address.kind === kind && address.name === name,
        );
        if (source && !graph) adopt(panel, source);
        else panel.dispose();
      },
    }),
  );
}

const allSources = ({ projects }: Workspace): Source[] =>
  projects.flatMap((project) => [
    ...project.runs.map((followed) => runSource(project, followed)),
    ...project.plans.map((plan) => planSource(project, plan)),
  ]);

async function sourceFrom(workspace: Workspace, args: unknown[]): Promise<Source | undefined> {
  const [argument] = args;
  const row = ofRow(argument);
  if (row?.followed || typeof argument === 'string') {
    const subject = await runFrom(workspace, args, 'run');
    return subject && runSource(subject.project, subject.followed);
  }
  if (row?.plan || argument instanceof vscode.Uri) {
    const subject = await planFrom(workspace, args);
    return subject && planSource(subject.project, subject.plan);
  }
  const items = allSources(workspace).map((source) => {
    const { root, kind, name } = source.address;
    const detail = workspace.projects.length > 1 ? inert(root) : undefined;
    return { source, label: inert(name), description: kind, detail };
  });
  if (items.length === 0) throw new SetupError('There is no plan or run to draw.');
  if (items.length === 1) return items[0]?.source;
  return (await vscode.window.showQuickPick(items, { title: 'Which plan or run?' }))?.source;
}

/** Keeps the page current while it can be seen. A hidden page is unloaded, and says `ready` when it is back. */
class GraphPanel {
  /** What the page has, by job. Absent while there is no page to listen. */
  private sent?: Map<string, string>;
  private stamp?: string;
  private busy = false;

  constructor(
    private readonly panel: vscode.WebviewPanel,
    private source: Source,
    private readonly workspace: Workspace,
    extension: vscode.Uri,
  ) {
    const { webview } = panel;
    const timer = setInterval(() => void this.look(), LOOK_MS);
    panel.onDidDispose(() => {
      clearInterval(timer);
      this.sent = undefined;
    });
    webview.onDidReceiveMessage((message: unknown) => this.receive(message));
    loadPage(webview, extension, 'graph', ['graph', 'graph-timeline']);
    this.show(source);
  }

  reveal(source: Source): void {
    this.panel.reveal();
    this.show(source);
  }

  private show(source: Source): void {
    const { root, kind, name } = source.address;
    const place = this.workspace.projects.length > 1 ? ` (${path.basename(root)})` : '';
    this.source = source;
    this.panel.title = inert(
      `Graph: ${kind === 'plan' ? labelOfPlan(name).label : withoutDate(name)}${place}`,
    );
    if (this.sent) this.startOver();
  }

  private startOver(): void {
    this.sent = new Map();
    this.stamp = undefined;
    void this.look();
  }

  private receive(message: unknown): void {
    const { log } = this.workspace;
    const request = requestSchema.safeParse(message).data;
    if (!request) log.warn('The graph sent a message that is not understood.');
    else if (request.type === 'ready') this.startOver();
    else if (this.sent?.has(request.job))
      this.source.select(request.job).then(undefined, (error: unknown) => showError(error, log));
  }

  private async look(): Promise<void> {
    const { source, sent } = this;
    if (this.busy || !sent || !this.panel.visible) return;
    const successor = source.successor?.();
    if (successor) {
      this.show(successor);
      return;
    }
    this.busy = true;
    try {
      const stamp = source.stamp();
      if (stamp === this.stamp) return;
      this.stamp = stamp;
      await this.send(await source.picture(), sent);
    } catch (error) {
      await this.send(
        {
          title: oneLine(source.address.name),
          phase: 'cannot be read',
          tone: 'failed',
          fault: oneLine(messageOf(error)),
          jobs: [],
        },
        sent,
      );
    } finally {
      this.busy = false;
    }
  }

  private async send({ jobs, ...heading }: Picture, sent: Map<string, string>): Promise<void> {
    const texts = new Map<string, string>();
    const changed: ShownJob[] = [];
    await eachInSlices(jobs, (job) => {
      // A plan with errors may use an id twice.
      if (texts.has(job.id)) return;
      texts.set(job.id, JSON.stringify(job));
      if (texts.get(job.id) !== sent.get(job.id)) changed.push(job);
    });
    // The page or its subject has changed while the picture was made.
    if (sent !== this.sent) return;
    this.sent = texts;
    const update: Update = { ...heading, address: this.source.address, ids: [...texts.keys()], changed };
    void this.panel.webview.postMessage(update);
  }
}
