import { AMOUNT_ADVICE, parseAmount } from '../base/amounts';
import { listSome, oneLine, unbroken } from '../base/text';
import { commitFiles } from '../git/checkout';
import { unifiedDiff } from '../git/objects';
import type { Proposal } from '../run/dispatch/dispatch';
import { overviewOf } from '../run/dispatch/overview';
import { CHOICES } from '../run/journal/events';
import type { JobState } from '../run/journal/job-state';
import type { DispatchOptions } from '../run/journal/spec';
import type { DispatchedState } from '../run/journal/state';
import { describeShortfall } from '../run/report/spending';
import { describeOffence } from '../run/report/wording';
import type { Decision } from '../run/requests';
import type { Run } from '../run/run';
import { spentCap } from '../run/schedule/scheduler';
import { checklistLines, diffLines, table, violationLines } from './lines';
import { toned, type Line, type Terminal } from './terminal';

const MAX_DIFF_LINES = 200;
const MAX_DIFF_PATHS = 50;

export function showOverview(terminal: Terminal, proposal: Proposal): void {
  const { headline, jobs, calls, review, limits, commands, checklist, warnings } = overviewOf(proposal);
  const heads = table(jobs.map((job) => [job.id, job.title, toned('cyan', job.agent)]));
  terminal.say([
    toned('bold', headline),
    ...jobs.flatMap(({ scope, after, routing }, at) => {
      const writes = scope.length > 0 ? `writes ${scope.join(', ')}` : 'writes nothing';
      const needs = after.length > 0 ? `; after ${listSome(after)}` : '';
      return [
        heads[at] ?? '',
        toned('dim', `      ${oneLine(writes + needs + (routing ? `; ${routing}` : ''))}`),
      ];
    }),
    '',
    oneLine(review),
    calls,
    ...limits.map(oneLine),
    'Commands that will run:',
    ...table(commands.map(({ purpose, command }) => [purpose, unbroken(command.trim())])),
    ...checklistLines(checklist),
    ...warnings.map((warning): Line => [toned('yellow', 'warning: '), oneLine(warning)]),
    '',
  ]);
}

export async function confirm(terminal: Terminal, { target, uncommitted }: Proposal): Promise<boolean> {
  const offer = uncommitted.length > 0 ? ', [c]ommit those files first' : '';
  const answer = (await terminal.ask(`Go ahead? [y]es${offer}, [N]o: `))?.toLowerCase() ?? '';
  if (!offer || !['c', 'commit'].includes(answer)) return ['y', 'yes'].includes(answer);
  await commitFiles(target.run.repo, uncommitted, `Save work before run ${target.run.id}`);
  return true;
}

/** Undefined when the user leaves it for later, or `signal` withdraws the question. */
export async function askDecision(
  terminal: Terminal,
  run: Run,
  job: string,
  { violations, blockedTree: tree, work }: JobState,
  signal: AbortSignal,
): Promise<Decision | undefined> {
  if (!tree) return undefined;
  const base = work?.base ?? tree;
  const paths = violations.map((violation) => violation.path);
  const diff = (await unifiedDiff(run.repo, base, tree, { paths: paths.slice(0, MAX_DIFF_PATHS) })).split(
    '\n',
  );
  const cut = diff.length > MAX_DIFF_LINES || paths.length > MAX_DIFF_PATHS;
  terminal.say([
    '',
    toned('yellow', `${job} ${describeOffence(violations)}`),
    ...violationLines(violations),
    '',
    ...diffLines(diff.slice(0, MAX_DIFF_LINES)),
    ...(cut
      ? [`The diff is cut short. To see it all: git diff ${base.slice(0, 12)} ${tree.slice(0, 12)}`]
      : []),
  ]);
  for (;;) {
    const question = '[a]pprove, [d]rop those changes, [r]etry with a note, re[j]ect, or decide [l]ater: ';
    const answer = (await terminal.ask(question, signal))?.toLowerCase();
    if (answer === undefined || ['l', 'later'].includes(answer)) return undefined;
    const choice = answer === 'j' ? 'reject' : CHOICES.find((it) => answer === it || answer === it[0]);
    if (!choice) continue;
    if (choice !== 'retry') return { choice, job, tree };
    const note = await terminal.ask('Note for the agent: ', signal);
    return note === undefined ? undefined : { choice, job, tree, note: note || undefined };
  }
}

/** Undefined when the user leaves the run paused. */
export async function askForBudget(
  terminal: Terminal,
  state: DispatchedState,
): Promise<DispatchOptions | undefined> {
  const cap = spentCap(state);
  if (!cap) return undefined;
  terminal.say(['', toned('yellow', describeShortfall(state, cap))]);
  for (
    let answer;
    (answer = await terminal.ask(
      `A new cap for ${cap === 'run' ? 'the run' : 'each job'}, or nothing to leave it paused: `,
    ));
  ) {
    const amount = parseAmount(answer);
    if (amount) return cap === 'run' ? { budget: amount } : { jobBudget: amount };
    terminal.say([`${AMOUNT_ADVICE}.`]);
  }
  return undefined;
}
