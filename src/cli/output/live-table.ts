import { formatAmount, mapUnits } from '../../base/amounts';
import { count } from '../../base/text';
import {
  describeJob,
  describeRun,
  describeSpending,
  isSettled,
  jobState,
  nameOfAccount,
  selectedJobs,
  spendingByJob,
  totalSpending,
  type DispatchedState,
  type JobClocks,
  type JobStatus,
} from '../../run';
import { toned, type Line, type Span } from '../terminal';
import { table } from './lines';
import { TONES } from './status';

/** When not all jobs fit, these go first. */
const BY_INTEREST: JobStatus[] = ['blocked', 'running', 'failed', 'pending', 'cancelled', 'done', 'skipped'];

/** What the run and each of its jobs is doing now, in at most `height` lines. */
export function liveTable(state: DispatchedState, clocks: JobClocks, height: number): Line[] {
  const jobs = selectedJobs(state).map((job) => ({ job, ...jobState(state, job.id) }));
  const settled = `${jobs.filter(isSettled).length} of ${count(jobs.length, 'job')} done`;
  const spent = describeSpending(totalSpending(state));
  const head: Line[] = [
    '',
    [
      toned('bold', state.id),
      `: ${describeRun(state, true)}`,
      toned('dim', ` (${settled}${spent && `, ${spent}`})`),
    ],
    ...budgetLine(state),
  ];
  const others = [...state.ledger.accounts].flatMap(([account, { live }]): Span[][] =>
    live && !account.startsWith('job:')
      ? [[nameOfAccount(account), toned('cyan', 'reviewing'), '', '', live.text ?? '']]
      : [],
  );
  const room = Math.max(1, height - head.length - others.length);
  const rank = (status: JobStatus) => BY_INTEREST.indexOf(status);
  const shown = new Set(
    jobs.length > room ? jobs.toSorted((a, b) => rank(a.status) - rank(b.status)).slice(0, room - 1) : jobs,
  );
  const spending = spendingByJob(state);
  const rows = jobs
    .filter((it) => shown.has(it))
    .map(({ job, status }): Span[] => [
      job.id,
      toned(TONES[status], status),
      toned('dim', clocks.describe(job.id, true)),
      toned('dim', describeSpending(spending.get(job.id)).split(', ')[0] ?? ''),
      describeJob(state, job) || toned('dim', job.title),
    ]);
  const hidden = jobs.length - shown.size;
  const more = hidden > 0 ? [toned('dim', `  and ${count(hidden, 'more job')}`)] : [];
  return [...head, ...table([...rows, ...others]), ...more].slice(0, height);
}

function budgetLine({ spec: { budget }, ledger }: DispatchedState): Line[] {
  const { run, job } = budget;
  const holds = [...ledger.holds.values()];
  const charged = mapUnits((unit) => run?.[unit] && (ledger.charged[unit] ?? 0));
  const reserved = mapUnits(
    (unit) => (run?.[unit] && holds.reduce((sum, it) => sum + (it.amount[unit] ?? 0), 0)) || undefined,
  );
  const parts = [
    run && `${formatAmount(charged)} of ${formatAmount(run)} charged`,
    formatAmount(reserved) && `${formatAmount(reserved)} reserved`,
    job && `up to ${formatAmount(job)} a job`,
  ].filter(Boolean);
  return parts.length > 0 ? [`Budget: ${parts.join(', ')}`] : [];
}
