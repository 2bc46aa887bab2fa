import { blocksApply, vendorsOf, type Disposition, type Finding, type LineRange } from '../../base/finding';
import type { GateProblem } from '../../gates/gate';
import {
  closedFindings,
  jobState,
  runFindings,
  type JobState,
  type RunFinding,
  type RunState,
} from '../../run';
import { eachInSlices } from '../slices';

/** What one vendor, or one gate, says. */
export interface Opinion {
  name: string;
  stance: string;
  words: string;
  /** What happens if the user agrees. Absent when the reviewer leaves that open. */
  wants?: 'fix' | 'dismiss';
}

/** A review finding or a gate's problem, as the editor shows it. */
export interface Note {
  job: string;
  /** The commit whose lines it names. */
  commit?: string;
  file?: string;
  lines?: LineRange;
  /** From 1. */
  column?: number;
  severity: 'Error' | 'Warning' | 'Information';
  text: string;
  source: string;
  code: string;
  opinions: Opinion[];
  /** Absent for a gate's problem. */
  finding?: RunFinding;
  /** The fix is on the run's branch, and the user's file does not have it yet. */
  awaitsApply?: boolean;
}

const STANCES: Record<Disposition, Pick<Opinion, 'stance' | 'wants'>> = {
  fix: { stance: 'wants a fix', wants: 'fix' },
  regenerate: { stance: 'wants it rewritten', wants: 'fix' },
  accept: { stance: 'accepts it', wants: 'dismiss' },
  escalate: { stance: 'leaves it to you' },
};

const opinionsOf = ({ members, votes = [] }: Finding): Opinion[] => [
  ...members.map((it) => ({ name: it.vendor, words: it.description, ...STANCES[it.disposition] })),
  ...votes.map(({ vendor: name, reason: words, upheld }): Opinion => {
    return { name, words, stance: upheld ? 'upholds it' : 'refutes it', wants: upheld ? 'fix' : 'dismiss' };
  }),
];

function severityOf(finding: Finding): Note['severity'] {
  if (blocksApply(finding)) return 'Error';
  const notable = finding.status === 'confirmed' || ['high', 'critical'].includes(finding.criticality);
  return notable ? 'Warning' : 'Information';
}

const findingNotes = new WeakMap<Finding['members'], Note>();

/** Findings are rebuilt at every event. An unchanged one keeps its note object, so identity shows what changed. */
export function noteOf(finding: RunFinding): Note {
  const { job, commit, file_path, line_range, members, votes, fix, status, criticality } = finding;
  const known = findingNotes.get(members);
  if (known && known.finding?.votes === votes && known.finding?.fix === fix) return known;
  const standing = finding.criterion === undefined ? status : 'unmet criterion';
  const note: Note = {
    job,
    commit,
    file: file_path ?? undefined,
    lines: line_range ?? undefined,
    severity: severityOf(finding),
    text: finding.description,
    source: vendorsOf(finding).join(', '),
    code: [standing, criticality, finding.single_vendor && 'single-vendor'].filter(Boolean).join(', '),
    opinions: opinionsOf(finding),
    finding,
  };
  findingNotes.set(members, note);
  return note;
}

const fixedNotes = new WeakMap<Note, Note>();

function fixedNoteOf(finding: RunFinding): Note {
  const open = noteOf(finding);
  const note = fixedNotes.get(open) ?? { ...open, code: `${open.code}, fix not applied`, awaitsApply: true };
  fixedNotes.set(open, note);
  return note;
}

/** The findings that the run has fixed, each with the commit of its fix. */
export const fixedFindings = (state: RunState): { finding: RunFinding; fixedIn: string }[] =>
  closedFindings(state).flatMap((finding) => {
    const { fix, dismissal } = finding;
    const fixedIn = fix !== undefined && dismissal === undefined && jobState(state, fix).landed?.commit;
    return fixedIn ? { finding, fixedIn } : [];
  });

const problemNotes = new WeakMap<GateProblem[], Note[]>();

function gateNotes(job: string, { status, failure, work, attempts }: JobState): Note[] {
  if (status !== 'failed' || !failure?.problems) return [];
  const { problems, message } = failure;
  const failed = attempts.at(-1)?.gates.findLast((it) => it.problems.length > 0);
  const source = `${failed?.gate ?? 'verify'} gate`;
  const notes =
    problemNotes.get(problems) ??
    problems.map(({ path, line, column, rule, message: words }): Note => ({
      job,
      commit: work?.commit,
      file: path,
      lines: line ? { start: line, end: line } : undefined,
      column,
      severity: 'Error',
      text: words,
      source,
      code: rule ?? 'failed',
      opinions: [{ name: source, stance: `stopped ${job}`, words: `${message}\n${words}` }],
    }));
  problemNotes.set(problems, notes);
  return notes;
}

/** The notes on one version of one file, or those that name none. */
export interface FileNotes {
  commit?: string;
  file?: string;
  notes: Note[];
}

/**
 * All that is open in a run, by a key that stays the same from event to event. A fixed finding is among it while the
 * checkout, which has the commits `inCheckout`, has the fault and not the fix.
 */
export async function notesByFile(
  state: RunState,
  inCheckout: ReadonlySet<string>,
): Promise<Map<string, FileNotes>> {
  const groups = new Map<string, FileNotes>();
  const add = (note: Note) => {
    const { commit, file } = note;
    const key = commit && file ? `${commit}:${file}` : '';
    const group: FileNotes = groups.get(key) ?? (key ? { commit, file, notes: [] } : { notes: [] });
    group.notes.push(note);
    groups.set(key, group);
  };
  await eachInSlices(runFindings(state), (finding) => add(noteOf(finding)));
  await eachInSlices(fixedFindings(state), ({ finding, fixedIn }) => {
    if (inCheckout.has(finding.commit) && !inCheckout.has(fixedIn)) add(fixedNoteOf(finding));
  });
  await eachInSlices(state.jobs, ([job, progress]) => gateNotes(job, progress).forEach(add));
  return groups;
}
