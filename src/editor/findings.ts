import * as vscode from 'vscode';
import { blocksApply } from '../base/finding';
import { oneLine } from '../base/text';
import { isDispatched } from '../run/journal/state';
import { runFindings, type RunFinding } from '../run/report/findings';
import type { FollowedRun } from './followed-run';
import type { Host } from './host';
import { revisionUri } from './revisions';
import type { Workspace } from './workspace';

const END_OF_LINE = 10_000;

/** Shows in Problems the findings of each repository's newest run, of live runs, and of the run last selected. */
export class FindingsPanel implements vscode.Disposable {
  private readonly collection = vscode.languages.createDiagnosticCollection('shardyard');
  private readonly subscription: vscode.Disposable;
  private readonly workspace: Workspace;
  private selected?: FollowedRun;
  private published = '';

  constructor({ workspace }: Host) {
    this.workspace = workspace;
    this.subscription = workspace.onRunsChanged(() => this.publish());
  }

  select(run: FollowedRun): void {
    this.selected = run;
    this.publish();
  }

  dispose(): void {
    this.subscription.dispose();
    this.collection.dispose();
  }

  private publish(): void {
    const shown = this.workspace.projects.flatMap(({ runs }) => {
      const newest = runs.find((run) => isDispatched(run.state));
      return runs.filter((run) => run.live || run === newest || run === this.selected);
    });
    const findings = shown.map((run) => (run.state ? runFindings(run.state) : []));
    // Most events change no finding, and publishing again would make the panel lose its selection.
    const content = JSON.stringify(findings);
    if (content === this.published) return;
    this.published = content;
    this.collection.clear();
    this.collection.set(
      shown.flatMap((run, at) => (findings[at] ?? []).map((finding) => toEntry(run, finding))),
    );
  }
}

function severityOf(finding: RunFinding): vscode.DiagnosticSeverity {
  if (blocksApply(finding)) return vscode.DiagnosticSeverity.Error;
  const notable = finding.status === 'confirmed' || ['high', 'critical'].includes(finding.criticality);
  return notable ? vscode.DiagnosticSeverity.Warning : vscode.DiagnosticSeverity.Information;
}

/** The user's checkout has other lines until Apply, so a finding sits on the commit that was reviewed. */
function toEntry({ run, manifestFile }: FollowedRun, finding: RunFinding): [vscode.Uri, vscode.Diagnostic[]] {
  const { file_path: file, line_range: lines, members, job } = finding;
  const uri = file ? revisionUri(run.repo, finding.commit, file) : vscode.Uri.file(manifestFile);
  const range =
    file && lines
      ? new vscode.Range(lines.start - 1, 0, lines.end - 1, END_OF_LINE)
      : new vscode.Range(0, 0, 0, 0);
  const message = oneLine(
    file ? finding.description : `${finding.reported_path ?? job}: ${finding.description}`,
  );
  const diagnostic = new vscode.Diagnostic(range, message, severityOf(finding));
  diagnostic.source = oneLine([...new Set(members.map((member) => member.vendor))].join(', '));
  diagnostic.code = `${finding.status}, ${finding.criticality}`;
  const location = new vscode.Location(uri, range);
  const views =
    members.length > 1 ? members.map((it) => `${it.vendor} (${it.disposition}): ${it.description}`) : [];
  diagnostic.relatedInformation = [
    ...views,
    ...(finding.resolution ? [`Suggested: ${finding.resolution}`] : []),
  ].map((text) => new vscode.DiagnosticRelatedInformation(location, oneLine(text)));
  return [uri, [diagnostic]];
}
