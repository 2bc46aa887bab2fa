import * as vscode from 'vscode';
import { oneLine, printable } from '../../base/text';
import { overviewOf, type Overview, type Proposal } from '../../run/engine';
import { isAdded } from '../../run';
import { askInDialog, inert } from '../messages';
import { ADD_VENDOR, canAddVendor } from '../models/choosing';
import { askWhileReading, wrapped, type Previews } from '../documents/previews';
import { withoutDate } from '../workspace/workspace';
import { summaryOf } from './summary';

const DETAILS = 'Details…';

export type Confirmation =
  | { dispatch: true; commitFirst: boolean; unattended: boolean }
  | { dispatch: false; only?: string[]; continues?: string; singleAgent?: boolean; addVendor?: boolean };

/** The jobs that the user may leave out. Fixes and delegated jobs always run. */
export const choosable = ({ jobs }: Proposal): string[] =>
  jobs.flatMap((job) => (isAdded(job) ? [] : job.id));

/** Undefined when the user backs out. `all` is the proposal before any job was deselected. */
export async function confirm(
  previews: Previews,
  proposal: Proposal,
  all: Proposal,
): Promise<Confirmation | undefined> {
  const overview = overviewOf(proposal);
  const commit = proposal.uncommitted.length > 0 ? ['Commit Those Files and Dispatch'] : [];
  const alone = proposal.spec.options.unattended || proposal.jobs.length === 0 ? [] : ['Unattended'];
  const choose = choosable(all).length > 1 ? ['Choose Jobs…'] : [];
  const join = proposal.overlaps ? ['Continue That Run'] : [];
  const single = overview.figures.estimate.one_agent_would_do ? ['Use One Agent'] : [];
  const answer = await ask(
    previews,
    proposal,
    overview,
    'Dispatch',
    ...join,
    ...single,
    ...alone,
    ...commit,
    ...choose,
    ...((await canAddVendor(proposal)) ? [ADD_VENDOR] : []),
  );
  if (answer === undefined) return undefined;
  if (answer === ADD_VENDOR) return { dispatch: false, addVendor: true };
  if (join.includes(answer)) return { dispatch: false, continues: proposal.overlaps };
  if (single.includes(answer)) return { dispatch: false, singleAgent: true };
  if (answer === 'Choose Jobs…') return { dispatch: false, only: await chooseJobs(proposal, all) };
  return { dispatch: true, commitFirst: commit.includes(answer), unattended: alone.includes(answer) };
}

export async function confirmReview(previews: Previews, proposal: Proposal): Promise<boolean> {
  return (await ask(previews, proposal, overviewOf(proposal), 'Review')) !== undefined;
}

/** The editor's own dialog folds a run of spaces into one. */
const keepingSpaces = (line: string) => line.replace(/ (?= )/g, '\u00a0');

async function ask(previews: Previews, proposal: Proposal, overview: Overview, ...choices: string[]) {
  const { id } = proposal.target.run;
  const headline = overview.headline.replace(id, () => withoutDate(id));
  const answer = await askInDialog(
    headline,
    summaryOf(proposal, overview).map(keepingSpaces),
    ...choices,
    DETAILS,
  );
  if (answer !== DETAILS) return answer;
  const lines = linesOf(overview);
  // The question covers the first lines.
  const uri = previews.add('Before you dispatch', printable(wrapped([headline, '', '', '', '', ...lines])));
  await vscode.window.showTextDocument(uri, { preview: false });
  return askWhileReading(headline, ...choices).finally(() => previews.close(uri));
}

function describeScope(scope: string[]): string {
  if (scope.includes('**')) return 'may write ANY FILE (**)';
  return `writes ${scope.join(', ') || 'nothing'}`;
}

/** Nothing is left out, and what could do harm comes before the jobs, which may be many. */
function linesOf(overview: Overview): string[] {
  const { jobs, calls, estimate, review, limits, changes, commands, checklist, warnings } = overview;
  const section = (title: string, lines: string[]) => (lines.length > 0 ? ['', title, ...lines] : []);
  const jobLines = jobs.map(({ id, title, agent, after, scope, routing }) => {
    const needs = after.length > 0 && `after ${after.join(', ')}`;
    return oneLine(
      [`${id}: ${title}`, agent, routing, needs, describeScope(scope)].filter(Boolean).join(' · '),
    );
  });
  return [
    ...[review, calls, ...estimate, ...limits].map(oneLine),
    ...section('Warnings:', warnings.map(oneLine)),
    ...section(
      'Commands that will run:',
      commands.map(({ purpose, command }) => `${oneLine(purpose)}: ${command}`),
    ),
    ...section('The review of the plan changed:', changes.map(oneLine)),
    ...section('For you to do by hand:', checklist.map(oneLine)),
    ...section('Jobs:', jobLines),
  ];
}

async function chooseJobs(proposal: Proposal, all: Proposal): Promise<string[] | undefined> {
  const ids = new Set(choosable(all));
  const jobs = overviewOf(all).jobs.filter(({ id }) => ids.has(id));
  const items = jobs.map(({ id, title, agent, scope }) => ({
    id,
    label: inert(`${id}: ${title}`),
    description: inert(agent),
    detail: inert(describeScope(scope)),
    picked: proposal.jobs.some((job) => job.id === id),
  }));
  const title = 'Choose the jobs to run. The jobs that they depend on run too.';
  const chosen = await vscode.window.showQuickPick(items, { title, canPickMany: true, ignoreFocusOut: true });
  return chosen?.length ? chosen.map((item) => item.id) : undefined;
}
