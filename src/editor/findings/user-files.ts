import { realpathSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import { pathWithin, stampOf, unlessMissing } from '../../base/files';

/** A larger file could not be compared without a stall, so its findings stay on the reviewed version. */
const MAX_BYTES = 4 * 1024 * 1024;

/** The files of a checkout as the user sees them now: an open document counts before the disk. */
export class UserFiles {
  private readonly documents = new Map(
    vscode.workspace.textDocuments.map((document) => [document.uri.toString(), document]),
  );
  private readonly folders = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => ({
    uri,
    real: unlessMissing(() => realpathSync.native(uri.fsPath)) ?? uri.fsPath,
  }));

  constructor(private readonly root: string) {}

  /** Git resolves symbolic links, but the editor knows a file by the folder that was opened. */
  uriOf(name: string): vscode.Uri {
    const file = path.resolve(this.root, name);
    for (const { uri, real } of this.folders) {
      const below = pathWithin(real, file);
      if (below !== undefined) return vscode.Uri.joinPath(uri, below);
    }
    return vscode.Uri.file(file);
  }

  isOpen(uri: vscode.Uri): boolean {
    return this.documents.has(uri.toString());
  }

  stampOf(uri: vscode.Uri): string {
    return `${stampOf(uri.fsPath)} ${this.documents.get(uri.toString())?.version ?? 'closed'}`;
  }

  async read(uri: vscode.Uri): Promise<string | undefined> {
    const stats = unlessMissing(() => statSync(uri.fsPath));
    if (!stats?.isFile() || stats.size > MAX_BYTES) return undefined;
    return this.documents.get(uri.toString())?.getText() ?? readFile(uri.fsPath, 'utf8');
  }
}
