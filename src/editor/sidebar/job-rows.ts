import type * as vscode from 'vscode';
import { count, listSome } from '../../base/text';
import { formatGateProblem, type GateResult } from '../../gates/gate';
import type { Job } from '../../plan/manifest';
import { choicesFor } from '../../run/decisions';
import { describeEscalation, type Attempt, type JobState, type JobStatus } from '../../run/journal/job-state';
import { isDispatched, jobState, type RunState } from '../../run/journal/state';
import { describeSpending, type Spending } from '../../run/report/spending';
import { describeJob } from '../../run/report/wording';
import { openCommand } from '../messages';
import { revisionUri } from '../revisions';
import { icon, ICONS, type Row, type Subject } from '../tree';

const MAX_PROBLEM_ROWS = 100;

const STATUS_ICONS: Record<JobStatus, vscode.ThemeIcon> = {
  pending: ICONS.waiting,
  running: ICONS.busy,
  done: ICONS.passed,
  blocked: ICONS.warning,
  failed: ICONS.failed,
  skipped: icon('debug-step-over'),
  cancelled: icon('circle-slash'),
};

/** What can be done with a job now. */
export function jobTraits(state: RunState, id: string): string[] {
  const job = jobState(state, id);
  return [
    'job',
    ...(isDispatched(state) ? choicesFor(job) : []),
    ...(job.landed || job.work ? ['changed'] : []),
  ];
}

export function jobRow(owner: Subject, state: RunState, job: Job, spending?: Spending): Row {
  const progress = jobState(state, job.id);
  const subject = { ...owner, job: job.id, tree: progress.blockedTree };
  // The journal still says "running" after its runner was killed.
  const stopped = progress.status === 'running' && !owner.followed?.live;
  const detail = stopped ? '' : describeJob(state, job);
  const spent = describeSpending(spending);
  const description =
    (stopped ? 'interrupted' : progress.status) + (detail && `, ${detail}`) + (spent && ` · ${spent}`);
  const review = { title: 'Review', command: 'shardyard.reviewViolation', arguments: [{ subject }] };
  const rows = [
    ...progress.violations.map(({ path, change, reason }): Row => {
      return {
        key: `stray ${path}`,
        label: path,
        description: `${change}, ${reason}`,
        icon: ICONS.warning,
        command: review,
      };
    }),
    ...job.depends_on.map((id): Row => {
      const reason = Object.hasOwn(job.reasons, id) ? job.reasons[id] : undefined;
      return { key: `after ${id}`, label: `After ${id}`, description: reason, icon: icon('arrow-small-up') };
    }),
    {
      key: 'scope',
      label: 'May write',
      description: job.write_allowed.join(', ') || 'nothing',
      icon: icon('edit'),
    },
    ...(progress.checks ? [gateRow(subject, 'Its commands', progress.checks)] : []),
    ...progress.attempts.map((attempt) => attemptRow(subject, attempt, stopped)),
    ...reviewRows(progress),
  ];
  return {
    key: job.id,
    label: `${job.id}: ${job.title}`,
    description,
    icon: stopped ? icon('debug-pause') : STATUS_ICONS[progress.status],
    traits: jobTraits(state, job.id),
    subject,
    command: progress.status === 'blocked' ? review : undefined,
    children: () => rows,
  };
}

/** `commit` is the snapshot that was checked, if there was one. */
function gateRow(
  { project }: Subject,
  name: string,
  { problems, unchecked }: GateResult,
  commit?: string,
): Row {
  const problemRows = problems.slice(0, MAX_PROBLEM_ROWS).map((problem, at): Row => {
    const file = commit && problem.path && revisionUri(project.repo, commit, problem.path);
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

function attemptRow(subject: Subject, attempt: Attempt, stopped: boolean): Row {
  const { number, result, gates, backend, model } = attempt;
  const failedGate = gates.find((gate) => gate.problems.length > 0);
  const rows = gates.map((it) => gateRow(subject, it.gate, it, result?.commit));
  const ignored = result?.ignored ?? [];
  if (ignored.length > 0)
    rows.push({
      key: 'ignored',
      label: 'Ignored, so left out',
      description: listSome(ignored),
      icon: icon('diff-ignored'),
    });

  const outcome = (): [string, vscode.ThemeIcon] => {
    if (result?.deferred !== undefined) return [`put off: ${result.deferred}`, icon('history')];
    if (result?.interrupted || (!result && stopped)) return ['interrupted', icon('debug-pause')];
    if (!result) return ['working', ICONS.busy];
    if (result.failure) return [result.failure.message, ICONS.failed];
    if (result.escalation) return [`raised ${describeEscalation(result.escalation)}`, ICONS.warning];
    if (failedGate) return [`failed the ${failedGate.gate} gate`, ICONS.failed];
    if (gates.length === 0) return [result.commit ? 'not gated yet' : 'changed nothing', ICONS.waiting];
    return [`passed ${gates.map((it) => it.gate).join(', ')}`, ICONS.passed];
  };
  const [description, outcomeIcon] = outcome();
  return {
    key: `attempt ${number}`,
    label: `Attempt ${number}`,
    description,
    tooltip: [[backend, model].filter(Boolean).join(', '), description, result?.summary]
      .filter(Boolean)
      .join('\n\n'),
    icon: outcomeIcon,
    children: rows.length > 0 ? () => rows : undefined,
  };
}

function reviewRows({ reviews }: JobState): Row[] {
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
