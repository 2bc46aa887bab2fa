import * as vscode from 'vscode';
import { isExactPlan } from '../../plan/drafting/layout';
import { lineRange } from '../messages';
import { setting } from '../settings';
import type { Workspace } from '../workspace/workspace';

const DISPATCH = { title: 'Dispatch plan', command: 'shardyard.dispatchPlan' };
const MATERIALIZE = { title: 'Create manifest', command: 'shardyard.materialize' };
const REFINE = { title: 'Refine with an agent', command: 'shardyard.refinePlan' };
const REVISE = { title: 'Revise plan', command: 'shardyard.revisePlan' };

const OFFERS = {
  'drafted plan': [DISPATCH, MATERIALIZE, REVISE],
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
      async provideCodeLenses(document) {
        const { uri } = document;
        await workspace.ready;
        const file = workspace.identify(uri);
        if (!file || !vscode.workspace.isTrusted || !setting('planCodeLens')) return [];
        const offers =
          OFFERS[file.kind === 'plan' && isExactPlan(document.getText()) ? 'drafted plan' : file.kind];
        return offers.map((offer) => new vscode.CodeLens(lineRange(), { ...offer, arguments: [uri] }));
      },
    },
  );
}
