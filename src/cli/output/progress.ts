import { count, listSome, oneLine } from '../../base/text';
import type { GateProblem } from '../../gates/gate';
import {
  CAUSES,
  clockTime,
  DECIDED,
  describeBlame,
  describeEscalation,
  describeOffence,
  isQuestion,
  nameOfAccount,
  panelOf,
  removedBy,
  unmetNeeds,
  type DispatchedState,
  type Entry,
} from '../../run';
import { findingLines, gateProblemLines, quoted } from './lines';
import { gistOf } from './remarks';
import { toned, type Line, type Span } from '../terminal';

const INDENT = ' '.repeat(10);

/** The lines of one entry, as they are written. */
interface Log {
  state: DispatchedState;
  say: (subject: string, ...spans: Span[]) => void;
  /** Adds lines below the last, with no time or subject. */
  add: (lines: Line[]) => void;
  /** False when the last thing said on this topic was the same. */
  isNews: (topic: string, text?: string) => boolean;
}

function sentBack({ job, problems }: { job: string; problems: GateProblem[] }, why: string, log: Log): void {
  log.say(job, toned('yellow', why), ', and goes back to its agent');
  log.add(gateProblemLines(problems, INDENT));
}

function failed(subject: string, what: string, message: string, log: Log): void {
  log.say(subject, toned('red', what));
  log.add(quoted(message, INDENT));
}

const CONTROLLED = { pause: 'paused', unpause: 'resumed', cancel: 'cancelled' };

