import { readFileSync } from 'node:fs';
import { readableTranscript } from '../../agents/call';
import { unlessMissing } from '../../base/files';
import { lockHolder } from '../../base/lock';
import { listSome, oneLine } from '../../base/text';
import {
  attemptCall,
  isUnwatched,
  jobState,
  JournalReader,
  panelIdOf,
  requireJob,
  requireState,
  reviewCall,
  reviewsOfJob,
  UNWATCHED,
  wordsAfter,
  type JobState,
  type Run,
} from '../../run';
import { gateProblemLines, quoted } from './lines';
import { ProgressLog } from './progress';
import { toned, type Line, type Terminal } from '../terminal';

export function printRunLog(terminal: Terminal, run: Run): void {
  const log = new ProgressLog(Date.parse(requireState(run).dispatchedAt ?? ''));
  const events: object[] = [];
  const lines: Line[] = [];
  new JournalReader(run).catchUp((entry, state) => {
    events.push({ ...entry, spec: undefined });
    lines.push(...log.linesFor(entry, state));
  });
  terminal.result({ run_id: run.id, events }, lines);
}

const gateLines = ({ gate, problems, unchecked }: NonNullable<JobState['checks']>): Line[] => [
  [
    problems.length > 0 ? toned('red', `${gate}: failed`) : toned('green', `${gate}: passed`),
    unchecked.length > 0 ? oneLine(`, but does not cover ${listSome(unchecked)}`) : '',
  ],
  ...gateProblemLines(problems, '  '),
];

export function printJobLog(terminal: Terminal, run: Run, id: string): void {
  const state = requireState(run);
  requireJob(state, id);
  const { spec } = state;
  const agents = [...spec.backends, ...spec.reviewers];
  const read = (call: string, backend: string | undefined, owner = id) => {
    const raw = unlessMissing(() => readFileSync(run.transcriptFile(owner, call), 'utf8')) ?? '';
    const kind = agents.find((it) => it.name === backend)?.kind ?? 'command';
    return { call, prompt_file: run.promptFile(owner, call), transcript: readableTranscript(kind, raw) };
  };
  const progress = jobState(state, id);
  const calls = [
    ...progress.attempts.map(({ number, backend, worker, gates, result }) => ({
      ...read(attemptCall(number), backend),
      worker,
      gates,
      ignored: result?.ignored ?? [],
      cut_short: result?.deferred,
      told: wordsAfter(progress, number - 1),
    })),
    ...[...reviewsOfJob(state, id).keys()].map((name) => ({
      ...read(reviewCall(name), name, panelIdOf(state, id)),
      worker: undefined,
      gates: [],
      ignored: [],
      cut_short: undefined,
      told: [],
    })),
  ];
  const lines = calls.flatMap(
    ({ call, worker, prompt_file, transcript, gates, ignored, told, cut_short }): Line[] => [
      ...told.flatMap((text) => [toned('cyan', 'you said'), ...quoted(text, '  '), '']),
      [toned('bold', call), toned('dim', `${worker ? ` on worker ${worker}` : ''} (prompt: ${prompt_file})`)],
      ...quoted(transcript.trim() ? transcript : '(It printed nothing.)', '  '),
      ...(ignored.length > 0 ? [oneLine(`left out, as git ignores them: ${listSome(ignored)}`)] : []),
      ...(cut_short ? [toned('yellow', oneLine(`cut short: ${cut_short}`))] : []),
      ...gates.flatMap(gateLines),
      '',
    ],
  );
  if (progress.checks) lines.unshift('with no agent', ...gateLines(progress.checks), '');
  if (isUnwatched(progress, lockHolder(run.lock) !== undefined))
    lines.push(
      `Job ${id} is unwatched: ${UNWATCHED}. To see what they have done since: shardyard dispatch ${run.id}`,
    );
  terminal.result(
    { run_id: run.id, job: id, calls },
    lines.length > 0 ? lines : [`Job ${id} has not started.`],
  );
}
