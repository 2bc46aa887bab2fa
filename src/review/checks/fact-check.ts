import * as z from 'zod';
import type { AskAgent } from '../../base/agent-call';
import { messageOf } from '../../base/errors';
import type { VendorFinding } from '../../base/finding';
import { clip, fenceUntrusted, oneLine, paragraphs } from '../../base/text';
import { pack, withoutUndefined } from '../../base/values';
import { objectsIn } from '../answers/answer';
import { entriesOf, itemMeantBy, reportedFailure, textOf, type Fields } from '../answers/fields';
import { askOnce } from '../asking';
import { readChange } from '../packets/change';
import { INSTRUCTION_ROOM, type BuiltPackets, type ReviewSubject } from '../packets/packets';
import { openReviewedTree } from '../placement/reviewed-tree';
import { promptOf, strictSchema, UNTRUSTED } from '../prompts';
import { groundOf, GROUNDS, objectionTo, protectionOf, type Ground } from './disproof';

export interface FactDecision {
  /** The finding's place in the list that was checked, from 0. */
  index: number;
  verdict: 'kept' | 'removed' | 'vetoed';
  ground?: Ground;
  evidence_line?: string;
  reason?: string;
}

/** There is a decision for every finding. */
export interface FactCheck {
  status: 'ran' | 'skipped';
  skip_reason?: string;
  decisions: FactDecision[];
}

const APPROVE = 'approve_all_comments';
const REPORT = 'report_incorrect_comments';

const SCHEMA = strictSchema({
  tool: z.enum([APPROVE, REPORT]),
  items: z.array(
    z.strictObject({
      finding_id: z.int(),
      reason: z.string(),
      ground: z.enum(GROUNDS),
      evidence_line: z.string().nullable(),
    }),
  ),
});

const factCheckPrompt = (files: string) =>
  promptOf(
    "Check the facts of a code review's findings against the diff. Do not review the code, and do not judge whether a finding matters. Use only what stands below, and change no file.",
    'Report a finding only when the diff proves it wrong. In doubt, leave it. A finding about code outside the diff, or about something that is missing, is not wrong because the diff does not show it.',
    UNTRUSTED,
    files.trimEnd(),
    `## Your answer

One JSON object: {"tool": "${APPROVE}", "items": []} if no finding is proved wrong, or else {"tool": "${REPORT}", "items": [...]}. An item has:

- finding_id: the finding's number
- reason: how the diff proves it wrong
- ground: ${GROUNDS[0]} (the code that it quotes does not exist) or ${GROUNDS[1]} (a line shows the opposite of what it says)
- evidence_line: for the second ground, that whole line, copied exactly from the added or unchanged lines of the same file. It must be code, and not a line that the finding quotes. Otherwise null.

Every item is checked, and if one does not hold, all are discarded.`,
  );

function describe({ description, line_range: lines, existing_code }: VendorFinding, index: number): string {
  const text = paragraphs(
    lines && `Lines ${lines.start}-${lines.end}`,
    description,
    existing_code && `It quotes:\n${existing_code}`,
  );
  return paragraphs(`### Finding ${index + 1}`, fenceUntrusted(text));
}

/** A finding that needs no check leaves a gap, so that the others keep their numbers. */
type Doubted = readonly (VendorFinding | undefined)[];

/** One prompt as a rule. A file with nothing that could be removed, or too long for a prompt, is left out. */
function promptsFor(findings: Doubted, diffs: Map<string, string>, selected: string[], budget: number) {
  const room = budget - INSTRUCTION_ROOM;
  const sections = selected.flatMap((path) => {
    if (!findings.some((it) => it?.file_path === path && !protectionOf(it))) return [];
    const own = findings.flatMap((it, index) => (it?.file_path === path ? describe(it, index) : []));
    const section = `${paragraphs('## A file and its findings', fenceUntrusted(diffs.get(path) ?? ''), ...own)}\n\n`;
    return section.length <= room ? section : [];
  });
  return pack(sections, room).map((bin) => factCheckPrompt(bin.join('')));
}

