import { count, listSome, oneLine } from '../../base/text';
import {
  CAUSES,
  clockTime,
  DECIDED,
  describeBlame,
  describeEscalation,
  describeOffence,
  nameOfAccount,
  panelOf,
  removedBy,
  type DispatchedState,
  type Entry,
  type JobEvent,
  type PanelEvent,
} from '../../run';
import { findingLines, gateProblemLines, quoted } from './lines';
import { toned, type Line, type Span } from '../terminal';

/** Turns journal entries into a log of what happens, with the seconds since it began. */
export class ProgressLog {
  private readonly announced = new Set<string>();
  private readonly lastActivity = new Map<string, string | undefined>();

  constructor(private readonly started = Date.now()) {}

  linesFor(entry: Entry, state: DispatchedState): Line[] {
    const seconds = Math.max(0, Date.parse(entry.at) - this.started) / 1000;
    const line = (subject: string, ...spans: Span[]): Line => [
      toned('dim', `${seconds.toFixed(1).padStart(6)}s `),
      toned('bold', `${subject} `),
      ...spans,
    ];
    if ('job' in entry) return this.jobLines(entry, state, (...spans) => line(entry.job, ...spans));
    switch (entry.type) {
      case 'activity': {
        const isNews = entry.text !== undefined && entry.text !== this.lastActivity.get(entry.account);
        this.lastActivity.set(entry.account, entry.text);
        return isNews ? [line(nameOfAccount(entry.account), toned('dim', oneLine(entry.text ?? '')))] : [];
      }
      case 'deferred': {
        const when =
          Date.parse(entry.until) > Date.parse(entry.at)
            ? `until ${clockTime(Date.parse(entry.until))}`
            : 'to try again';
        return [
          line(
            nameOfAccount(entry.account),
            toned('yellow', `is waiting ${when} after ${CAUSES[entry.cause]}`),
          ),
        ];
      }
      case 'call-finished': {
        const until = entry.failure && state.ledger.breakers.get(entry.backend)?.until;
        if (typeof until !== 'number') return [];
        const pause = `is paused until ${clockTime(until)}`;
        if (this.announced.has(`${entry.backend} ${pause}`)) return [];
        this.announced.add(`${entry.backend} ${pause}`);
        return [line(entry.backend, toned('yellow', pause))];
      }
      case 'judgement-started':
        return [line(entry.subject, 'is being reviewed')];
      case 'judgement-finished':
        if (entry.verdict !== 'pass')
          return [
            line(
              entry.subject,
              toned(
                'red',
                entry.verdict === 'fail' ? 'failed' : `got no verdict from ${entry.reviewer ?? ''}`,
              ),
            ),
          ];
        return [
          line(entry.subject, toned('green', 'passed')),
          ...entry.reasons.flatMap((it) => quoted(it, ' '.repeat(10))),
        ];
      case 'tests-started':
        return [line('tests', 'started on the merged result')];
      case 'tests-finished': {
        const passed = entry.error === undefined && entry.problems.length === 0;
        if (passed && entry.none) return [line('tests', 'none were found in the project')];
        return [line('tests', passed ? toned('green', 'passed') : toned('red', 'did not pass'))];
      }
      case 'bisect-started':
        return [line('tests', 'looking for the job that broke them')];
      case 'bisect-step': {
        const commit = entry.after ? `as they were after ${entry.after}` : 'on the starting commit';
        return [line('tests', `running ${commit}; suspected jobs: ${entry.suspects}`)];
      }
      case 'bisect-finished':
        return entry.blames.map((blame) => line('tests', oneLine(describeBlame(blame))));
      case 'batch-started':
        return entry.jobs.length > 1 ? [line(entry.id, `${entry.jobs.join(', ')} are being reviewed`)] : [];
      case 'integration-started':
        return [line(entry.id, 'the whole change is being reviewed')];
      case 'cross-check-finished': {
        const upheld = entry.votes.filter((vote) => vote.upheld).length;
        return [
          line(
            'cross-check',
            `by ${entry.reviewer}: ${upheld} upheld, ${entry.votes.length - upheld} refuted`,
          ),
          ...(entry.error === undefined ? [] : quoted(entry.error, ' '.repeat(10))),
        ];
      }
      case 'jobs-added':
        return entry.jobs.map((job) => line(job.id, toned('cyan', 'added '), oneLine(job.title)));
      case 'dismissed':
        return [line('finding', 'dismissed: ', oneLine(entry.reason))];
      case 'ci-wait-started': {
        const isPushed = state.spec.change ?? state.pushed?.commit === entry.commit;
        return [
          line(
            'CI',
            `is being waited for on ${entry.commit.slice(0, 7)}`,
            isPushed ? '' : `; push it with: shardyard pr ${state.id}`,
          ),
        ];
      }
      case 'ci-wait-ended':
        return entry.report
          ? [
              line(
                'CI',
                `is ${entry.report.state}`,
                entry.outcome === 'timeout' ? ', and the wait for it has timed out' : '',
              ),
            ]
          : [];
      case 'paused':
        return [line('run', toned('yellow', entry.paused ? 'paused' : 'resumed'))];
      case 'cancelled':
        return [line('run', toned('yellow', 'cancelled'))];
      default:
        return [];
    }
  }

