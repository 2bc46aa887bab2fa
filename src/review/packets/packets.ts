import { createHash } from 'node:crypto';
import type { Finding } from '../../base/finding';
import { fenceUntrusted, listSome, paragraphs, unbroken } from '../../base/text';
import { pack } from '../../base/values';
import { fixQuestion } from '../answers/fix-verdicts';
import type { JobTask } from '../answers/task-verdicts';
import type { Task } from '../prompts';
import { readChange, type CommitRange } from './change';
import { sliceText, splitFileDiff } from './diff';
import {
  filesOf,
  groupSection,
  judgesCriteria,
  packetPrompt,
  type Piece,
  type ReviewKind,
} from './packet-prompt';
import type { ReviewRules } from './rules';
import {
  groupByRule,
  hidesFile,
  selectFiles,
  type FileDecision,
  type RuleGroup,
  type Selection,
} from './selection';

/** In characters: about 80,000 tokens, which leaves a model room to read files and to answer. */
export const PROMPT_BUDGET = 320_000;
/** More than the fixed instructions of any prompt take. */
export const INSTRUCTION_ROOM = 6000;
/** With less room than this, a diff would be cut into crumbs. */
const LEAST_DIFF_ROOM = 1000;

/** The reviewer's working folder is a checkout of `commit`. */
export interface ReviewSubject extends Task, CommitRange {
  rules: ReviewRules;
  /** The findings that this change is to fix. Reviewers say of each whether it is gone. */
  toFix?: Finding[];
  /** The jobs of a `batch` or `final` review. Each gets a verdict. */
  tasks?: JobTask[];
  /** A `change` has no plan. For `integration` and `final`, `acceptance` holds the plan's criteria. */
  kind: ReviewKind;
  /** Paragraphs of our own, with any untrusted part fenced already. */
  notes?: string[];
}

export interface Packet {
  /** The same for the same part of the same change, whatever the notes say. */
  id: string;
  prompt: string;
  files: string[];
}

export interface PacketMetadata {
  /** Of all the prompts. */
  sha256: string;
  selection: Selection;
  rule_groups: RuleGroup[];
}

export interface BuiltPackets {
  packets: Packet[];
  /** The paths of the selected files. */
  files: string[];
  metadata: PacketMetadata;
  /** What each prompt was fitted to. */
  budget: number;
}

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

/** The criteria that get a verdict, in the order in which the first packet numbers them. */
export const criteriaOf = ({ kind, acceptance }: ReviewSubject): string[] =>
  judgesCriteria(kind) ? [...new Set(acceptance.filter((it) => it.trim() !== ''))] : [];

/** How much of this text fits in `room` with its fence, which grows with the backticks in it. */
const roomInFence = (text: string, room: number) =>
  Math.max(room - (fenceUntrusted(text).length - text.length), Math.floor(room / 4));

/** One section, or several under the same heading when the text is too long for a packet. */
function sectionsWithin(budget: number, heading: string, text: string): string[] {
  const room = roomInFence(text, budget - heading.length - 4);
  const lines = text.split(/(?<=\n)/).flatMap((line) => (line.length > room ? sliceText(line, room) : line));
  const parts = text === '' ? [] : pack(lines, room);
  return parts.map((part) => paragraphs(heading, fenceUntrusted(part.join(''))));
}

const MAX_NAMED_FILES = 100;

export const jobHeading = (job: string): string => `## Job ${job}`;

const taskSections = (budget: number, { job, title, brief, acceptance, files }: JobTask) =>
  sectionsWithin(
    budget,
    jobHeading(job),
    paragraphs(
      title,
      `It changed: ${listSome(files.map(unbroken), MAX_NAMED_FILES)}`,
      acceptance.length > 0 && `It is done when:\n${acceptance.map((it) => `- ${it}`).join('\n')}`,
      brief,
    ),
  );

