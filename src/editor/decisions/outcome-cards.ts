import { blocksApply, needsUser } from '../../base/finding';
import { count, listSome } from '../../base/text';
import {
  assumptionNotes,
  caveatsOf,
  describeSpending,
  isUnwatched,
  partitionStop,
  runFindings,
  skippedJobs,
  type RunFinding,
  type RunState,
} from '../../run';
import type { RunSubject } from '../commands/subjects';
import { jobTraits, runTraits } from '../sidebar/traits';
import { facts } from '../workspace/run-facts';
import { RUN_BUTTONS, thatHold, type Button } from './buttons';
import { fileOfFinding, MAX_REASONS, type Cards } from './card';

/** How the run stands as a whole, with its next step. */
export const outcomeCards: Cards = (run, state) => {
  const { followed } = run;
  const { situation } = facts.next(followed) ?? {};
  const { settled, total } = facts.progress(followed);
  const text = facts.text(followed);
  const spent = describeSpending(facts.spending(followed));
  const skipped = [...state.jobs.values()].filter((job) => job.status === 'skipped').length;
  const progress = `${Math.max(0, settled - skipped)} of ${count(total, 'job')} done${spent && `, ${spent} spent`}.`;
  const card = {
    key: `run ${situation}`,
    heading: text.charAt(0).toUpperCase() + text.slice(1),
    subject: run,
    buttons: [...thatHold(RUN_BUTTONS, runTraits(followed)), ...undoButtons(state)],
    canHide: true,
  };
  const away = [...state.jobs.values()].filter((job) => isUnwatched(job, followed.live)).length;
  if (situation === 'interrupted') card.heading = 'The run was interrupted';
  if (away > 0) {
    const reasons = [
      progress,
      `Workers may still be on ${count(away, 'job')}, at a cost that is not shown yet.`,
    ];
    const cancel = { command: 'cancelRun', title: 'Cancel run', hint: 'Stop them, and keep their work' };
    return [{ ...card, tone: 'ask', reasons, buttons: [...card.buttons, cancel] }];
  }
  switch (situation) {
    case 'working': {
      const buttons = [
        { command: 'showGraph', title: 'Show graph', minor: true },
        { trait: 'pausable', command: 'pauseRun', title: 'Pause', minor: true },
      ];
      const open = runFindings(state).filter((it) => blocksApply(it) && !it.fix);
      const news =
        open.length > 0
          ? `${count(open.length, 'finding blocks', 'findings block')} Apply, with no fix under way.`
          : 'Nothing needs you.';
      const reasons = [progress, news];
      return [
        {
          ...card,
          tone: 'quiet',
          files: filesOf(run, open),
          reasons,
          buttons: thatHold(buttons, runTraits(followed)),
          canHide: false,
        },
      ];
    }
    case 'paused':
      return [{ ...card, tone: 'quiet', reasons: [progress] }];
    case 'interrupted':
      return [{ ...card, tone: 'ask', reasons: [progress] }];
    case 'ready':
      return [
        {
          ...card,
          tone: 'ready',
          reasons: [progress, ...caveatsOf(state).slice(0, MAX_REASONS), ...assumptionNotes(state)],
        },
      ];
    case 'planRefused': {
      const reasons = [listSome(partitionStop(state)?.reasons ?? [], MAX_REASONS)];
      const edit = { command: 'openManifest', title: 'Open manifest' };
      return [{ ...card, tone: 'failed', reasons, buttons: [edit, ...card.buttons] }];
    }
    case 'failed':
    case 'notReady': {
      const tone = situation === 'failed' ? 'failed' : 'ask';
      return [{ ...card, tone, files: blockingFiles(run, state), reasons: facts.blockers(followed) }];
    }
    default:
      return [];
  }
};

const undoButtons = (state: RunState): Button[] =>
  skippedJobs(state)
    .filter(({ id }) => jobTraits(state, id).includes('undo'))
    .slice(0, MAX_REASONS)
    .map(({ id: job }) => ({
      command: 'undo',
      title: `Bring ${job} back`,
      minor: true,
      about: { job },
    }));

/** A finding that the user must decide on has a card of its own. */
const blockingFiles = (run: RunSubject, state: RunState) =>
  filesOf(
    run,
    runFindings(state).filter((it) => blocksApply(it) && !(needsUser(it) && !it.fix)),
  );

const filesOf = (run: RunSubject, findings: RunFinding[]) =>
  findings.slice(0, MAX_REASONS).flatMap((finding) => fileOfFinding(run, finding, finding.description));
