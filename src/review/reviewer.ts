import type { AgentReport, AskAgent } from '../base/agent-call';
import { messageOf } from '../base/errors';
import type { VendorFinding } from '../base/finding';
import { unifiedDiff } from '../git/objects';
import type { GitPlace } from '../git/plumbing';
import { readAnswer } from './answer';
import { splitDiff } from './diff';
import { placeFindings } from './placement';
import { ANSWER_SCHEMA, repairPrompt, reviewPrompt, verificationPrompt, type Task } from './prompts';
import { openReviewedTree } from './reviewed-tree';

export interface ReviewSubject extends Task {
  place: GitPlace;
  base: string;
  /** The reviewer's working folder is a checkout of this. */
  commit: string;
}

/** A review with an error is never a pass. Its findings are those that did arrive. */
export type Review =
  { findings: VendorFinding[]; error?: undefined } | { error: string; findings: VendorFinding[] };

async function askOnce(prompt: string, ask: AskAgent) {
  let report: AgentReport;
  try {
    report = await ask({ role: 'review', prompt, schema: ANSWER_SCHEMA });
  } catch (error) {
    report = { answer: '', error: messageOf(error) };
  }
  const error = report.error === '' ? 'The reviewer failed and gave no reason.' : report.error;
  return { ...readAnswer(report.answer, prompt), answer: report.answer, error };
}

async function askForFindings(prompt: string, ask: AskAgent): Promise<Review> {
  const first = await askOnce(prompt, ask);
  if (first.error) return { error: first.error, findings: first.findings };
  if (!first.problem) return { findings: first.findings };

  const second = await askOnce(repairPrompt(prompt, first.answer, first.problem), ask);
  // A repair may reword what was readable the first time, but may not shorten it.
  const repeated = new Set(second.findings.map((it) => it.description));
  const dropped = first.findings.filter((it) => !repeated.has(it.description));
  const findings = [...second.findings, ...(second.findings.length < first.findings.length ? dropped : [])];
  if (second.error) return { error: second.error, findings };
  if (!second.problem) return { findings };
  return {
    error: `The reviewer's answer could not be read, even when asked again: ${second.problem}.`,
    findings,
  };
}

/** Stops at the first failure: the review has failed by then, and each further call costs money. */
async function review(
  subject: ReviewSubject,
  prompts: () => Promise<string[]>,
  ask: AskAgent,
): Promise<Review> {
  const findings: VendorFinding[] = [];
  try {
    const tree = await openReviewedTree(subject.place, subject.base, subject.commit);
    for (const prompt of await prompts()) {
      const { error, findings: unplaced } = await askForFindings(prompt, ask);
      findings.push(...(await placeFindings(unplaced, tree)));
      if (error) return { error, findings };
    }
    return { findings };
  } catch (error) {
    return { error: `The code to review could not be read: ${messageOf(error)}`, findings };
  }
}

/** One reviewer reads one change. Its findings come back placed on lines of `commit`. */
export function reviewChange(subject: ReviewSubject, ask: AskAgent): Promise<Review> {
  const prompts = async () => {
    const parts = splitDiff(await unifiedDiff(subject.place, subject.base, subject.commit));
    return parts.map((diff, at) => reviewPrompt(subject, diff, at + 1, parts.length));
  };
  return review(subject, prompts, ask);
}

/** An agent carries out a read-only task. A failing verdict comes back as a finding to fix. */
export function verifyTask(subject: Omit<ReviewSubject, 'base'>, ask: AskAgent): Promise<Review> {
  const prompts = () => Promise.resolve([verificationPrompt(subject)]);
  return review({ ...subject, base: subject.commit }, prompts, ask);
}
