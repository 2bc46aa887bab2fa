import { AMOUNT_ADVICE, parseAmount } from '../../base/amounts';
import { listSome, oneLine } from '../../base/text';
import { hasRule } from '../../gates/content/hold';
import { commitFiles } from '../../git/checkout/checkout';
import { unifiedDiff } from '../../git/objects';
import {
  askedIn,
  choicesFor,
  describeBlock,
  describeOffence,
  describeShortfall,
  jobState,
  mayRunToTheEnd,
  questionOf,
  shownBase,
  spentCap,
  type Decision,
  type DispatchedState,
  type DispatchOptions,
  type JobState,
  type Message,
  type Run,
} from '../../run';
import { overviewOf, type Proposal } from '../../run/engine';
import { checklistLines, diffLines, table, violationLines } from '../output/lines';
import { questionLines } from '../output/remarks';
import { toned, type Line, type Terminal } from '../terminal';

const MAX_DIFF_LINES = 200;
const MAX_DIFF_PATHS = 50;

export function showOverview(terminal: Terminal, proposal: Proposal): void {
  const overview = overviewOf(proposal);
  const { headline, jobs, calls, estimate, review, limits, changes, commands, checklist, warnings } =
    overview;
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
    ...(changes.length > 0
      ? ['The review of the plan changed:', ...changes.map((it) => `  ${oneLine(it)}`), '']
      : []),
    oneLine(review),
    calls,
    ...estimate.map(oneLine),
    ...(overview.figures.estimate.one_agent_would_do ? ['For that, add --single-agent.'] : []),
    ...limits.map(oneLine),
    'Commands that will run:',
    // A table would fold a command's spaces.
    ...table(commands.map(({ purpose }) => [purpose, ''])).map((row, at) =>
      [row, commands[at]?.command ?? ''].flat(),
    ),
    ...checklistLines(checklist),
    ...warnings.map((warning): Line => [toned('yellow', 'warning: '), oneLine(warning)]),
    '',
  ]);
}

/** Asks whether to start. Gives the options that the user added, or undefined when they decline. */
export async function confirm(
  terminal: Terminal,
  proposal: Proposal,
): Promise<DispatchOptions | { continues: string } | { singleAgent: true } | undefined> {
  const { target, spec, jobs, uncommitted, overlaps } = proposal;
  const offers = [
    jobs.length > 0 && !spec.options.unattended && '[u]nattended',
    overviewOf(proposal).figures.estimate.one_agent_would_do && '[o]ne agent',
    overlaps && `[a]dd to run ${overlaps}`,
    (spec.detectedTests ?? spec.ownScripts?.tests) && '[w]ithout tests',
    uncommitted.length > 0 && '[c]ommit those files first',
  ].filter((offer) => typeof offer === 'string');
  const answer =
    (await terminal.ask(`Go ahead? ${['[y]es', ...offers, '[N]o'].join(', ')}: `))?.toLowerCase() ?? '';
  const chosen = ['[y]es', ...offers].find((offer) =>
    [offer[1], offer.replace(/[[\]]| .*/g, '')].includes(answer),
  );
  if (chosen?.[1] === 'c')
    await commitFiles(target.run.repo, uncommitted, `Save work before run ${target.run.id}`);
  if (chosen?.[1] === 'a' && overlaps) return { continues: overlaps };
  if (chosen?.[1] === 'o') return { singleAgent: true };
  if (chosen?.[1] === 'u') return { unattended: true };
  if (chosen?.[1] === 'w') return { tests: false };
  return chosen === undefined ? undefined : {};
}

/** Undefined when the user leaves it for later, or `signal` withdraws the question. */
export async function askDecision(
  terminal: Terminal,
  run: Run,
  state: DispatchedState,
  job: string,
  signal: AbortSignal,
): Promise<Decision | Message | undefined> {
  const progress = jobState(state, job);
  const { blockedTree: tree, escalation, landed } = progress;
  if (!tree) return undefined;
  const asked = questionOf(progress);
  if (asked) {
    const answers = askedIn(progress);
    terminal.say(['', ...questionLines(job, asked)]);
    const how = asked.options?.length ? "An option's number or your own words" : 'Your answer';
    const text = await terminal.ask(`${how}, or Enter to answer later: `, signal);
    return text ? { choice: 'tell', job, text, answers } : undefined;
  }
  if (escalation) terminal.say(['', toned('yellow', oneLine(`${job} ${describeBlock(progress)}`))]);
  else await showViolations(terminal, run, job, progress);
  const goesOn = mayRunToTheEnd(state, job);
  const question = escalation
    ? '[r]etry with a note, [s]kip, re[j]ect, or decide [l]ater: '
    : landed
      ? 'They have landed provisionally. [a]pprove, [d]rop them and test again, or decide [l]ater: '
      : `${choicesFor(progress).includes('approve') ? '[a]pprove, ' : ''}[d]rop those changes, [r]etry with a note, re[j]ect, ${goesOn ? 'approve and run to the [e]nd, ' : ''}or decide [l]ater: `;
  for (;;) {
    const answer = (await terminal.ask(question, signal))?.toLowerCase();
    if (answer === undefined || ['l', 'later'].includes(answer)) return undefined;
    if (goesOn && ['e', 'end'].includes(answer)) return { choice: 'approve', job, tree, unattended: true };
    const word = answer === 'j' ? 'reject' : answer;
    const choice = choicesFor(progress).find((it) => word === it || word === it[0]);
    if (!choice) continue;
    if (choice !== 'retry') return { choice, job, tree };
    const note = await terminal.ask('Note for the agent: ', signal);
    return note === undefined ? undefined : { choice, job, tree, note: note || undefined };
  }
}

async function showViolations(terminal: Terminal, run: Run, job: string, progress: JobState) {
  const { violations, blockedTree: tree = '' } = progress;
  const base = shownBase(progress) ?? tree;
  // A terminal's text is often logged or shared, and a huge file would not fit in it.
  const paths = violations.filter((it) => !hasRule(it, 'secret', 'size')).map((it) => it.path);
  const shown = paths.slice(0, MAX_DIFF_PATHS);
  const diff =
    shown.length > 0 ? (await unifiedDiff(run.repo, base, tree, { paths: shown })).split('\n') : [];
  const cut = diff.length > MAX_DIFF_LINES || shown.length < violations.length;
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
}

/** Undefined when the user leaves the run paused. */
export async function askForBudget(
  terminal: Terminal,
  state: DispatchedState,
): Promise<DispatchOptions | undefined> {
  const cap = spentCap(state);
  if (!cap) return undefined;
  terminal.say(['', toned('yellow', describeShortfall(state, cap))]);
  const question = `A new cap for ${cap === 'run' ? 'the run' : 'each job'}, or Enter to leave it paused: `;
  for (;;) {
    const answer = await terminal.ask(question);
    if (!answer) return undefined;
    const amount = parseAmount(answer);
    if (amount) return cap === 'run' ? { budget: amount } : { jobBudget: amount };
    terminal.say([`${AMOUNT_ADVICE}.`]);
  }
}
