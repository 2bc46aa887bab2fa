import type { AgentQuestion, AskAgent } from '../base/agent-call';
import { messageOf } from '../base/errors';
import type { Finding, VendorFinding } from '../base/finding';
import { unlessEmpty, withoutUndefined } from '../base/values';
import { objectsIn, readAnswer, type Answer } from './answers/answer';
import { coverageOver, readCoverage, type Coverage } from './answers/coverage';
import {
  readVerdicts,
  strictest,
  verdictsFromFindings,
  type CriterionVerdict,
  type Judged,
} from './answers/criteria';
import { isAbout, readFixVerdicts, type FixVerdict } from './answers/fix-verdicts';
import { readTaskVerdicts, undoneFindings, type JobTask, type TaskVerdict } from './answers/task-verdicts';
import { askWithRepair, type Reply } from './asking';
import type { CommitRange } from './packets/change';
import { criteriaOf, jobHeading, type BuiltPackets, type ReviewSubject } from './packets/packets';
import { placeFindings } from './placement/placement';
import { openReviewedTree, type ReviewedTree } from './placement/reviewed-tree';
import { ANSWER_SCHEMA, promptOf, reviewSchema, verificationPrompt, withShell, type Task } from './prompts';

/** A review with an error is never a pass. Its findings are those that did arrive. */
export interface Review {
  findings: VendorFinding[];
  error?: string;
  /** Absent when the reviewer said nothing of it. */
  coverage?: Coverage;
  /** The selected files on which this reviewer is no voter. */
  ineligible?: string[];
  criteria?: CriterionVerdict[];
  /** In the review of a fix. */
  fixes?: FixVerdict[];
  /** In a review of several jobs. */
  tasks?: TaskVerdict[];
  /** In a part of a review: the id of the packet that it answers. */
  packet?: string;
}

interface ReviewOptions {
  /** What `onPacket` was given before a crash. These packets are not asked again. */
  saved?: readonly Review[];
  onPacket?: (part: Review) => void;
  /** The reviewer is a script, which need not give verdicts on criteria or fixes. */
  findingsOnly?: boolean;
  /** The reviewer reads the range from git and not the prompt, so it is asked once and judges no criteria. */
  wholeRange?: boolean;
  /** Asks the first packet, which has the criteria, of a reviewer that may run the result. */
  askWithShell?: AskAgent;
}

/** What an answer has to settle besides findings. */
interface Expected {
  tree: ReviewedTree;
  files: readonly string[];
  /** The criteria that need a verdict in this answer. */
  asked: readonly string[];
  /** The criteria that a bare list of findings can fail. */
  implied: readonly string[];
  /** The findings of which it is asked whether they are fixed. */
  toFix?: readonly Finding[];
  /** The jobs of which it is asked whether they did their task. */
  tasks?: readonly JobTask[];
  findingsOnly?: boolean;
}

interface Reading extends Answer {
  coverage?: Coverage;
  judged: Judged[];
  fixes: FixVerdict[];
  tasks: TaskVerdict[];
}

/** A repair may reword what was readable the first time, but may not shorten it. */
function withDropped(findings: VendorFinding[], earlier: VendorFinding[] = []): VendorFinding[] {
  if (findings.length >= earlier.length) return findings;
  const repeated = new Set(findings.map((it) => it.description));
  return [...findings, ...earlier.filter((it) => !repeated.has(it.description))];
}

function readReply(expected: Expected, { answer, prompt, failed }: Reply, earlier?: Reading): Reading {
  const { tree, files, asked, implied, toFix = [], findingsOnly } = expected;
  const { problem, ...read } = readAnswer(answer, prompt);
  // Only a verdict makes an unmet criterion, which blocks with no second vote.
  const reported = read.findings.map((it) => withoutUndefined({ ...it, criterion: undefined }));
  const findings = withDropped(reported, earlier?.findings);
  const objects = objectsIn(answer, prompt);
  const coverage = readCoverage(objects, files, tree) ?? earlier?.coverage;
  const given = [...(earlier?.judged ?? []), ...readVerdicts(objects, asked)];
  const fixes = [...(earlier?.fixes ?? []), ...readFixVerdicts(objects, toFix)];
  const said = [{ jobs: earlier?.tasks }, ...objects];
  const tasks = readTaskVerdicts(said, expected.tasks ?? []);
  // Findings alone judge a job, as they do in a review of one. A list of verdicts with a gap overlooked a job.
  const overlooked = (objects.some((it) => 'jobs' in it) ? (expected.tasks ?? []) : [])
    .map((it) => it.job)
    .filter((job) => !tasks.some((it) => it.job === job));
  const jobGap =
    unlessEmpty(overlooked) && `it gives no verdict with evidence on job ${overlooked.join(', ')}`;
  if (implied.length > 0 && !problem && !failed && !objects.some((it) => 'criteria' in it)) {
    const derived = verdictsFromFindings(findings, objects, implied);
    const judged = strictest([...derived.judged, ...given]);
    return { findings: derived.findings, coverage, fixes, tasks, judged, problem: jobGap };
  }
  const judged = strictest(given);
  const missing = asked.flatMap((text, at) => (judged.some((it) => it.criterion === text) ? [] : at + 1));
  const mayOmitFixes = findingsOnly && !objects.some((it) => 'fixes' in it);
  const open = toFix.flatMap((finding, at) =>
    mayOmitFixes || fixes.some((it) => isAbout(it, finding)) ? [] : at + 1,
  );
  const gap = [
    missing.length > 0 && `it gives no verdict with evidence on criterion ${missing.join(', ')}`,
    open.length > 0 && `it does not say, with evidence, whether finding ${open.join(', ')} is fixed`,
  ].find((it) => it !== false);
  return { findings, coverage, judged, fixes, tasks, problem: problem ?? gap ?? jobGap };
}

