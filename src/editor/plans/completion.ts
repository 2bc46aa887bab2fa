import * as vscode from 'vscode';
import { suggest } from './suggestions';
import type { Workspace } from '../workspace/workspace';

/** Where this extension is installed, it completes from the schemas that package.json names. */
const YAML_EXTENSION = 'redhat.vscode-yaml';

const SCHEMAS = {
  config: 'configJsonSchema',
  plan: 'workPackagesJsonSchema',
  manifest: 'manifestJsonSchema',
  'dispatched manifest': 'manifestJsonSchema',
} as const;

export function registerCompletion(workspace: Workspace): vscode.Disposable {
  return vscode.languages.registerCompletionItemProvider(
    { scheme: 'file', language: 'yaml' },
    {
      async provideCompletionItems(document, position) {
        const file = workspace.identify(document.uri);
        if (!file || vscode.extensions.getExtension(YAML_EXTENSION)) return undefined;
        // Deriving the schemas would be the slowest part of activation.
        const schemas = await import('../../plan/json-schemas');
        const range =
          document.getWordRangeAtPosition(position, /\w[\w-]*/) ?? new vscode.Range(position, position);
        const text = document.getText();
        const after = text.slice(document.offsetAt(range.end));
        return suggest(schemas[SCHEMAS[file.kind]], text.slice(0, document.offsetAt(range.start)), after).map(
          (it) => {
            const isKey = it.kind === 'key';
            const { Property, EnumMember } = vscode.CompletionItemKind;
            return Object.assign(new vscode.CompletionItem(it.text, isKey ? Property : EnumMember), {
              insertText: isKey && !after.startsWith(':') ? `${it.text}: ` : it.text,
              documentation: it.description,
              range,
            });
          },
        );
      },
    },
  );
}
