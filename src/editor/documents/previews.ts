import { createHash } from 'node:crypto';
import * as vscode from 'vscode';
import { inert } from '../messages';

const SCHEME = 'shardyard-preview';

/** Read-only documents for text that is in no file, such as a proposal. */
export class Previews implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly subscription = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => this.texts.get(uri.query),
  });

  /** The same text has the same address, so asking for it again opens no second tab. */
  add(name: string, text: string): vscode.Uri {
    const query = createHash('sha256').update(name).update(text).digest('hex');
    this.texts.set(query, text);
    return vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query });
  }

  async close(...uris: vscode.Uri[]): Promise<void> {
    const shows = ({ input }: vscode.Tab) => {
      const isDiff = input instanceof vscode.TabInputTextDiff;
      const uri = isDiff ? input.modified : input instanceof vscode.TabInputText ? input.uri : undefined;
      return uris.some((it) => it.toString() === uri?.toString());
    };
    const { tabGroups } = vscode.window;
    await tabGroups.close(tabGroups.all.flatMap((group) => group.tabs).filter(shows));
    for (const uri of uris) this.texts.delete(uri.query);
  }

  dispose(): void {
    this.subscription.dispose();
  }
}

/** Rendered, unless the built-in Markdown extension is turned off. */
export async function openMarkdown(uri: vscode.Uri, place?: 'beside'): Promise<void> {
  if (vscode.extensions.getExtension('vscode.markdown-language-features'))
    await vscode.commands.executeCommand(`markdown.showPreview${place ? 'ToSide' : ''}`, uri);
  else await vscode.window.showTextDocument(uri, { viewColumn: place && vscode.ViewColumn.Beside });
}

/** A question that stays up while the user reads a document. A dialog would block it, and a notification fades. */
export async function askWhileReading<T extends string>(title: string, ...choices: T[]) {
  const options = { title: inert(title), placeHolder: 'Read it below, then choose', ignoreFocusOut: true };
  return (await vscode.window.showQuickPick(choices, options)) as T | undefined;
}

/** Plain text is not wrapped by the editor, and the end of a long command must not lie out of sight. */
export const wrapped = (lines: string[]): string =>
  lines.map((line) => line.replace(/(?=.{81})(.{1,79} |.{80})/gu, '$1\n      ')).join('\n');