  private jobLines(
    event: JobEvent | PanelEvent,
    state: DispatchedState,
    line: (...spans: Span[]) => Line,
  ): Line[] {
    const indent = ' '.repeat(10);
    switch (event.type) {
      case 'attempt-started': {
        const isRerouted = state.spec.assignments.some(
          (it) => it.job === event.job && it.backend !== event.backend,
        );
        const title = state.manifest.jobs.find((job) => job.id === event.job)?.title ?? '';
        const started = state.jobs.get(event.job)?.attempts[0]?.early ? 'started early ' : 'started ';
        return [
          line(
            toned('cyan', event.attempt > 1 ? `attempt ${event.attempt} ` : started),
            oneLine(title),
            toned('dim', isRerouted ? ` on ${event.backend}` : ''),
          ),
        ];
      }
      case 'attempt-finished':
      case 'job-failed':
        if (event.failure) return [line(toned('red', 'failed')), ...quoted(event.failure.message, indent)];
        if (event.type === 'job-failed') return [];
        if (event.children)
          return [line(toned('cyan', 'delegated '), listSome(event.children.map((it) => it.id)))];
        if (event.escalation) {
          const next = event.holders?.length ? `; it waits for ${listSome(event.holders)}` : '';
          return [line(toned('yellow', 'raised '), oneLine(describeEscalation(event.escalation) + next))];
        }
        if (event.deferred !== undefined) return quoted(event.deferred, indent);
        if (event.interrupted) return [line('was interrupted')];
        return event.ignored?.length
          ? [
              line(
                toned('dim', oneLine(`wrote ignored files, which do not land: ${listSome(event.ignored)}`)),
              ),
            ]
          : [];
      case 'fix-requested':
        return [
          line(toned('yellow', `failed the ${event.gate} gate`), ', and goes back to its agent'),
          ...gateProblemLines(event.problems, indent),
        ];
      case 'job-waits': {
        const needs =
          event.after.length > 0
            ? `needs the work of ${listSome(event.after)}, and waits`
            : 'waits for its needs';
        return [line(toned('dim', oneLine(needs)))];
      }
      case 'work-moved':
        if (event.problems.length === 0) return [];
        return [
          line(toned('yellow', 'conflicts with its needs'), ', and goes back to its agent'),
          ...gateProblemLines(event.problems, indent),
        ];
      case 'job-blocked':
        return [
          line(
            toned('yellow', `${describeOffence(event.violations)}: `),
            oneLine(listSome(event.violations.map((it) => it.path))),
          ),
        ];
      case 'decided':
        return [
          line(
            `${DECIDED[event.choice]} `,
            event.choice === 'approve' || event.choice === 'drop' ? oneLine(listSome(event.paths)) : '',
          ),
          ...(event.orders ?? []).flatMap((it) =>
            quoted(`${it.job} goes after ${it.after}: ${it.reason}`, indent),
          ),
        ];
      case 'job-controlled':
        return [
          line(toned('yellow', { pause: 'paused', unpause: 'resumed', cancel: 'cancelled' }[event.control])),
        ];
      case 'taken-over':
        return [line('taken over')];
      case 'handed-back':
        return [line('handed back')];
      case 'edits-taken':
        return [line(oneLine(`goes on from your edits to ${listSome(event.paths)}`))];
      case 'job-verified':
        return [line(toned('green', 'passed its check'))];
      case 'child-merged':
        return [
          line(
            toned('green', 'merged '),
            `${count(event.files.length, 'file')} into ${state.jobs.get(event.job)?.parent ?? ''}`,
          ),
        ];
      case 'job-landed': {
        const provisional = state.jobs.get(event.job)?.violations.map((it) => it.path) ?? [];
        return [
          line(
            toned('green', 'landed '),
            `${count(event.files.length, 'file')} as ${event.commit.slice(0, 7)}`,
            provisional.length > 0
              ? toned('yellow', oneLine(`; provisionally: ${listSome(provisional)}`))
              : '',
          ),
        ];
      }
      case 'review-finished': {
        const disproved = removedBy({ ...event, fixes: [] }).length;
        const unfixed = event.fixes?.filter((it) => !it.fixed).length ?? 0;
        if (event.error !== undefined)
          return [line(toned('red', `review by ${event.reviewer} failed`)), ...quoted(event.error, indent)];
        return [
          line(
            `reviewed by ${event.reviewer}: ${count(event.findings.length, 'finding')}`,
            disproved > 0 ? `, minus ${disproved} that the diff disproves` : '',
            unfixed > 0
              ? toned('red', `; ${count(unfixed, 'earlier finding is', 'earlier findings are')} not fixed`)
              : '',
          ),
          ...this.newAgreements(state, event.job),
        ];
      }
      default:
        return [];
    }
  }

  private newAgreements(state: DispatchedState, job: string): Line[] {
    return panelOf(state, job).findings.flatMap((finding) => {
      const key = JSON.stringify([
        job,
        finding.status,
        finding.file_path,
        finding.line_range,
        finding.description,
      ]);
      if (finding.status === 'unconfirmed' || this.announced.has(key)) return [];
      this.announced.add(key);
      return findingLines(finding).map((line) => ['        ', line].flat());
    });
  }
}