const unreadable = (error: unknown) => `The code to review could not be read: ${messageOf(error)}`;

async function askPart(
  ask: AskAgent,
  question: AgentQuestion,
  expected: Expected,
  repair = true,
): Promise<Review> {
  const read = (reply: Reply, earlier?: Reading) => readReply(expected, reply, earlier);
  const { reading, error } = await askWithRepair(ask, question, read, { repair });
  const { findings, coverage, judged, fixes, tasks } = reading;
  const verdicts = judged.map(({ criterion, met, evidence }) => ({ criterion, met, evidence }));
  const unplaced = [
    ...findings,
    ...undoneFindings(tasks, findings),
    ...judged.flatMap((it) => it.finding ?? []),
  ];
  const placed = await placeFindings(unplaced, expected.tree).then(
    (all) => ({ findings: all, error }),
    (cause: unknown) => ({ findings: unplaced, error: unreadable(cause) }),
  );
  return withoutUndefined({
    ...placed,
    coverage,
    criteria: unlessEmpty(verdicts),
    fixes: unlessEmpty(fixes),
    tasks: unlessEmpty(tasks),
  });
}

function combine(parts: readonly Review[], subject: ReviewSubject, selected: readonly string[]): Review {
  const skips = parts.flatMap((it) => it.coverage?.skipped ?? []);
  const error = parts.at(-1)?.error;
  const coverage = !error && parts.some((it) => it.coverage) ? coverageOver(selected, skips) : undefined;
  const partial = coverage && coverage.rate < subject.rules.coverage_quorum_threshold;
  const criteria = strictest(parts.flatMap((it) => it.criteria ?? []));
  const order = criteriaOf(subject);
  const rank = ({ criterion }: CriterionVerdict) => [...order, criterion].indexOf(criterion);
  return withoutUndefined({
    findings: parts.flatMap((it) => it.findings),
    error,
    coverage,
    ineligible: partial ? coverage.skipped.map((it) => it.path) : undefined,
    criteria: criteria.length > 0 ? criteria.sort((a, b) => rank(a) - rank(b)) : undefined,
    fixes: unlessEmpty(parts.flatMap((it) => it.fixes ?? [])),
    tasks: parts[0]?.tasks,
  });
}

async function withTree(range: CommitRange, use: (tree: ReviewedTree) => Promise<Review>): Promise<Review> {
  const opening = openReviewedTree(range.place, range.base, range.commit);
  return opening.then(use, (error: unknown) => ({ findings: [], error: unreadable(error) }));
}

/**
 * One reviewer reads one change. Its findings come back placed on lines of `commit`. It stops at the first
 * packet that fails: the review has failed by then, and each further call costs money.
 */
export function reviewChange(
  subject: ReviewSubject,
  built: BuiltPackets,
  ask: AskAgent,
  { saved = [], onPacket, findingsOnly, wholeRange, askWithShell }: ReviewOptions = {},
): Promise<Review> {
  const range = { base: subject.base, commit: subject.commit };
  const criteria = wholeRange ? [] : criteriaOf(subject);
  const [first] = built.packets;
  const whole = first?.prompt ?? promptOf(`Review the change from ${range.base} to ${range.commit}.`);
  const packets = wholeRange
    ? [{ id: `${range.base}..${range.commit}`, prompt: whole, files: built.files }]
    : built.packets;
  return withTree(subject, async (tree) => {
    const parts: Review[] = [];
    for (const [at, { id, prompt, files }] of packets.entries()) {
      const before = saved.find(
        (it, position) => !it.error && (it.packet ? it.packet === id : position === at),
      );
      const asked = at === 0 ? criteria : [];
      const { toFix, tasks: all }: Partial<ReviewSubject> = at === 0 && !wholeRange ? subject : {};
      // A job whose task stands in a later packet is judged by that packet's findings.
      const tasks = all?.filter(({ job }) => prompt.includes(`${jobHeading(job)}\n`));
      const implied = findingsOnly ? criteria : [];
      const expected = { tree, files, asked, implied, toFix, tasks, findingsOnly };
      const schema = reviewSchema({
        criteria: asked.length > 0,
        fixes: !!toFix?.length,
        jobs: !!tasks?.length,
      });
      const [asker, text] = at === 0 && askWithShell ? [askWithShell, withShell(prompt)] : [ask, prompt];
      const question = { role: 'review', prompt: text, schema, range } as const;
      const part = before ?? (await askPart(asker, question, expected, !wholeRange));
      parts.push(part);
      if (part.error) break;
      if (!before) onPacket?.({ ...part, packet: id });
    }
    return combine(parts, subject, built.files);
  });
}

/** An agent carries out a read-only task. A failing verdict comes back as a finding to fix. */
export function verifyTask(subject: Task & Omit<CommitRange, 'base'>, ask: AskAgent): Promise<Review> {
  const question = { role: 'review', prompt: verificationPrompt(subject), schema: ANSWER_SCHEMA } as const;
  return withTree({ ...subject, base: subject.commit }, async (tree) => {
    const { findings, error } = await askPart(ask, question, { tree, files: [], asked: [], implied: [] });
    return withoutUndefined({ findings, error });
  });
}
