import type * as vscode from 'vscode';
import { count, listSome } from '../../base/text';
import { formatGateProblem, type GateResult } from '../../gates/gate';
import { describeEscalation, isQuestion, type Attempt, type JobState } from '../../run';
import { openCommand } from '../messages';
import { copyUri } from '../findings/copies';
import { icon, ICONS, type Row, type Subject } from './row';

const MAX_PROBLEM_ROWS = 100;

/** `commit` is the snapshot that was checked, if there was one. */
export function gateRow(
  { project }: Subject,
  name: string,
  { problems, unchecked }: GateResult,
  commit?: string,
): Row {
  const problemRows = problems.slice(0, MAX_PROBLEM_ROWS).map((problem, at): Row => {
    const file = commit && problem.path && copyUri(project.repo, commit, problem.path);
    return {
      key: String(at),
      label: formatGateProblem(problem),
      tooltip: formatGateProblem(problem),
      command: file ? openCommand(file, problem.line) : undefined,
    };
  });
  const outcome = problems.length > 0 ? count(problems.length, 'problem') : 'passed';
  return {
    key: name,
    label: name,
    description: outcome + (unchecked.length > 0 ? `; not checked: ${listSome(unchecked, 3)}` : ''),
    icon: problems.length > 0 ? ICONS.failed : ICONS.passed,
    expanded: true,
    children: problemRows.length > 0 ? () => problemRows : undefined,
  };
}

/** `left` is how the job stands, if its runner has gone in the middle of it. */
export function attemptRow(subject: Subject, attempt: Attempt, left?: 'interrupted' | 'unwatched'): Row {
  const { number, result, gates, backend, model, worker } = attempt;
  const failedGate = gates.find((gate) => gate.problems.length > 0);
  const rows = gates.map((it) => gateRow(subject, it.gate, it, result?.commit));
  const ignored = result?.ignored ?? [];
  if (ignored.length > 0)
    rows.push({
      key: 'ignored',
      label: 'Left out: ignored by git',
      description: listSome(ignored),
      icon: icon('diff-ignored'),
    });

  const outcome = (): [string, vscode.ThemeIcon] => {
    if (result?.deferred !== undefined) return [`postponed: ${result.deferred}`, icon('history')];
    if (!result && left === 'unwatched') return [left, icon('eye-closed')];
    if (result?.interrupted || (!result && left)) return ['interrupted', ICONS.paused];
    if (!result) return ['working', ICONS.busy];
    if (result.failure) return [result.failure.message, ICONS.failed];
    if (result.escalation && isQuestion(result.escalation))
      return [`asked: ${result.escalation.reason}`, icon('question')];
    if (result.escalation) return [`raised ${describeEscalation(result.escalation)}`, ICONS.warning];
    if (failedGate) return [`failed the ${failedGate.gate} gate`, ICONS.failed];
    if (gates.length === 0) return [result.commit ? 'not checked yet' : 'changed nothing', ICONS.waiting];
    return [`passed ${gates.map((it) => it.gate).join(', ')}`, ICONS.passed];
  };
  const [description, outcomeIcon] = outcome();
  return {
    key: `attempt ${number}`,
    label: `Attempt ${number}${worker ? ` on ${worker}` : ''}`,
    description,
    tooltip: [[backend, model].filter(Boolean).join(', '), description, result?.summary]
      .filter(Boolean)
      .join('\n\n'),
    icon: outcomeIcon,
    children: rows.length > 0 ? () => rows : undefined,
  };
}

export function reviewerRows(reviews: JobState['reviews']): Row[] {
  return [...reviews].map(([reviewer, review]) => {
    const row = { key: `review ${reviewer}`, label: `Review by ${reviewer}` };
    if (review === 'running') return { ...row, description: 'reading', icon: ICONS.busy };
    if (review.error !== undefined) return { ...row, description: review.error, icon: ICONS.failed };
    return {
      ...row,
      description: count(review.findings.length, 'finding'),
      icon: icon('comment-discussion'),
    };
  });
}
