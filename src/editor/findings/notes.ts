import {
  blocksApply,
  stanceOf,
  STANCES,
  vendorsOf,
  type Disposition,
  type Finding,
  type LineRange,
} from '../../base/finding';
import type { GateProblem } from '../../gates/gate';
import {
  fixedFindings,
  fixProgress,
  jobState,
  runFindings,
  type FixProgress,
  type JobState,
  type RunFinding,
  type RunState,
} from '../../run';
import type { Extent } from './shown-runs';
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
  fix?: FixProgress;
  /** The run has fixed it. The user's file has the fault still, or none of this work yet. */
  fixed?: 'not in your file' | 'in the run';
}

const WANTS: Partial<Record<Disposition, Opinion['wants']>> = {
  fix: 'fix',
  regenerate: 'fix',
  accept: 'dismiss',
};

export const opinionsOf = ({ members, votes = [] }: Finding): Opinion[] => [
  ...members.map(({ vendor: name, description: words, disposition }) => {
    return { name, words, stance: STANCES[disposition], wants: WANTS[disposition] };
  }),
  ...votes.map((vote): Opinion => {
    return {
      name: vote.vendor,
      words: vote.reason,
      stance: stanceOf(vote),
      wants: vote.upheld ? 'fix' : 'dismiss',
    };
  }),
];

function severityOf(finding: Finding): Note['severity'] {
  if (blocksApply(finding)) return 'Error';
  const notable = finding.status === 'confirmed' || ['high', 'critical'].includes(finding.criticality);
  return notable ? 'Warning' : 'Information';
}

const findingNotes = new WeakMap<Finding['members'], Note>();

/** Findings are rebuilt at every event. An unchanged one keeps its note object, so identity shows what changed. */
export function noteOf(finding: RunFinding, fix?: FixProgress, fixed?: Note['fixed']): Note {
  const { job, commit, file_path, line_range, members, votes, status, criticality } = finding;
  const known = findingNotes.get(members);
  const isSameFix =
    known?.fix?.detail === fix?.detail && known?.fix?.stage === fix?.stage && known?.fixed === fixed;
  if (known && known.finding?.votes === votes && isSameFix) return known;
  const standing = finding.criterion === undefined ? status : 'unmet criterion';
  const note: Note = {
    job,
    commit,
    file: file_path ?? undefined,
    lines: line_range ?? undefined,
    severity: fixed === 'in the run' ? 'Information' : severityOf(finding),
    text: finding.description,
    source: vendorsOf(finding).join(', '),
    code: [standing, criticality, finding.single_vendor && 'single-vendor'].filter(Boolean).join(', '),
    opinions: opinionsOf(finding),
    finding,
    fix,
    fixed,
  };
  findingNotes.set(members, note);
  return note;
}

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
      opinions: [{ name: source, stance: `stopped ${job}`, words: `${words}\n${message}` }],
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
 * All that is open in a run, by a key that stays the same from event to event. A fixed finding is among it until the
 * checkout, which has the commits `inCheckout`, has its fix.
 */
export async function notesByFile(
  state: RunState,
  { inCheckout, live, extent }: { inCheckout: ReadonlySet<string>; live: boolean; extent: Extent },
): Promise<Map<string, FileNotes>> {
  const groups = new Map<string, FileNotes>();
  const add = (note: Note) => {
    const { commit, file, severity } = note;
    if (extent === 'blocking' && severity !== 'Error') return;
    const key = commit && file ? `${commit}:${file}` : '';
    const group: FileNotes = groups.get(key) ?? (key ? { commit, file, notes: [] } : { notes: [] });
    group.notes.push(note);
    groups.set(key, group);
  };
  await eachInSlices(runFindings(state), (finding) =>
    add(noteOf(finding, fixProgress(state, finding, live))),
  );
  await eachInSlices(fixedFindings(state), (finding) => {
    if (inCheckout.has(jobState(state, finding.fix).landed?.commit ?? '')) return;
    const fixed = inCheckout.has(finding.commit) ? 'not in your file' : 'in the run';
    add(noteOf(finding, fixProgress(state, finding, live), fixed));
  });
  await eachInSlices(state.jobs, ([job, progress]) => gateNotes(job, progress).forEach(add));
  return groups;
}
