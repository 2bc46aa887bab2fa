import { formatAmount, UNITS, type Unit } from '../../base/amounts';
import { count, formatSeconds } from '../../base/text';
import { fewestSteps } from '../../plan/planner/shape';
import { agentFor } from '../model/spec';
import type { PastJob } from '../store/history';
import type { Proposal } from './proposal';
import { canJoin } from './single-agent';

/** Up to here, what is gained goes to each agent's reading its way in, and to merging. */
const SLIGHT_SPEED_UP = 1.5;

interface Range {
  low: number;
  high: number;
}

/** What a dispatch will take. What is not known is null. */
export interface Estimate {
  /** The most that the graph allows over one job after another, if the jobs are equally long. */
  speed_up: number;
  one_agent_would_do: boolean;
  seconds: Range | null;
  usd: Range | null;
  tokens: Range | null;
  /** Whether the ranges hold all the reviews that the run will have. */
  includes_review: boolean;
  based_on: { runs: number; jobs: number };
}

/** The lowest and highest tenth are left out, so that one stray job does not stretch every later estimate. */
function rangeOf(values: (number | undefined)[]): Range | null {
  const sorted = values.filter((it) => it !== undefined).sort((a, b) => a - b);
  const cut = Math.floor(sorted.length / 10);
  const [low, high] = [sorted[cut], sorted.at(-1 - cut)];
  return low === undefined || high === undefined ? null : { low, high };
}

const scaled = (range: Range | null, by: number, plus?: Range | null): Range | null =>
  range && { low: range.low * by + (plus?.low ?? 0), high: range.high * by + (plus?.high ?? 0) };

export function estimateOf(proposal: Proposal): Estimate {
  const { spec, jobs, history } = proposal;
  const agentJobs = jobs.filter((job) => !job.check);
  const names = new Set(agentJobs.map((job) => agentFor(spec, job).backend.name));
  const past = history.filter((it) => names.has(it.backend));
  const joined = jobs.some(({ id }) => id === spec.joined?.id) ? spec.joined?.jobs : undefined;
  const more = joined ? joined.filter((it) => !it.check).length - 1 : 0;
  const tasks = agentJobs.length + more;
  const steps = fewestSteps(jobs, spec.maxParallel);
  const fewest = fewestSteps(jobs, spec.maxParallel, spec.startEarly);
  const speedUp = fewest > 0 ? agentJobs.length / fewest : 1;

  const reviews = spec.reviewers.length > 0 ? past.flatMap((it) => it.review ?? []) : [];
  const costIn = (unit: Unit, of: Pick<PastJob, 'cost'>[]) => rangeOf(of.map((it) => it.cost[unit]));
  const totalIn = (unit: Unit) => scaled(costIn(unit, past), tasks, scaled(costIn(unit, reviews), tasks));
  const each = rangeOf(past.map((it) => it.ms / 1000));
  const building = each && { low: each.low * (fewest + more), high: each.high * (steps + more) };
  const shownUnit = UNITS.find((unit) => costIn(unit, past));
  return {
    speed_up: Math.round(speedUp * 10) / 10,
    one_agent_would_do: speedUp <= SLIGHT_SPEED_UP && canJoin(proposal),
    seconds: scaled(building, 1, rangeOf(reviews.map((it) => it.ms / 1000))),
    usd: totalIn('usd'),
    tokens: totalIn('tokens'),
    includes_review:
      spec.reviewers.length === 0 || (shownUnit ? !!costIn(shownUnit, reviews) : reviews.length > 0),
    based_on: { runs: new Set(past.map((it) => it.run)).size, jobs: past.length },
  };
}

function formatRange(range: Range | null, format: (value: number) => string): string | undefined {
  if (!range) return undefined;
  const [low, high] = [format(range.low), format(range.high)];
  return low === high ? `about ${low}` : `${low} to ${high}`;
}

export function describeEstimate({ jobs, spec }: Proposal, estimate: Estimate): string[] {
  const { speed_up, seconds, usd, tokens, based_on } = estimate;
  const agentJobs = jobs.filter((job) => !job.check).length;
  if (agentJobs === 0) return [];
  const cost =
    formatRange(usd, (it) => formatAmount({ usd: it })) ??
    formatRange(tokens, (it) => formatAmount({ tokens: Number(it.toPrecision(2)) }));
  const time = formatRange(seconds, formatSeconds);
  const isOverCap = UNITS.some((unit) => (estimate[unit]?.high ?? 0) > (spec.budget.run?.[unit] ?? Infinity));
  return [
    time
      ? `Expect ${cost ? `${cost}, and ${time}` : time}${estimate.includes_review ? '' : ', plus the review'}, ` +
        `going by ${count(based_on.jobs, 'job')} in ${count(based_on.runs, 'earlier run')} here.` +
        (cost ? '' : ' Their agents reported no cost.') +
        (isOverCap ? ' The budget may not be enough.' : '')
      : 'Cost and time are unknown until this agent has run here.',
    agentJobs > 1 &&
      (speed_up > 1
        ? `At best ${speed_up} times as fast as one job after another${spec.workers ? ', if the workers have enough places' : ''}.`
        : 'The jobs run one after another.') +
        (estimate.one_agent_would_do ? ' One agent would do as well, with fewer calls.' : ''),
  ].filter((line) => typeof line === 'string');
}
