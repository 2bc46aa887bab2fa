import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Usage } from '../../base/agent-call';
import { addUsage } from '../../base/amounts';
import { hasCode, Refusal, SetupError, type Problem } from '../../base/errors';
import {
  cannotWrite,
  readInput,
  readOwnJson,
  removeIfEmpty,
  toJson,
  writeAtomically,
} from '../../base/files';
import { count } from '../../base/text';
import type { Repository } from '../../git/repository';
import { questionSchema, type Question } from '../../plan/drafting/answer';
import { draftText } from '../../plan/drafting/draft';
import type { Answer } from '../../plan/drafting/write-plan';
import type { Job } from '../../plan/manifest';
import { PLAN_FOLDERS } from '../store/catalog';
import { draftsFolder, QUESTIONS_FILE } from '../store/drafts';
import { digestOf, nameOf, planContext, readPlanFile, trackedFiles } from '../store/plan-files';
import { refuseInsideJob } from '../store/requests';
import type { PaidCall } from '../store/split-reviews';
import { describeSpending } from '../view/spending';
import { briefOf, type PlanSource } from './briefs';
import { slugOf } from './naming';
import { withPlanner } from './planner';

export type { PlanSource, Question };

export interface DraftRequest {
  source: PlanSource;
  /** To the questions of the call before with this source, in their order. */
  answers?: string[];
  /** Takes the suggestion for each question that has no answer. */
  yes?: boolean;
  backend?: string;
  /** What an answer stands for, where the user was offered a short way to name an option. */
  expand?: (answer: string, options: string[]) => string;
  /** Told before the first call, when the source and the agent have been found. */
  onStart?: () => void;
}

export interface DraftedPlan {
  /** From the repository's root. */
  plan: string;
  title: string;
  jobs: Job[];
  warnings: Problem[];
  answers: Answer[];
  /** A copy of the plan as it was before a revision. */
  previous?: string;
}

/** `spent` is in words, and empty when the agent reports nothing. */
export type Drafting = ({ questions: Question[] } | DraftedPlan) & { spent: string };

const NO_SUGGESTION = 'Use your judgement.';
const waitingSchema = z.object({ version: z.literal(1), questions: z.array(questionSchema) });

/** Holds a source's open questions, so that another process can answer them, and its transcripts. */
function folderFor(repo: Repository, source: PlanSource): string {
  const key = 'issue' in source ? { issue: source.issue } : source;
  return path.join(draftsFolder(repo), digestOf(JSON.stringify(key)).slice(0, 16));
}

function pair(questions: Question[], { answers = [], yes, expand }: DraftRequest): Answer[] {
  if (answers.length > questions.length || (answers.length < questions.length && !yes))
    throw new SetupError(
      `The agent asked ${count(questions.length, 'question')}, and got ${count(answers.length, 'answer')}. Give one for each, in order.`,
    );
  return questions.map(({ question, options }, at) => {
    const given = answers[at]?.trim();
    return { question, answer: given ? (expand?.(given, options) ?? given) : (options[0] ?? NO_SUGGESTION) };
  });
}

/** Never replaces a file. */
function saveNew(repo: Repository, title: string, text: string): string {
  const folders = PLAN_FOLDERS.map((it) => path.join(repo.workTree, it));
  const folder = folders.find((it) => existsSync(it)) ?? folders[0] ?? '';
  const stem = `${new Date().toISOString().slice(0, 10)}-${slugOf(title) || 'plan'}`;
  for (let n = 1; ; n++) {
    const file = path.join(folder, `${stem}${n > 1 ? `-${n}` : ''}.md`);
    try {
      mkdirSync(folder, { recursive: true });
      writeFileSync(file, text, { flag: 'wx' });
      return file;
    } catch (error) {
      if (!hasCode(error, 'EEXIST') || !existsSync(file)) throw cannotWrite(file, error);
    }
  }
}

/**
 * Has a read-only agent draft, convert or revise a plan, and saves it. If the agent has questions, they come back
 * instead: call again with the same source and their answers.
 */
export async function draftPlan(
  repo: Repository,
  request: DraftRequest,
  signal: AbortSignal,
): Promise<Drafting> {
  refuseInsideJob('plan');
  const { source, backend, yes } = request;
  const tracked = await trackedFiles(repo);
  const context = planContext(repo, tracked);
  const brief = await briefOf(repo, source, context);
  const folder = folderFor(repo, source);
  const waitingFile = path.join(folder, QUESTIONS_FILE);
  const waiting = waitingSchema.safeParse(readOwnJson(waitingFile)).data?.questions;
  if (request.answers?.length && !waiting)
    throw new SetupError(
      'No questions are waiting for this request. Repeat it word for word, or leave out the answers.',
    );
  let answers = waiting && (request.answers?.length || yes) ? pair(waiting, request) : undefined;

  const transcript = path.join(folder, 'transcript.log');
  const calls: PaidCall[] = [];
  const result = await withPlanner(repo, { backend, transcript, signal, calls }, async (ask) => {
    const draft = () => draftText(brief, answers, context, ask);
    request.onStart?.();
    const first = await draft();
    if (!('questions' in first)) return first;
    writeAtomically(waitingFile, toJson({ version: 1, ...first }));
    if (!yes) return first;
    answers = pair(first.questions, request);
    return draft();
  });
  const usage = calls.reduce<Usage | undefined>((sum, it) => addUsage(sum, it.usage), undefined);
  const spent = describeSpending({ ...usage, costUnknown: false });
  if ('error' in result) {
    const details = existsSync(transcript) ? `\nIts transcript is ${nameOf(repo, transcript)}` : '';
    throw new Refusal(`No plan was written. ${result.error}${details}`);
  }
  if ('questions' in result) return { ...result, spent };

  rmSync(folder, { recursive: true, force: true });
  removeIfEmpty(draftsFolder(repo));
  let file: string;
  let previous: string | undefined;
  if ('file' in source && brief.text !== undefined) {
    if (!existsSync(source.file) || readInput(source.file) !== brief.text) {
      const copy = nameOf(repo, saveNew(repo, result.title, result.text));
      throw new Refusal(
        `The plan changed while it was being revised, so it is untouched. The revision is ${copy}`,
      );
    }
    previous = path.join(`${folder}-${digestOf(brief.text).slice(0, 8)}.md`);
    writeAtomically(previous, brief.text);
    writeAtomically((file = source.file), result.text);
  } else file = saveNew(repo, result.title, result.text);
  const { manifest, problems: warnings } = readPlanFile(repo, file, tracked);
  return {
    plan: nameOf(repo, file),
    title: manifest.feature,
    jobs: manifest.jobs,
    warnings,
    answers: answers ?? [],
    previous: previous && nameOf(repo, previous),
    spent,
  };
}
