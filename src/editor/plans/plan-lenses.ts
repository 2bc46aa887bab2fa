import * as vscode from 'vscode';
import { lineRange } from '../messages';
import { setting } from '../settings';
import type { Workspace } from '../workspace/workspace';

const DISPATCH = { title: 'Dispatch plan', command: 'shardyard.dispatchPlan' };
const MATERIALIZE = { title: 'Create manifest', command: 'shardyard.materialize' };
const REFINE = { title: 'Refine with an agent', command: 'shardyard.refinePlan' };

const OFFERS = {
  plan: [DISPATCH, MATERIALIZE, REFINE],
  manifest: [DISPATCH, REFINE],
  'dispatched manifest': [DISPATCH],
  config: [],
};

export function registerPlanLenses(workspace: Workspace): vscode.Disposable {
  return vscode.languages.registerCodeLensProvider(
    { scheme: 'file', pattern: '**/*.{md,markdown,yaml,MD,YAML}' },
    {
      onDidChangeCodeLenses: workspace.onPlansChanged,
      async provideCodeLenses({ uri }) {
        await workspace.ready;
        const file = workspace.identify(uri);
        const offers = file && vscode.workspace.isTrusted && setting('planCodeLens') ? OFFERS[file.kind] : [];
        return offers.map((offer) => new vscode.CodeLens(lineRange(), { ...offer, arguments: [uri] }));
      },
    },
  );
}
