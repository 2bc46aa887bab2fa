import * as vscode from 'vscode';
import { parseConfig } from '../../base/config';
import { isError, SetupError, type Fix, type Problem } from '../../base/errors';
import { oneLine } from '../../base/text';
import { isFromPlanMode } from './plan-label';
import { ALL_TICKED, checkPlan } from '../../plan/check';
import { planContext } from '../../run';
import { logError } from '../messages';
import type { KnownFile } from '../workspace/project';
import type { Workspace } from '../workspace/workspace';

const TYPING_PAUSE_MS = 300;

interface Checked {
  version: number;
  found: { problem: Problem; diagnostic: vscode.Diagnostic }[];
}

/** Checks open plans and the configuration as they are typed, and offers the fixes that the check knows. */
export class PlanProblems implements vscode.CodeActionProvider, vscode.Disposable {
  private readonly collection = vscode.languages.createDiagnosticCollection('shardyard-plans');
  private readonly timers = new Map<vscode.TextDocument, NodeJS.Timeout>();
  private readonly checked = new WeakMap<vscode.TextDocument, Checked>();
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly workspace: Workspace) {
    this.subscriptions = vscode.Disposable.from(
      this.collection,
      vscode.languages.registerCodeActionsProvider({ scheme: 'file' }, this, {
        providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
      }),
      vscode.workspace.onDidOpenTextDocument((document) => this.schedule(document)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.schedule(document)),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.collection.delete(uri)),
      workspace.onPlansChanged(() => vscode.workspace.textDocuments.forEach((it) => this.schedule(it))),
    );
  }

  async provideCodeActions(document: vscode.TextDocument, range: vscode.Range): Promise<vscode.CodeAction[]> {
    // A fix's offsets hold only for the text that was checked.
    const isCurrent = () => this.checked.get(document)?.version === document.version;
    if (this.checked.has(document) && !isCurrent()) await this.check(document);
    const found = isCurrent() ? (this.checked.get(document)?.found ?? []) : [];
    return found.flatMap(({ problem: { fix, otherFixes = [] }, diagnostic }) => {
      const { line } = diagnostic.range.start;
      if (!fix || line < range.start.line || line > range.end.line) return [];
      return [fix, ...otherFixes].map((it) => toAction(document, it, diagnostic));
    });
  }

  dispose(): void {
    this.timers.forEach(clearTimeout);
    this.subscriptions.dispose();
  }

  private schedule(document: vscode.TextDocument): void {
    if (document.uri.scheme !== 'file') return;
    clearTimeout(this.timers.get(document));
    const check = () => {
      this.timers.delete(document);
      this.check(document).catch((error: unknown) => logError(error, this.workspace.log));
    };
    this.timers.set(document, setTimeout(check, TYPING_PAUSE_MS));
  }

  private async check(document: vscode.TextDocument): Promise<void> {
    const file = this.workspace.identify(document.uri);
    if (!file) {
      if (this.checked.delete(document)) this.collection.delete(document.uri);
      return;
    }
    const tracked = await file.project.trackedFiles();
    if (document.isClosed) return;
    // That is worth saying at a dispatch, but nothing is wrong with a finished plan, or with several in a file.
    const problems = problemsIn(file, document.getText(), tracked).filter(
      (it) =>
        it.message !== ALL_TICKED && !it.choices && !(it.code === 'free-form' && isFromPlanMode(file.name)),
    );
    const found = problems.map((problem) => ({
      problem,
      diagnostic: toDiagnostic(document, file, problem),
    }));
    this.checked.set(document, { version: document.version, found });
    this.collection.set(
      document.uri,
      found.map((it) => it.diagnostic),
    );
  }
}

function problemsIn({ project, name, kind }: KnownFile, text: string, tracked: string[]): Problem[] {
  try {
    if (kind !== 'config') return checkPlan(text, name, planContext(project.repo, tracked)).problems;
    parseConfig(text);
    return [];
  } catch (error) {
    if (error instanceof SetupError) return error.problems;
    throw error;
  }
}

function toAction(document: vscode.TextDocument, fix: Fix, diagnostic: vscode.Diagnostic): vscode.CodeAction {
  const edit = new vscode.WorkspaceEdit();
  for (const { start, end, text } of fix.edits)
    edit.replace(document.uri, new vscode.Range(document.positionAt(start), document.positionAt(end)), text);
  const action = new vscode.CodeAction(oneLine(fix.title), vscode.CodeActionKind.QuickFix);
  return Object.assign(action, { edit, diagnostics: [diagnostic] });
}

function toDiagnostic(
  document: vscode.TextDocument,
  { name }: KnownFile,
  problem: Problem,
): vscode.Diagnostic {
  const { file = name, message } = problem;
  const at = file === name ? Math.min(problem.line ?? 1, document.lineCount) - 1 : 0;
  const { range, firstNonWhitespaceCharacterIndex: indent } = document.lineAt(at);
  const diagnostic = new vscode.Diagnostic(
    range.with(range.start.translate(0, indent)),
    oneLine(file === name ? message : `${file}: ${message}`),
    isError(problem) ? vscode.DiagnosticSeverity.Error : vscode.DiagnosticSeverity.Warning,
  );
  return Object.assign(diagnostic, { source: 'Shardyard' });
}
