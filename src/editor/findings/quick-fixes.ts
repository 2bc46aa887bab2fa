import * as vscode from 'vscode';
import { clip } from '../../base/text';
import { FIX_STAGES } from '../../run';
import { inert } from '../messages';
import { SCHEME } from '../documents/revisions';
import type { Workspace } from '../workspace/workspace';
import { isListedAt } from './copies';
import { toDiagnostic, type Diagnostics, type Mark } from './diagnostics';
import { nextSteps } from './next-steps';

/** Lenses and threads are drawn in the text, so a document has them for only this many of its findings. */
export const MAX_INLINE = 200;
const MAX_LABEL = 30;

/** Where findings share a line, the actions of each need its words beside them. */
const labelOf = ({ note }: Mark) => inert(clip(note.text, MAX_LABEL));

function lensesFor(workspace: Workspace, marks: Mark[]): vscode.CodeLens[] {
  return marks.flatMap((mark) => {
    const { range, note } = mark;
    const isShared = marks.some((it) => it !== mark && it.range.start.line === range.start.line);
    const labels = [isShared && labelOf(mark), note.fix && FIX_STAGES[note.fix.stage]];
    const commands = [
      ...labels.flatMap((title) => (title ? { title, command: '' } : [])),
      ...nextSteps(workspace, mark),
    ];
    return commands.map(
      (command) => new vscode.CodeLens(new vscode.Range(range.start, range.start), command),
    );
  });
}

function quickFixesFor(workspace: Workspace, uri: vscode.Uri, marks: Mark[]): vscode.CodeAction[] {
  return marks.flatMap((mark) =>
    nextSteps(workspace, mark).map((command) => {
      const title = marks.length > 1 ? `${command.title}: ${labelOf(mark)}` : command.title;
      const action = new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix);
      action.diagnostics = [toDiagnostic(uri, mark)];
      action.command = command;
      return action;
    }),
  );
}

/** Offers each action as a quick fix and as a CodeLens, since a read-only editor shows no lightbulb. */
export function registerQuickFixes(workspace: Workspace, diagnostics: Diagnostics): vscode.Disposable {
  const documents = [{ scheme: 'file' }, { scheme: SCHEME }];
  const lensesChanged = new vscode.EventEmitter<void>();
  const shown = () => vscode.window.visibleTextEditors.map(({ document }) => document.uri);
  /** The steps of the fixes in each document, as last drawn. Drawing them again for nothing can lose a click. */
  const drawn = new Map<string, string>();
  const marksOn = (uri: vscode.Uri) => diagnostics.marksOn(uri).slice(0, MAX_INLINE);
  const stepsOn = (uri: vscode.Uri) =>
    marksOn(uri)
      .flatMap((mark) => (mark.note.fix ? nextSteps(workspace, mark).map((it) => it.title) : []))
      .join();
  const isStale = (uri: vscode.Uri) => stepsOn(uri) !== (drawn.get(uri.toString()) ?? '');
  return vscode.Disposable.from(
    lensesChanged,
    // A fix's next step also depends on the rest of its run.
    workspace.onRunsChanged(() => shown().some(isStale) && lensesChanged.fire()),
    diagnostics.onPublished(
      (listed) => shown().some((uri) => isListedAt(uri, listed)) && lensesChanged.fire(),
    ),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => drawn.delete(uri.toString())),
    vscode.languages.registerCodeLensProvider(documents, {
      onDidChangeCodeLenses: lensesChanged.event,
      provideCodeLenses({ uri }) {
        drawn.set(uri.toString(), stepsOn(uri));
        return lensesFor(workspace, marksOn(uri));
      },
    }),
    vscode.languages.registerCodeActionsProvider(
      documents,
      {
        provideCodeActions({ uri }, { start, end }) {
          const touches = ({ range }: Mark) => range.start.line <= end.line && range.end.line >= start.line;
          return quickFixesFor(workspace, uri, diagnostics.marksOn(uri).filter(touches).slice(0, MAX_INLINE));
        },
      },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
  );
}
