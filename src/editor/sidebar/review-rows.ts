import type * as vscode from 'vscode';
import { count } from '../../base/text';
import {
  acceptanceOf,
  criteriaOf,
  excludedFiles,
  isSettled,
  passVerdicts,
  removedFindings,
  type RunState,
  type Verdict,
} from '../../run';
import { facts } from '../workspace/run-facts';
import type { RunSubject } from '../commands/subjects';
import { runTraits } from './traits';
import { groupRows, icon, ICONS, type Row } from './row';

const PASSES = [
  ['spec', 'Spec compliance'],
  ['quality', 'Code quality'],
  ['integration', 'Integration'],
] as const;

const VERDICTS: Record<Verdict, { description: string; icon: vscode.ThemeIcon }> = {
  pass: { description: 'passed', icon: ICONS.passed },
  blocked: { description: 'blocks Apply', icon: ICONS.failed },
  incomplete: { description: 'incomplete', icon: ICONS.warning },
  pending: { description: 'in progress', icon: ICONS.waiting },
  unreviewed: { description: 'nothing was reviewed', icon: icon('dash') },
};

/** How the review went, and what it did not check. The findings themselves are in Problems. */
export function reviewRows(subject: RunSubject, state: RunState): Row[] {
  const criteria = criteriaRows(state);
  if (!runTraits(subject.followed).includes('reviewed')) return criteria;
  const verdict = VERDICTS[facts.verdict(subject.followed)];
  const soFar = verdict === VERDICTS.pass && ![...state.jobs.values()].every(isSettled) ? ' so far' : '';
  const open = facts.findings(subject.followed);
  const review: Row = {
    key: 'run review',
    label: 'Review',
    description: `${verdict.description}${soFar}${open > 0 ? `, ${count(open, 'open finding')}` : ''}`,
    icon: verdict.icon,
    traits: ['reviewed'],
    subject,
    expanded: !!state.spec?.change,
    children() {
      const verdicts = passVerdicts(state);
      const excluded = excludedFiles(state).map(({ path, reason }) => ({
        label: path,
        description: reason.replaceAll('_', ' '),
      }));
      const removed = removedFindings(state).map(({ vendor, description, file_path, reason }) => ({
        label: description,
        description: reason,
        tooltip: [`${vendor}: ${description}`, file_path, `Removed: ${reason}`].filter(Boolean).join('\n\n'),
      }));
      return [
        ...PASSES.map(([key, label]) => ({ key, label, ...VERDICTS[verdicts[key]] })),
        ...groupRows('Not reviewed', 'file', icon('eye-closed'), excluded),
        ...groupRows('Removed by the fact-check', 'finding', icon('filter'), removed),
      ];
    },
  };
  return [review, ...criteria];
}

function criteriaRows(state: RunState): Row[] {
  const criteria = criteriaOf(state);
  if (criteria.length === 0) return judgementRows('Acceptance criteria', acceptanceOf(state));
  const outcome = (met: boolean) => (met ? ICONS.passed : ICONS.failed);
  const rows = criteria.map(({ criterion, met, evidence }): Row => ({
    key: `${criterion} ${String(met)}`,
    label: criterion,
    description: met ? 'met' : 'unmet',
    icon: outcome(met),
    expanded: !met,
    children: () =>
      evidence.map((it, at) => ({
        key: String(at),
        label: it.vendor,
        description: it.evidence,
        icon: outcome(it.met),
      })),
  }));
  const met = criteria.filter((it) => it.met).length;
  const verdict = acceptanceOf(state)?.verdict;
  return [
    {
      key: `run criteria ${String(verdict === 'fail')}`,
      label: 'Acceptance criteria',
      description: `${met} of ${criteria.length} met${verdict === 'error' ? ', but too few reviewers answered' : ''}`,
      icon: verdict ? outcome(verdict === 'pass') : ICONS.waiting,
      expanded: verdict === 'fail',
      children: () => rows,
    },
  ];
}

export function judgementRows(title: string, judgement: RunState['partition'] | 'running'): Row[] {
  if (!judgement) return [];
  const row = { key: title, label: title };
  if (judgement === 'running') return [{ ...row, description: 'reading', icon: ICONS.busy }];
  const { verdict, reasons, reviewer } = judgement;
  const outcome = { pass: 'passed', fail: 'failed', error: 'no verdict' }[verdict];
  const rows = reasons.map((label, at) => ({ key: String(at), label }));
  return [
    {
      ...row,
      // VS Code remembers a row as collapsed, so one that must open is a new row.
      key: `${row.key} ${verdict}`,
      description: reviewer ? `${outcome}, by ${reviewer}` : outcome,
      icon: verdict === 'pass' ? ICONS.passed : ICONS.failed,
      expanded: verdict !== 'pass',
      children: rows.length > 0 ? () => rows : undefined,
    },
  ];
}
