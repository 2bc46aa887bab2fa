import * as vscode from 'vscode';
import { clip } from '../../base/text';
import { inert } from '../messages';
import { SCHEME } from '../documents/revisions';
import type { Workspace } from '../workspace/workspace';
import { headlineOf, toDiagnostic, type Diagnostics, type Mark } from './diagnostics';

/** Lenses and threads are drawn in the text, so a document has them for only this many of its findings. */
export const MAX_INLINE = 200;
const MAX_LABEL = 30;

const ACTIONS = {
  disputed: { title: 'Take a side', command: 'shardyard.takeSide' },
  fixable: { title: 'Fix with an agent', command: 'shardyard.fixFinding' },
  dismissable: { title: 'Dismiss', command: 'shardyard.dismissFinding' },
};

/** The actions that a finding allows, in the words that package.json's menus test for. */
export function traitsOf({ note: { finding, awaitsApply } }: Mark): (keyof typeof ACTIONS)[] {
  if (!finding || awaitsApply) return [];
  if (finding.fix) return ['dismissable'];
  return [...(finding.status === 'disagreement' ? (['disputed'] as const) : []), 'fixable', 'dismissable'];
}

/** Two repositories may have a run of one name, so the root goes with it. */
export const argumentsOf = ({ followed: { run }, note }: Mark) => [
  run.id,
  note.finding?.id,
  run.repo.workTree,
];

function commandsFor(workspace: Workspace, mark: Mark): vscode.Command[] {
  const { followed, note } = mark;
  const run = workspace.runs.find((it) => it.followed === followed);
  if (note.awaitsApply)
    return [{ title: 'Apply the fixes', command: 'shardyard.applyRun', arguments: [{ subject: run }] }];
  if (note.finding)
    return traitsOf(mark).map((trait) => ({ ...ACTIONS[trait], arguments: argumentsOf(mark) }));
  const subject = { ...run, job: note.job };
  return [{ title: 'Retry the job', command: 'shardyard.retry', arguments: [{ subject }] }];
}

/** Where findings share a line, the actions of each need its words beside them. */
const labelOf = (mark: Mark) => inert(clip(headlineOf(mark), MAX_LABEL));

function lensesFor(workspace: Workspace, marks: Mark[]): vscode.CodeLens[] {
  return marks.flatMap((mark) => {
    const { range, note } = mark;
    const isShared = marks.some((it) => it !== mark && it.range.start.line === range.start.line);
    const fix = note.finding?.fix;
    const labels = [
      isShared && labelOf(mark),
      fix && `Job ${fix} ${note.awaitsApply ? 'has fixed' : 'will fix'} this`,
    ];
    const commands = [
      ...labels.flatMap((title) => (title ? { title, command: '' } : [])),
      ...commandsFor(workspace, mark),
    ];
    return commands.map(
      (command) => new vscode.CodeLens(new vscode.Range(range.start, range.start), command),
    );
  });
}

function quickFixesFor(workspace: Workspace, uri: vscode.Uri, marks: Mark[]): vscode.CodeAction[] {
  return marks.flatMap((mark) =>
    commandsFor(workspace, mark).map((command) => {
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
  const isShown = (uri: vscode.Uri) =>
    vscode.window.visibleTextEditors.some(({ document }) => document.uri.toString() === uri.toString());
  return vscode.Disposable.from(
    lensesChanged,
    diagnostics.onPublished((uri) => isShown(uri) && lensesChanged.fire()),
    vscode.languages.registerCodeLensProvider(documents, {
      onDidChangeCodeLenses: lensesChanged.event,
      provideCodeLenses: ({ uri }) => lensesFor(workspace, diagnostics.marksOn(uri).slice(0, MAX_INLINE)),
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
