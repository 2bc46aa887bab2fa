import { inertText, codeSpan, inlineText } from '../../../base/markdown';
import { redact } from '../../../base/secrets';
import { clip, count, formatSeconds, oneLine, paragraphs } from '../../../base/text';
import type { GateResult } from '../../../gates/gate';
import { describeLineCounts, lineCounts, type LineCount } from '../../../git/history';
import { MAX_BODY, MAX_TITLE } from '../../../github/pulls';
import type { Job } from '../../../plan/manifest';
import { describeSupport } from '../../../review/report/report';
import { latestGates, type JobState } from '../../model/job-state';
import { jobState, selectedJobs, type DispatchedState } from '../../model/state';
import { runFindings, type RunFinding } from '../../model/findings';
import { workedMs } from '../../store/history';
import type { Run } from '../../store/run';
import { applyNotes } from '../../view/apply-notes';
import { criteriaOf, excludedFiles } from '../../view/review-report';
import { describeSpending, spendingByJob, totalSpending, type Spending } from '../../view/spending';
import { isUntested, UNTESTED, verdictOf } from '../../view/verdict';
import { applyBlockers } from '../../view/blockers';
import { isSync } from '../../model/syncs';

const MAX_ITEM = 600;
/** For a section's heading, and its last line when it is cut short. */
const FRAME = 100;
const MAX_REASON = 1500;
const GOAL = /^(#+ *|\*\*)(goal|objective|purpose|why)s?\b:?(\*\*)?:?\s*/i;

const words = (text: string) => inlineText(clip(redact(text), MAX_ITEM));
const code = (text: string) => codeSpan(clip(redact(text), MAX_ITEM));

function jobLine(job: Job, state: JobState, spending: Spending | undefined): string {
  const files = state.landed?.files ?? state.merged ?? [];
  const outcomeOf = ({ problems, unchecked }: GateResult) => {
    if (problems.length > 0) return 'failed';
    return files.length > 0 && unchecked.length >= files.length ? 'checked no file' : 'passed';
  };
  const gates = ['failed', 'passed', 'checked no file'].map((outcome) => {
    const names = latestGates(state).flatMap((it) => (outcomeOf(it) === outcome ? it.gate : []));
    return names.length > 0 && `${outcome}: ${names.join(', ')}`;
  });
  const approved = [...new Set(state.approved.map((it) => it.path))];
  const excused = [...new Set(state.excused.map((it) => it.path))];
  const facts = [
    state.attempts.length > 1
      ? `**${state.status}** after ${state.attempts.length} attempts`
      : `**${state.status}**`,
    ...gates,
    approved.length > 0 && `${count(approved.length, 'file')} approved outside its scope`,
    excused.length > 0 && `${count(excused.length, 'file')} approved after the content gate flagged it`,
    words(describeSpending(spending)),
  ];
  return `${code(job.id)} ${words(job.title)}: ${facts.filter(Boolean).join('; ')}`;
}

function uncheckedLines(state: DispatchedState): string[] {
  const gaps = new Map<string, Set<string>>();
  const add = (file: string, gap: string) => gaps.set(file, (gaps.get(file) ?? new Set<string>()).add(gap));
  for (const job of state.jobs.values())
    for (const { gate, unchecked } of job.landed ? latestGates(job) : [])
      for (const file of unchecked) add(file, gate);
  for (const { path } of excludedFiles(state)) add(path, 'review');
  return [...gaps].map(([file, gates]) => `${code(file)}: ${[...gates].join(', ')}`);
}

function criterionLines(state: DispatchedState): string[] {
  const isCurrent = [...state.integrations.values()].at(-1)?.landed?.commit === state.tip;
  const judged = new Map(
    (isCurrent ? criteriaOf(state) : []).map((it) => [it.criterion, it.met ? 'met' : 'not met']),
  );
  const criteria = new Set([...state.manifest.acceptance_criteria, ...judged.keys()]);
  return [...criteria].map((it) => `**${judged.get(it) ?? 'not judged'}**: ${words(it)}`);
}

function findingLine(finding: RunFinding): string {
  const { criticality, file_path, line_range, description } = finding;
  const place =
    file_path === null ? '' : ` ${code(line_range ? `${file_path}:${line_range.start}` : file_path)}`;
  return `**${criticality}**${place}: ${words(description)} (${words(describeSupport(finding))})`;
}

function testsLine(state: DispatchedState): string {
  const { tests, tip } = state;
  if (isUntested(state)) return UNTESTED;
  if (tests?.commit !== tip || tests.error !== undefined) return 'Tests: not run on this commit.';
  return `Tests: ${tests.problems.length > 0 ? 'failed' : 'passed'}.`;
}

/** The plan's goal, or else the paragraph that its background opens with. */
function reasonOf({ manifest: { context = '' } }: DispatchedState): string {
  const parts = context
    .replace(/^> ?/gm, '')
    .replace(/^(?=\*\*[^*\n]+(:\*\*|\*\*:))/gm, '\n')
    .split(/\n\s*\n/)
    .map((it) => it.trim());
  const at = parts.findIndex((it) => GOAL.test(it));
  const candidates = at < 0 ? parts : [parts[at]?.replace(GOAL, '') ?? '', ...parts.slice(at + 1)];
  const prose = candidates.find((it) => it && !/^(#|```|\||<|\*\*[^*]+\*\*:?$)/.test(it)) ?? '';
  return inlineText(clip(redact(prose.replaceAll('**', '')), MAX_REASON));
}

function changeLines(state: DispatchedState, jobs: Job[]): string[] {
  const { joined } = state.spec;
  return jobs
    .filter((job) => jobState(state, job.id).landed && !isSync(job))
    .flatMap((job) => (job.id === joined?.id ? joined.jobs : job))
    .map((job) => words(job.title));
}

const fileLine = ({ path, added, removed }: LineCount) =>
  `${code(path)} ${added === null ? 'binary' : `+${added} -${removed}`}`;

type Section = [title: string, lines: string[], shown?: 'folded'];

/** Each section gets an equal share of the room, and leaves what it does not need to the longer ones. */
function fit(sections: Section[], room: number): string[] {
  const sizeOf = (lines: string[]) => lines.reduce((sum, line) => sum + line.length + '- \n'.length, 0);
  const filled = sections.filter(([, lines]) => lines.length > 0);
  const texts = new Map<string, string>();
  for (const [title, lines, folded] of filled.toSorted(([, a], [, b]) => sizeOf(a) - sizeOf(b))) {
    let share = room / (filled.length - texts.size) - FRAME;
    const kept = lines.filter((line) => (share -= sizeOf([line])) >= 0);
    if (kept.length < lines.length) kept.push(`and ${lines.length - kept.length} more`);
    const list = kept.map((line) => `- ${line}`).join('\n');
    const text = folded
      ? paragraphs(`<details><summary>${title}</summary>`, list, '</details>')
      : paragraphs(`## ${title}`, list);
    texts.set(title, text);
    room -= text.length + '\n\n'.length;
  }
  return sections.map(([title]) => texts.get(title) ?? '');
}

/** What the text says beyond the run's state. */
export interface Figures {
  files: LineCount[];
  workedMs: number;
}

export async function figuresOf(run: Run, { spec, base, tip }: DispatchedState): Promise<Figures> {
  return {
    files: await lineCounts(run.repo, spec.change?.parent ?? base, tip),
    workedMs: await workedMs(run),
  };
}

/** `listed` are the open findings that have no line comment, and `room` is how long the body may be. */
export function describePullRequest(
  state: DispatchedState,
  figures: Figures,
  listed: RunFinding[] = runFindings(state),
  room = MAX_BODY,
): { title: string; body: string } {
  const jobs = selectedJobs(state).filter((job) => !job.done);
  const done = jobs.filter((job) => jobState(state, job.id).status === 'done');
  const spending = spendingByJob(state);
  const open = runFindings(state).length;
  const commented = open > listed.length ? ` (${count(open - listed.length, 'line comment')})` : '';
  const { closes_issue, checklist = [] } = state.manifest;
  const why = paragraphs(reasonOf(state), !!closes_issue && `Closes #${closes_issue}`);
  const cost = words(describeSpending(totalSpending(state))) || 'no cost reported';
  const totals = [
    `**${describeLineCounts(figures.files)}**; ${formatSeconds(figures.workedMs / 1000)}; ${cost}.`,
    `Review: ${verdictOf(state)}, with ${count(open, 'open finding')}${commented}. ${testsLine(state)}`,
    `Shardyard run ${code(state.id)}: ${done.length} of ${count(jobs.length, 'job')} done.`,
  ].join('  \n');
  // The totals say that it is untested.
  const notes = applyNotes(state).filter((it) => it !== UNTESTED);
  const [changes, ...sections] = fit(
    [
      ['What changed', changeLines(state, done)],
      ['Not ready to merge', applyBlockers(state).map(words)],
      ['Still open', [...notes, ...checklist.map((step) => `To do by hand: ${step}`)].map(words)],
      [commented ? 'Other findings' : 'Findings', listed.map(findingLine)],
      ['Acceptance criteria', criterionLines(state)],
      ['Changed files', figures.files.map(fileLine), 'folded'],
      [
        'Jobs and gates',
        jobs.map((job) => jobLine(job, jobState(state, job.id), spending.get(job.id))),
        'folded',
      ],
      ['Files that a check did not cover', uncheckedLines(state), 'folded'],
    ],
    room - `${why}\n\n${totals}\n\n`.length,
  );
  const title = clip(inertText(oneLine(redact(state.manifest.feature))), MAX_TITLE) || state.id;
  return { title, body: paragraphs(why, changes, totals, ...sections) };
}

const [BEGIN, END] = ['<!-- shardyard:begin -->', '<!-- shardyard:end -->'];
const OWN_PART = new RegExp(`^${BEGIN}$[^]*?^${END}$`, 'm');

/** A pull request's text with Shardyard's part renewed, and all that people wrote around it kept. */
export function renewBody(
  text: string | null,
  state: DispatchedState,
  figures: Figures,
  listed: RunFinding[],
): string {
  const around = text ?? '';
  const [before = '', ...after] = OWN_PART.test(around)
    ? around.split(OWN_PART)
    : [around && `${around}\n\n`];
  const wrap = (body: string) => `${before}${BEGIN}\n\n${body}\n\n${END}${after.join('')}`;
  return wrap(describePullRequest(state, figures, listed, MAX_BODY - wrap('').length).body);
}
