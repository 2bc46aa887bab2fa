import * as vscode from 'vscode';

/* The box in which a comment is written is a document. VS Code keeps it, with its text, after the comment is added. */

const kept = new Set<string>();

export const noteKept = (text: string): void => void kept.add(text.trim());

/** Whether a box may hold words that would be lost with its editor. */
export const hasDraft = (): boolean =>
  vscode.workspace.textDocuments.some((document) => {
    const text = document.uri.scheme === 'comment' && document.getText().trim();
    return text && !kept.has(text);
  });
