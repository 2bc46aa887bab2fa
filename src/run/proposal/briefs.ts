import { existsSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../../base/errors';
import { readInput } from '../../base/files';
import { cleanText } from '../../base/text';
import { findRemote } from '../../git/remote';
import type { Repository } from '../../git/repository';
import { connect, githubRepoOf } from '../../github/client';
import { readIssue } from '../../github/issues';
import { checkPlan, type PlanContext } from '../../plan/check';
import { isExactPlan } from '../../plan/drafting/layout';
import type { Brief } from '../../plan/drafting/prompt';
import { splitSteps } from '../../plan/drafting/steps';
import { nameOf, requireValid } from '../store/plan-files';

/** What the user wants a plan for. `file` is absolute, and `token` stands in for the environment's. */
export type PlanSource =
  { goal: string } | { issue: number; close?: boolean; token?: string } | { file: string; revise?: string };

/** Whether the user typed a path and not a goal. A mistyped path counts, so that no agent is paid to plan it. */
export const namesFile = (text: string, cwd: string): boolean =>
  text !== '' && (existsSync(path.resolve(cwd, text)) || /^\S*([\\/]\S*|\.(md|markdown|txt))$/i.test(text));

/** It has to fit in one prompt, with room left to read the code. */
const MAX_CHARS = 200_000;

function within(text: string, name: string): string {
  if (text.length > MAX_CHARS)
    throw new SetupError(
      `${name} is over the limit of ${MAX_CHARS} characters for an agent's draft. Split it.`,
    );
  return text;
}

function said(text: string, advice: string): string {
  if (!text.trim()) throw new SetupError(advice);
  return within(cleanText(text).trim(), 'The request');
}

async function ofIssue(repo: Repository, number: number, token: string | undefined) {
  const remote = await findRemote(repo);
  const github = remote && githubRepoOf(remote.url);
  if (!github)
    throw new SetupError(
      `Issue ${number} cannot be read: this repository has no remote on github.com, or on a server that GH_HOST names. Give the goal as a sentence instead.`,
    );
  return readIssue(connect(github, token), number);
}

/** Reads the source, and refuses what no agent need be paid for. `text` is a file's as it was read. */
export async function briefOf(
  repo: Repository,
  source: PlanSource,
  context: PlanContext,
): Promise<Brief & { text?: string }> {
  if ('goal' in source)
    return { kind: 'goal', goal: said(source.goal, 'The goal is empty. Say what to build.') };
  if ('issue' in source) {
    const { issue: number, close: closes = false, token } = source;
    return { kind: 'issue', number, closes, ...(await ofIssue(repo, number, token)) };
  }
  const file = nameOf(repo, source.file);
  const text = within(readInput(source.file, file), file);
  const refuse = (message: string) => new SetupError([{ severity: 'error', file, message }]);
  if (source.revise !== undefined) {
    if (!isExactPlan(text))
      throw refuse(
        'Only a plan that Shardyard drafted can be revised. Convert this one first: shardyard plan FILE',
      );
    const request = said(source.revise, 'Say what to change in the plan.');
    return {
      kind: 'revision',
      file,
      text,
      request,
      plan: requireValid(checkPlan(text, file, context)).manifest,
    };
  }
  if (isExactPlan(text))
    throw refuse('This is a drafted plan already. Dispatch it, or add --revise "what to change".');
  const plan = splitSteps(text);
  if (plan.steps.length === 0 && plan.ticked > 0)
    throw refuse('Every step is ticked, so nothing is left to plan.');
  if (!text.trim()) throw refuse('This file is empty. Write what to build, or give the goal as a sentence.');
  return { kind: 'file', file, ...plan };
}