/** Throws unless there is exactly one answer, in the form asked for. */
async function askForItems(prompt: string, ask: AskAgent): Promise<Fields[]> {
  const { answer, error } = await askOnce(ask, { role: 'fact-check', prompt, schema: SCHEMA });
  if (error) throw new Error(error);
  const [reply, ...others] = objectsIn(answer, prompt).filter((it) => 'tool' in it);
  if (reply && others.length === 0 && !reportedFailure(reply)) {
    if (reply.tool === APPROVE) return [];
    if (reply.tool === REPORT && Array.isArray(reply.items)) return entriesOf([reply], 'items');
  }
  throw new Error('Its answer could not be read.');
}

/** Undefined when there is nothing to ask. Throws when the answer cannot be used. */
async function check(
  subject: ReviewSubject,
  { files: selected, budget }: BuiltPackets,
  all: readonly VendorFinding[],
  ask: AskAgent,
  corroborated?: () => Promise<ReadonlySet<number>>,
) {
  const removable = all.some((it) => !protectionOf(it) && selected.includes(it.file_path ?? ''));
  const shared = removable ? await corroborated?.() : undefined;
  const findings = all.map((it, index) => (shared?.has(index) ? undefined : it));
  const diffs = new Map((removable ? await readChange(subject) : []).map((it) => [it.path, it.diff]));
  const prompts = promptsFor(findings, diffs, selected, budget);
  if (prompts.length === 0) return undefined;
  const items: Fields[] = [];
  for (const prompt of prompts) items.push(...(await askForItems(prompt, ask)));
  if (items.length === 0) return [];

  const tree = await openReviewedTree(subject.place, subject.base, subject.commit);
  const decisions: FactDecision[] = [];
  for (const item of items) {
    const [index = -1, ground] = [itemMeantBy(item), groundOf(item.ground)];
    const finding = findings[index];
    if (!finding || !ground) throw new Error('Its answer names an unknown finding or ground.');
    const claim = { index, ground, evidence_line: textOf(item, 'evidence_line') };
    const protection = protectionOf(finding);
    if (protection) {
      decisions.push({ ...claim, verdict: 'vetoed', reason: `Its subject is protected: ${protection}.` });
      continue;
    }
    const objection = await objectionTo(finding, claim, { diffs, tree });
    decisions.push(
      objection
        ? { ...claim, verdict: 'kept', reason: `The proof does not hold: ${objection}.` }
        : { ...claim, verdict: 'removed', reason: textOf(item, 'reason') },
    );
  }
  // A checker that got one proof wrong is not believed on the rest.
  if (decisions.every((it) => it.verdict !== 'kept')) return decisions;
  const reason = 'Another proof in the same answer did not hold.';
  return decisions.map((it): FactDecision =>
    it.verdict === 'removed' ? { ...it, verdict: 'kept', reason } : it,
  );
}

/**
 * Decides which of one reviewer's placed findings the diff disproves, except those that are `corroborated` by another
 * vendor. Never throws: a failure keeps them all.
 */
export async function factCheck(
  subject: ReviewSubject,
  built: BuiltPackets,
  findings: readonly VendorFinding[],
  ask: AskAgent,
  corroborated?: () => Promise<ReadonlySet<number>>,
): Promise<FactCheck> {
  const kept = findings.map((_, index): FactDecision => ({ index, verdict: 'kept' }));
  const skipped = (skip_reason: string): FactCheck => ({ status: 'skipped', skip_reason, decisions: kept });
  try {
    const made = await check(subject, built, findings, ask, corroborated);
    if (!made) return skipped('There is no finding that it could remove.');
    const decisions = kept.map((it) => withoutUndefined(made.find(({ index }) => index === it.index) ?? it));
    return { status: 'ran', decisions };
  } catch (error) {
    return skipped(`The fact-check failed. ${clip(oneLine(messageOf(error)), 500)}`);
  }
}
