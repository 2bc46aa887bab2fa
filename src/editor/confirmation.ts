import * as vscode from 'vscode';
import { listSome, oneLine } from '../base/text';
import type { Proposal } from '../run/dispatch';
import { overviewOf } from '../run/overview';
import { askInDialog, inert } from './messages';

// A dialog does not scroll on every platform. "Choose Jobs…" lists them all.
const MAX_JOBS = 12;
const MAX_WARNINGS = 5;

export type Confirmation = { dispatch: true; commitFirst: boolean } | { dispatch: false; only?: string[] };

/** Undefined when the user backs out. `all` is the proposal before any job was deselected. */
export async function confirm(proposal: Proposal, all: Proposal): Promise<Confirmation | undefined> {
  const { headline, jobs, calls, review, commands, warnings } = overviewOf(proposal);
  const some = (lines: string[], max: number, noun: string) =>
    lines.length > max ? [...lines.slice(0, max), `…and ${lines.length - max} more ${noun}`] : lines;
  const jobLines = jobs.map(({ id, title, agent, after }) =>
    oneLine(`${id}: ${title} · ${agent}${after.length > 0 ? ` · after ${listSome(after, 3)}` : ''}`),
  );
  const lines = [
    ...some(jobLines, MAX_JOBS, 'jobs'),
    '',
    oneLine(review),
    calls,
    '',
    'Commands that will run:',
    ...commands.map(({ purpose, command }) => `${purpose}: ${command.trim().replaceAll('\n', '\\n')}`),
    ...(warnings.length > 0 ? ['', ...some(warnings.map(oneLine), MAX_WARNINGS, 'warnings')] : []),
  ];
  const commit = proposal.uncommitted.length > 0 ? (['Commit Those Files and Dispatch'] as const) : [];
  const choose = all.jobs.length > 1 ? (['Choose Jobs…'] as const) : [];
  const answer = await askInDialog(headline, lines, 'Dispatch', ...commit, ...choose);
  if (answer === 'Choose Jobs…') return { dispatch: false, only: await chooseJobs(proposal, all) };
  return answer && { dispatch: true, commitFirst: answer !== 'Dispatch' };
}

async function chooseJobs(proposal: Proposal, all: Proposal): Promise<string[] | undefined> {
  const items = overviewOf(all).jobs.map(({ id, title, agent, scope }) => ({
    id,
    label: inert(`${id}: ${title}`),
    description: inert(agent),
    detail: inert(`writes ${scope.join(', ') || 'nothing'}`),
    picked: proposal.jobs.some((job) => job.id === id),
  }));
  const title = 'Jobs to run. Those they need run too.';
  const chosen = await vscode.window.showQuickPick(items, { title, canPickMany: true, ignoreFocusOut: true });
  return chosen?.length ? chosen.map((item) => item.id) : undefined;
}
