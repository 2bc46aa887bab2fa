import { formatAmount } from '../../base/amounts';
import { clip, count, listSome, oneLine } from '../../base/text';
import type { Overview, Proposal } from '../../run/engine';

const MAX_LISTED = 3;
const MAX_COMMAND = 120;
const MAX_WARNING = 240;

const UNTOUCHED = 'Your checkout stays untouched until you click Apply.';
const UNATTENDED = "does not stop to ask. Changes outside a job's files wait for your decision at the end.";

/** A dispatch tries again only what failed for its set-up. */
const failedJobs = ({ jobs, target }: Proposal): string[] =>
  jobs.flatMap(({ id }) => {
    const job = target.state?.jobs.get(id);
    return job?.status === 'failed' && job.failure?.cause !== 'setup' ? id : [];
  });

/** What a user needs in order to say yes, in a few lines. The details have the rest. */
export function summaryOf(proposal: Proposal, overview: Overview): string[] {
  const { jobs, review, estimate, warnings, changes, checklist } = overview;
  const { budget, options, workers } = proposal.spec;
  const agents = [...new Set(jobs.map((it) => it.agent))];
  const unbounded = jobs.filter((it) => it.scope.includes('**')).map((it) => it.id);
  const failed = failedJobs(proposal);
  const moreWarnings = warnings.length - MAX_LISTED;
  const paragraphs = [
    [jobs.length > 0 ? UNTOUCHED : 'Your checkout stays untouched.'],
    jobs.length > MAX_LISTED ? [] : jobs.map(({ id, title }) => oneLine(`${id}: ${title}`)),
    [
      agents.length > 0 && `${agents.length > 1 ? 'Agents' : 'Agent'}: ${listSome(agents, MAX_LISTED)}.`,
      review,
      estimate.find((it) => it.startsWith('Expect')) ?? overview.calls,
      budget.run && `The run may spend ${formatAmount(budget.run)}.`,
      workers && `Jobs run on workers. Your code and the prompts will be pushed to ${workers.remote}.`,
      failed.length > 0 && `Failed, and will not run until you click Retry: ${listSome(failed, MAX_LISTED)}.`,
      changes.length > 0 && `The review of the plan made ${count(changes.length, 'change')}: see Details.`,
      checklist.length > 0 && `${count(checklist.length, 'step is', 'steps are')} for you to do by hand.`,
    ].flatMap((line) => (line ? oneLine(line) : [])),
    commandLines(overview),
    [
      ...(unbounded.length > 0 ? [`${listSome(unbounded, MAX_LISTED)} may write ANY FILE.`] : []),
      ...warnings.slice(0, MAX_LISTED).map((it) => clip(oneLine(it), MAX_WARNING)),
      ...(moreWarnings > 0 ? [`${count(moreWarnings, 'more warning')}: see Details.`] : []),
    ].map((it) => `⚠ ${it}`),
    jobs.length === 0
      ? []
      : [
          `${options.unattended ? 'This run is unattended: it' : 'If you click Unattended, the run'} ${UNATTENDED}`,
        ],
  ];
  return paragraphs
    .filter((lines) => lines.length > 0)
    .flatMap((lines, at) => (at > 0 ? ['', ...lines] : lines));
}

/** A command is shown whole or not at all, since its end may be what does harm. */
function commandLines({ commands }: Overview): string[] {
  const shown = commands
    .filter(({ purpose, command }) => !purpose.startsWith('agent ') && command.length <= MAX_COMMAND)
    .slice(0, MAX_LISTED);
  const more = commands.length - shown.length;
  if (shown.length === 0) return more > 0 ? [`${count(more, 'command')} will run: see Details.`] : [];
  return [
    `Commands that will run${more > 0 ? ` (${more} more in Details)` : ''}:`,
    ...shown.map(({ purpose, command }) => `${oneLine(purpose)}: ${command}`),
  ];
}