/** What each event prints. One that is not listed prints nothing. */
const WORDS: { [Type in Entry['type']]?: (entry: Extract<Entry, { type: Type }>, log: Log) => void } = {
  activity({ account, text }, { state, say, isNews }) {
    const worker = state.jobs.get(nameOfAccount(account))?.away?.worker;
    if (isNews(account, text) && text !== undefined)
      say(nameOfAccount(account), toned('dim', oneLine(worker ? `on ${worker}: ${text}` : text)));
  },
  'worker-status'({ job, worker, waiting }, { say }) {
    if (waiting) say(job, toned('yellow', oneLine(worker ? `on ${worker}: ${waiting}` : waiting)));
  },
  deferred({ account, until, at, cause }, { say }) {
    const when =
      Date.parse(until) > Date.parse(at) ? `until ${clockTime(Date.parse(until))}` : 'to try again';
    say(nameOfAccount(account), toned('yellow', `is waiting ${when} after ${CAUSES[cause]}`));
  },
  'call-finished'({ backend, failure }, { state, say, isNews }) {
    const until = failure && state.ledger.breakers.get(backend)?.until;
    if (typeof until === 'number' && isNews(`${backend} paused`, clockTime(until)))
      say(backend, toned('yellow', `is paused until ${clockTime(until)}`));
  },
  'judgement-started': ({ subject }, { say }) => say(subject, 'is being reviewed'),
  'judgement-finished'({ subject, verdict, reviewer = '', reasons }, { say, add }) {
    const words = { pass: 'passed', fail: 'failed', error: `got no verdict from ${reviewer}` };
    say(subject, toned(verdict === 'pass' ? 'green' : 'red', words[verdict]));
    if (verdict === 'pass') add(reasons.flatMap((it) => quoted(it, INDENT)));
  },
  synced: ({ branch, rebased }, { say }) =>
    say('run', toned('green', 'updated '), oneLine(`from ${branch}${rebased ? ', by a rebase' : ''}`)),
  'sync-conflicted'({ resolver: { id, title } }, { say, isNews }) {
    if (isNews(`${id} added`, title)) say(id, toned('cyan', 'added '), oneLine(title));
  },
  'tests-started': (_, { say }) => say('tests', 'started on the merged result'),
  'tests-finished'({ error, problems, none }, { say }) {
    if (error !== undefined || problems.length > 0) say('tests', toned('red', 'did not pass'));
    else say('tests', none ? 'none were found in the project' : toned('green', 'passed'));
  },
  'bisect-started': (_, { say }) => say('tests', 'looking for the job that broke them'),
  'bisect-step'({ after, suspects }, { say }) {
    const commit = after ? `as they were after ${after}` : 'on the starting commit';
    say('tests', `running ${commit}; suspected jobs: ${suspects}`);
  },
  'bisect-finished': ({ blames }, { say }) =>
    blames.forEach((it) => say('tests', oneLine(describeBlame(it)))),
  'batch-started'({ id, jobs }, { say }) {
    if (jobs.length > 1) say(id, `${jobs.join(', ')} are being reviewed`);
  },
  'integration-started': ({ id }, { say }) => say(id, 'the whole change is being reviewed'),
  'cross-check-finished'({ reviewer, votes, error }, { say, add }) {
    const upheld = votes.filter((vote) => vote.upheld).length;
    say('cross-check', `by ${reviewer}: ${upheld} upheld, ${votes.length - upheld} refuted`);
    if (error !== undefined) add(quoted(error, INDENT));
  },
  'jobs-added'({ jobs }, { say }) {
    for (const { id, title } of jobs) say(id, toned('cyan', 'added '), oneLine(title));
  },
  dismissed: ({ reason }, { say }) => say('finding', 'dismissed: ', oneLine(reason)),
  'ci-wait-started'({ commit }, { state, say }) {
    const isPushed = state.spec.change ?? state.pushed?.commit === commit;
    const advice = isPushed ? '' : `; push it with: shardyard pr ${state.id}`;
    say('CI', `is being waited for on ${commit.slice(0, 7)}`, advice);
  },
  'ci-wait-ended'({ report, outcome }, { say }) {
    const late = outcome === 'timeout' ? ', and the wait for it has timed out' : '';
    if (report) say('CI', `is ${report.state}`, late);
  },
  paused: ({ paused }, { say }) => say('run', toned('yellow', paused ? 'paused' : 'resumed')),
  cancelled: (_, { say }) => say('run', toned('yellow', 'cancelled')),

  'attempt-started'({ job, attempt, backend }, { state, say }) {
    const isRerouted = state.spec.assignments.some((it) => it.job === job && it.backend !== backend);
    const title = state.manifest.jobs.find((it) => it.id === job)?.title ?? '';
    const started = state.jobs.get(job)?.attempts[0]?.early ? 'started early ' : 'started ';
    const lead = toned('cyan', attempt > 1 ? `attempt ${attempt} ` : started);
    const worker = state.jobs.get(job)?.attempts.at(-1)?.worker;
    const where = [isRerouted && ` on ${backend}`, worker && ` on worker ${worker}`]
      .filter(Boolean)
      .join(',');
    say(job, lead, oneLine(title), toned('dim', where));
  },
  'attempt-finished'(entry, log) {
    const { job, failure, children, escalation, holders, deferred, lost, interrupted, ignored } = entry;
    const next = holders?.length ? `; it waits for ${listSome(holders)}` : '';
    if (failure) failed(job, 'failed', failure.message, log);
    else if (children) log.say(job, toned('cyan', 'delegated '), listSome(children.map((it) => it.id)));
    else if (escalation && isQuestion(escalation)) {
      const asks = entry.unanswered ? 'is left to decide for itself: ' : 'asks: ';
      log.say(job, toned('yellow', asks), gistOf(escalation.reason));
    } else if (escalation)
      log.say(job, toned('yellow', 'raised '), oneLine(describeEscalation(escalation) + next));
    else if (lost && deferred)
      log.say(job, toned('yellow', `goes back to the workers: ${oneLine(deferred)}`));
    else if (deferred !== undefined) log.add(quoted(deferred, INDENT));
    else if (interrupted) log.say(job, 'was interrupted');
    else if (ignored?.length)
      log.say(job, toned('dim', oneLine(`wrote ignored files, which do not land: ${listSome(ignored)}`)));
  },
  'job-failed': ({ job, failure }, log) => failed(job, 'failed', failure.message, log),
  'fix-requested': (entry, log) => sentBack(entry, `failed the ${entry.gate} gate`, log),
  'job-waits'({ job, after }, { state, say }) {
    const planned = state.manifest.jobs.find((it) => it.id === job);
    const needs = after.length > 0 || !planned ? after : unmetNeeds(state, planned);
    const why =
      needs.length > 0
        ? `needs the work of ${listSome(needs)}, and waits`
        : 'goes on from the work that has landed meanwhile';
    say(job, toned('dim', oneLine(why)));
  },
  'work-moved'(entry, log) {
    if (entry.problems.length > 0) sentBack(entry, 'conflicts with work that has landed', log);
  },
  'job-blocked'({ job, violations }, { say }) {
    const paths = oneLine(listSome(violations.map((it) => it.path)));
    say(job, toned('yellow', `${describeOffence(violations)}: `), paths);
  },
  decided({ job, choice, paths, orders = [] }, { say, add }) {
    say(
      job,
      `${DECIDED[choice]} `,
      choice === 'approve' || choice === 'drop' ? oneLine(listSome(paths)) : '',
    );
    add(orders.flatMap((it) => quoted(`${it.job} goes after ${it.after}: ${it.reason}`, INDENT)));
  },
  told: ({ job, text, isAnswer }, { say }) =>
    say(job, toned('cyan', isAnswer ? 'was answered: ' : 'was told: '), gistOf(text)),
  undone: ({ job }, { state, say }) => say(job, `is ${state.jobs.get(job)?.status ?? ''} again`),
  'job-controlled': ({ job, control }, { say }) => say(job, toned('yellow', CONTROLLED[control])),
  'taken-over': ({ job }, { say }) => say(job, 'taken over'),
  'handed-back': ({ job }, { say }) => say(job, 'handed back'),
  'edits-taken': ({ job, paths }, { say }) =>
    say(job, oneLine(`goes on from your edits to ${listSome(paths)}`)),
  'job-verified': ({ job }, { say }) => say(job, toned('green', 'passed its check')),
  'child-merged': ({ job, files }, { state, say }) =>
    say(
      job,
      toned('green', 'merged '),
      `${count(files.length, 'file')} into ${state.jobs.get(job)?.parent ?? ''}`,
    ),
  'job-landed'({ job, files, commit }, { state, say }) {
    const paths = state.jobs.get(job)?.violations.map((it) => it.path) ?? [];
    const caveat = paths.length > 0 ? toned('yellow', oneLine(`; provisionally: ${listSome(paths)}`)) : '';
    say(job, toned('green', 'landed '), `${count(files.length, 'file')} as ${commit.slice(0, 7)}`, caveat);
  },
  'review-finished'({ job, reviewer, error, findings, factCheck, fixes = [] }, log) {
    if (error !== undefined) {
      failed(job, `review by ${reviewer} failed`, error, log);
      return;
    }
    const disproved = removedBy({ findings, factCheck }).length;
    const unfixed = fixes.filter((it) => !it.fixed).length;
    log.say(
      job,
      `reviewed by ${reviewer}: ${count(findings.length, 'finding')}`,
      disproved > 0 ? `, minus ${disproved} that the diff disproves` : '',
      unfixed > 0
        ? toned('red', `; ${count(unfixed, 'earlier finding is', 'earlier findings are')} not fixed`)
        : '',
    );
    for (const it of panelOf(log.state, job).findings) {
      const topic = JSON.stringify([job, it.status, it.file_path, it.line_range, it.description]);
      if (it.status !== 'unconfirmed' && log.isNews(topic, it.status))
        log.add(findingLines(it).map((line) => ['        ', line].flat()));
    }
  },
};

/** Turns journal entries into a log of what happens, with the seconds since it began. */
export class ProgressLog {
  private readonly said = new Map<string, string | undefined>();

  constructor(private readonly started = Date.now()) {}

  linesFor(entry: Entry, state: DispatchedState): Line[] {
    const seconds = Math.max(0, Date.parse(entry.at) - this.started) / 1000;
    const time = toned('dim', `${seconds.toFixed(1).padStart(6)}s `);
    const lines: Line[] = [];
    WORDS[entry.type]?.(entry as never, {
      state,
      say: (subject, ...spans) => lines.push([time, toned('bold', `${subject} `), ...spans]),
      add: (more) => lines.push(...more),
      isNews: (topic, text) => {
        const last = this.said.get(topic);
        this.said.set(topic, text);
        return text !== last;
      },
    });
    return lines;
  }
}
