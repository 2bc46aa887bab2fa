import { createReadStream, statSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import * as vscode from 'vscode';
import type { Backend } from '../../agents/backends';
import { readableTranscript } from '../../agents/call';
import { hasCode } from '../../base/errors';
import { stampOf } from '../../base/files';
import { oneLine, printable } from '../../base/text';
import { TextTail } from '../../base/text-tail';
import { formatGateProblem } from '../../gates/gate';
import { attemptCall, isDispatched, panelIdOf, reviewCall, reviewsOfJob, wordsAfter } from '../../run';
import { ReadOnlyFiles } from './read-only-files';
import type { JobSubject } from '../commands/subjects';
import type { Workspace } from '../workspace/workspace';

/** Also the id of a language that wraps its lines. */
const SCHEME = 'shardyard-transcript';
const POLL_MS = 400;
/** Only the end is kept, since the editor reloads the whole text at every change. */
const KEPT_CHARS = 200_000;

export async function openTranscript({ followed: { run }, job }: JobSubject): Promise<void> {
  const query = JSON.stringify({ folder: run.folder, job });
  const uri = vscode.Uri.from({ scheme: SCHEME, path: `/Transcript of ${job}`, query });
  showEnd(await vscode.window.showTextDocument(uri));
}

/** The job whose transcript this is. */
export function jobOfTranscript({ runs }: Workspace, uri: vscode.Uri): JobSubject | undefined {
  if (uri.scheme !== SCHEME) return undefined;
  const { folder, job } = JSON.parse(uri.query) as { folder: string; job: string };
  const run = runs.find((it) => it.followed.run.folder === folder);
  return run && { ...run, job };
}

function setLanguage(document: vscode.TextDocument): void {
  if (document.uri.scheme === SCHEME && document.languageId !== SCHEME)
    void vscode.languages.setTextDocumentLanguage(document, SCHEME);
}

function showEnd(editor: vscode.TextEditor): void {
  editor.revealRange(editor.document.lineAt(editor.document.lineCount - 1).range);
}

/** One call's output as readable text. Each byte is read once. */
class CallText {
  private readonly decoder = new StringDecoder();
  private readonly lines = new TextTail(KEPT_CHARS);
  private offset = 0;
  private unfinished = '';
  private stamp = '';
  private inode?: number;
  private reading = Promise.resolve();

  constructor(
    private readonly file: string,
    private readonly kind: Backend['kind'],
  ) {}

  get hasGrown(): boolean {
    return stampOf(this.file) !== this.stamp;
  }

  /** False once another file has taken its place, as a worker's whole transcript does. */
  get isCurrent(): boolean {
    return this.offset === 0 || statSync(this.file, { throwIfNoEntry: false })?.ino === this.inode;
  }

  async read(): Promise<string> {
    await (this.reading = this.reading.then(() => this.catchUp()));
    const cut = this.lines.total > KEPT_CHARS ? `[The start is left out. It is in ${this.file}]\n` : '';
    return cut + this.lines.text + readableTranscript(this.kind, this.unfinished);
  }

  private async catchUp(): Promise<void> {
    this.stamp = stampOf(this.file);
    this.inode ??= statSync(this.file, { throwIfNoEntry: false })?.ino;
    try {
      for await (const chunk of createReadStream(this.file, {
        start: this.offset,
      }) as AsyncIterable<Buffer>) {
        this.offset += chunk.length;
        const text = this.decoder.write(chunk);
        const end = text.lastIndexOf('\n');
        if (end >= 0) {
          const readable = readableTranscript(
            this.kind,
            (this.unfinished + text.slice(0, end)).replace(/\r$/, ''),
          );
          if (readable) this.lines.add(`${readable}\n`);
          this.unfinished = '';
        }
        this.unfinished = (this.unfinished + text.slice(end + 1)).slice(-10 * KEPT_CHARS);
      }
    } catch (error) {
      if (!hasCode(error, 'ENOENT')) throw error;
    }
  }
}

/**
 * Serves all that a job's agent and reviewers have said, and keeps it current while it is on screen.
 * It is a file system, since only the tabs of files are restored after a reload.
 */
export class Transcripts extends ReadOnlyFiles implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  override readonly onDidChangeFile = this.changed.event;
  private readonly shown = new Map<
    string,
    { calls: Map<string, CallText>; events?: number; lines: number }
  >();
  private readonly timer = setInterval(() => this.poll(), POLL_MS);
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly workspace: Workspace) {
    super();
    vscode.workspace.textDocuments.forEach(setLanguage);
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      vscode.workspace.registerFileSystemProvider(SCHEME, this, { isReadonly: true, isCaseSensitive: true }),
      vscode.workspace.onDidOpenTextDocument(setLanguage),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.followEnd(document)),
      vscode.workspace.onDidCloseTextDocument(
        ({ uri }) => uri.scheme === SCHEME && this.shown.delete(uri.query),
      ),
    );
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    return Buffer.from(await this.textOf(uri));
  }

  /** VS Code reads a file again only if its time has moved on. */
  override async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    return { ...(await super.stat(uri)), mtime: Date.now() };
  }

  private async textOf(uri: vscode.Uri): Promise<string> {
    await this.workspace.ready;
    const { followed, job = '' } = jobOfTranscript(this.workspace, uri) ?? {};
    const state = followed?.state;
    const progress = state?.jobs.get(job);
    if (!followed || !isDispatched(state) || !progress) return 'This job is in no run that is open.';
    const shown = this.shown.get(uri.query) ?? { calls: new Map<string, CallText>(), lines: 0 };
    this.shown.set(uri.query, Object.assign(shown, { events: state.events }));
    const section = async (title: string, call: string, backend: string, outcome: string[], owner = job) => {
      const agent = [...state.spec.backends, ...state.spec.reviewers].find((it) => it.name === backend);
      const known = shown.calls.get(call);
      const text = known?.isCurrent
        ? known
        : new CallText(followed.run.transcriptFile(owner, call), agent?.kind ?? 'command');
      shown.calls.set(call, text);
      const said = (await text.read()).trimEnd();
      return [`── ${oneLine(title)} ──`, said, printable(outcome.join('\n'))].filter(Boolean).join('\n\n');
    };
    const told = (attempt: number) =>
      wordsAfter(progress, attempt).map((text) => Promise.resolve(`── You ──\n\n${printable(text)}`));
    const sections = await Promise.all([
      ...told(0),
      ...progress.attempts.flatMap(({ number, backend, model, worker, gates, result }) => [
        section(
          `Attempt ${number}, ${[backend, model, worker && `on worker ${worker}`].filter(Boolean).join(', ')}`,
          attemptCall(number),
          backend,
          [
            ...(result?.failure ? [result.failure.message] : []),
            ...gates.flatMap(({ gate, problems }) => [
              `${gate}: ${problems.length > 0 ? 'failed' : 'passed'}`,
              ...problems.map((it) => `  ${formatGateProblem(it)}`),
            ]),
          ],
        ),
        ...told(number),
      ]),
      ...[...reviewsOfJob(state, job).keys()].map((name) =>
        section(`Review by ${name}`, reviewCall(name), name, [], panelIdOf(state, job)),
      ),
    ]);
    return `${sections.join('\n\n') || 'No agent has been called for this job.'}\n`;
  }

  dispose(): void {
    clearInterval(this.timer);
    this.subscriptions.dispose();
  }

  private poll(): void {
    for (const { document } of vscode.window.visibleTextEditors) {
      const { uri } = document;
      if (uri.scheme !== SCHEME) continue;
      const shown = this.shown.get(uri.query);
      const hasChanged =
        shown?.events !== jobOfTranscript(this.workspace, uri)?.followed.state?.events ||
        [...(shown?.calls.values() ?? [])].some((call) => call.hasGrown);
      if (hasChanged) this.changed.fire([{ type: vscode.FileChangeType.Changed, uri }]);
    }
  }

  /** As in a terminal, the view stays at the end until the user scrolls away from it. */
  private followEnd(document: vscode.TextDocument): void {
    const shown = document.uri.scheme === SCHEME && this.shown.get(document.uri.query);
    if (!shown) return;
    for (const editor of vscode.window.visibleTextEditors) {
      const lastSeen = editor.visibleRanges.at(-1)?.end.line ?? 0;
      if (editor.document === document && lastSeen >= shown.lines - 2) showEnd(editor);
    }
    shown.lines = document.lineCount;
  }
}
