import { addToList } from '../../base/values';
import { formatGateProblem } from '../../gates/gate';
import { awaitedModels, jobState, selectedJobs, type JobState, type RunState } from '../../run';
import { jobTraits, runTraits } from '../sidebar/traits';
import { facts } from '../workspace/run-facts';
import { JOB_BUTTONS, thatHold, type Button } from './buttons';
import { fileAt, firstOf, MAX_REASONS, type Cards } from './card';

const TRY_AGAIN: Button = { trait: 'resumable', command: 'resumeRun', title: 'Try again' };
const TERMINAL: Button = { command: 'workbench.action.terminal.new', title: 'Open terminal' };
const TOOLS: Button = { command: 'checkTools', title: 'Check agents', minor: true };

const jobsThat = (state: RunState, holds: (job: JobState) => unknown): string[] =>
  selectedJobs(state).flatMap(({ id }) => (holds(jobState(state, id)) ? id : []));

/** What is no agent's fault often stops many jobs at once, and is mended once for them all. */
export const setupCards: Cards = (run, state) => {
  const { followed } = run;
  const byMessage = new Map<string, string[]>();
  for (const id of jobsThat(state, (job) => job.status === 'failed' && job.failure?.cause === 'setup'))
    addToList(byMessage, jobState(state, id).failure?.message ?? '', id);
  const stall = !facts.spentCap(followed) && facts.stall(followed);
  const isExplained = byMessage.size > 0 && state.error === undefined;
  if (stall && !isExplained) byMessage.set(stall, []);
  return [...byMessage].map(([message, [id]]) => {
    const { failure, attempts } = id === undefined ? {} : jobState(state, id);
    const agent = attempts?.at(-1)?.backend ?? 'An agent';
    const isSignIn = failure?.class === 'auth';
    const [again] = thatHold([TRY_AGAIN], runTraits(followed));
    const retry = again ?? { command: 'retryRun', title: 'Retry' };
    return {
      key: `setup ${message}`,
      tone: 'failed',
      heading: isSignIn ? `${agent} cannot sign in` : id ? 'Jobs could not run' : 'The run stopped',
      reasons: [message, ...(isSignIn ? [`Sign in to ${agent} in a terminal, then try again.`] : [])],
      subject: run,
      buttons: isSignIn ? [TERMINAL, retry, TOOLS] : [...(again || id ? [retry] : []), TOOLS],
      canHide: true,
    };
  });
};

/** A blocked job has its card from the inbox, even while it is taken over. */
const needsCard = ({ status, takenOver, failure }: JobState) =>
  takenOver ? status !== 'blocked' : status === 'failed' && failure?.cause !== 'setup';

export const jobCards: Cards = (run, state) =>
  firstOf(jobsThat(state, needsCard), (job) => {
    const { takenOver, failure, work, attempts } = jobState(state, job);
    const traits = jobTraits(state, job);
    const card = { key: `job ${job} ${attempts.length}`, subject: { ...run, job } };
    const buttons = thatHold(JOB_BUTTONS, traits);
    if (takenOver) return { ...card, tone: 'quiet', heading: `You have taken over ${job}`, buttons };
    const problems = failure?.problems?.slice(0, MAX_REASONS) ?? [];
    const placed = problems.flatMap(({ path, line, message }) =>
      fileAt(run, work?.commit, { path, line, note: message }),
    );
    return {
      ...card,
      tone: 'failed',
      files: placed,
      heading: `${job} failed`,
      reasons: [failure?.message ?? '', ...(placed.length > 0 ? [] : problems.map(formatGateProblem))],
      buttons,
      canHide: true,
    };
  });

/** A reviewer that cannot sign in stops nothing, but the user would want its review. */
export const reviewerCards: Cards = (run, { notices, spec }) =>
  (spec?.reviewers ?? []).flatMap(({ name, unusable }) => {
    if (!unusable) return [];
    return {
      key: `reviewer ${name}`,
      tone: 'ask',
      heading: `${name} cannot review`,
      reasons: notices.filter((it) => it.startsWith(`${name} `)).slice(-1),
      subject: run,
      buttons: [TERMINAL, ...(run.followed.live ? [] : [TRY_AGAIN]), TOOLS],
      canHide: true,
    };
  });

export const modelCards: Cards = (run, state) =>
  (run.followed.live ? awaitedModels(state) : []).map((model) => ({
    key: `model ${model}`,
    tone: 'ask',
    heading: `The review waits for ${model}`,
    reasons: ['No open window has that model. Sign in to its provider, or choose another.'],
    subject: run,
    buttons: [{ command: 'chooseModels', title: 'Choose models…' }],
  }));