/** What every part of the diff is read against: as a rule one text, and several if it is very long. */
function backgroundsOf(subject: ReviewSubject, excluded: readonly FileDecision[], budget: number): string[] {
  const sections = (heading: string, text: string) => sectionsWithin(budget, heading, text);
  const { kind, title, brief, acceptance, toFix = [], tasks = [] } = subject;
  const notes = [...(toFix.length > 0 ? [fixQuestion(toFix)] : []), ...(subject.notes ?? [])];
  const criteria = judgesCriteria(kind) ? criteriaOf(subject) : acceptance;
  const all = [
    ...sections('## Acceptance criteria', criteria.map((text, at) => `${at + 1}. ${text}`).join('\n')),
    ...tasks.flatMap((task) => taskSections(budget, task)),
    ...sections(tasks.length > 0 ? '## The plan' : '## The task', paragraphs(title, brief)),
    ...notes.flatMap((note) => (note.length < budget - 2 ? note : sections('## Part of a long note', note))),
    ...sections(
      '## Changed files whose diff is not shown\n\nRead them where the rest depends on them, and check that nothing still uses a deleted one.',
      excluded.map(({ path, status, reason }) => `${unbroken(path)} (${status}; ${reason})`).join('\n'),
    ),
  ];
  const bins = pack(
    all.map((section) => `${section}\n\n`),
    budget,
  );
  return bins.length > 0 ? bins.map((bin) => bin.join('').trimEnd()) : [''];
}

/** Fills each packet in turn, so that a file is split only when it is too long for one. */
function packDiffs(groups: readonly RuleGroup[], diffs: Map<string, string>, budget: number): Piece[][] {
  const bins: Piece[][] = [];
  let room = 0;
  for (const group of groups) {
    const ruleSize = groupSection(group, [group.files.join('').replace(/[^`]/g, '')]).length + 2;
    for (const path of group.files) {
      const diff = diffs.get(path) ?? '';
      const nameSize = unbroken(path).length + 3;
      if (budget - ruleSize - nameSize < LEAST_DIFF_ROOM)
        throw new Error(
          `The task and the rule for ${unbroken(path)} leave this model no room for the diff. Choose one with a higher limit.`,
        );
      for (const text of splitFileDiff(diff, roomInFence(diff, budget - ruleSize - nameSize))) {
        const fenced = fenceUntrusted(text.replace(/\n$/, ''));
        const size = () => fenced.length + nameSize + (bins.at(-1)?.at(-1)?.group === group ? 0 : ruleSize);
        if (size() > room) {
          bins.push([]);
          room = budget;
        }
        room -= size();
        bins.at(-1)?.push({ path, group, fenced });
      }
    }
  }
  return bins;
}

/** All that reviewers are given, for a preview and a real review alike. Throws when the diff fails. */
export async function buildPackets(subject: ReviewSubject, budget = PROMPT_BUDGET): Promise<BuiltPackets> {
  const { kind, rules, base, commit } = subject;
  const changes = await readChange(subject, hidesFile(rules));
  const selection = selectFiles(changes, rules);
  const files = selection.selected.map((it) => it.path);
  const groups = groupByRule(files, rules);
  const backgrounds = backgroundsOf(subject, selection.excluded, Math.floor(budget / 2));
  const room = budget - INSTRUCTION_ROOM - Math.max(...backgrounds.map((it) => it.length));
  const bins = packDiffs(groups, new Map(changes.map((it) => [it.path, it.diff])), room);
  const hasCriteria = criteriaOf(subject).length > 0;
  const hasFixes = !!subject.toFix?.length;
  // With no diff to show, a reviewer can still read the checkout and judge by the names.
  const isWorthAsking =
    hasCriteria || hasFixes || selection.excluded.some(({ gate }) => gate === 'too_large');
  if (bins.length === 0 && isWorthAsking) bins.push([]);

  const contents = backgrounds.flatMap((background) => bins.map((pieces) => ({ background, pieces })));
  const packets = contents.map(({ background, pieces }, at) => {
    const position = { part: at + 1, parts: contents.length, asksCriteria: hasCriteria && at === 0 };
    const asks = {
      criteria: position.asksCriteria,
      fixes: hasFixes && at === 0,
      jobs: !!subject.tasks?.length && at === 0,
    };
    return {
      id: sha256(JSON.stringify([kind, base, commit, position, pieces.map((it) => it.fenced)])),
      prompt: packetPrompt({ kind, background, pieces, ...position, asks }),
      files: filesOf(pieces),
    };
  });
  const all = packets.map((it) => it.prompt).join('');
  return { packets, files, budget, metadata: { sha256: sha256(all), selection, rule_groups: groups } };
}
