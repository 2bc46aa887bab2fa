import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Backend } from '../../agents/backends';
import { chooseModels, chosenModels, isSameModel, type EditorModel } from '../../agents/editor-models/choice';
import { MAX_REQUESTS } from '../../agents/editor-models/conversation';
import { NOT_ALLOWED } from '../../agents/editor-models/failures';
import { makerOf } from '../../agents/editor-models/makers';
import { LEAST_INPUT_TOKENS, vendorsOf, voteOf } from '../../agents/editor-models/reviewers';
import { CONFIG_FILE, loadConfig } from '../../base/config';
import { Refusal } from '../../base/errors';
import { listSome } from '../../base/text';
import { readingTools } from '../../review/reading-tools';
import { RunBackends } from '../../run';
import type { Proposal } from '../../run/engine';
import type { Host } from '../host';
import { askInDialog, inert, inform, warn, withCancel } from '../messages';
import type { Project } from '../workspace/project';
import { describeModel, sendRequest } from './request';

/** The confirmation waits no longer for a provider that is slow to list its models. */
const OFFER_PATIENCE_MS = 5000;

export const ADD_VENDOR = 'Add a Second Vendor…';

interface Candidate {
  model: EditorModel;
  /** Absent for a chosen model that this window lacks. */
  chat?: vscode.LanguageModelChat;
}

async function available(): Promise<Candidate[]> {
  const chats = await vscode.lm.selectChatModels();
  return chats
    .filter((it) => it.maxInputTokens >= LEAST_INPUT_TOKENS)
    .map((chat) => ({ chat, model: describeModel(chat) }));
}

function addsVendor(model: EditorModel, reviewers: readonly Backend[]): boolean {
  const maker = makerOf(model);
  return !!maker && !voteOf(maker, reviewers);
}

/** Whether the run would have one vendor's review, and this window has a model of another. */
export async function canAddVendor({ spec: { reviewers } }: Proposal): Promise<boolean> {
  if (vendorsOf(reviewers).length !== 1) return false;
  const found = await Promise.race([available().catch(() => []), sleep(OFFER_PATIENCE_MS, [])]);
  return found.some(({ model }) => addsVendor(model, reviewers));
}

function standingOf(model: EditorModel, agents: readonly Backend[]): string {
  const maker = makerOf(model);
  if (!maker) return 'Maker unknown: never counts as a second vendor';
  const vote = voteOf(maker, agents);
  return vote ? `${maker.title}: shares one vote with ${vote}` : `${maker.title}: adds a vendor`;
}

async function pick(chosen: EditorModel[], agents: readonly Backend[]): Promise<Candidate[] | undefined> {
  const found = await available();
  const gone = chosen.filter((model) => !found.some((it) => isSameModel(it.model, model)));
  const all: Candidate[] = [...found, ...gone.map((model) => ({ model }))];
  if (all.length === 0)
    throw new Refusal(
      `This window has no language model that takes ${LEAST_INPUT_TOKENS} tokens or more. ` +
        'Sign in to GitHub Copilot, or install another provider of models, and try again.',
    );
  const rank = ({ model }: Candidate) => (addsVendor(model, agents) ? 0 : makerOf(model) ? 1 : 2);
  const items = all
    .sort((a, b) => rank(a) - rank(b))
    .map(({ model, chat }) => ({
      model,
      chat,
      label: inert(model.name),
      description: inert(
        `${model.provider} · ${chat ? `${Math.round(model.maxInputTokens / 1000)}k tokens` : 'not in this window'}`,
      ),
      detail: inert(standingOf(model, agents)),
      picked: chosen.some((it) => isSameModel(it, model)),
    }));
  const title = 'Which of the editor’s models should review in this repository?';
  return vscode.window.showQuickPick(items, {
    title,
    canPickMany: true,
    ignoreFocusOut: true,
    matchOnDetail: true,
  });
}

const consentTo = (models: EditorModel[], { name }: Project) =>
  askInDialog(
    `Let ${listSome(models.map((it) => it.name))} review in ${name}?`,
    [
      `At each review, ${listSome([...new Set(models.map((it) => it.provider))])} gets the plan, the change, and the files of the reviewed commit that the model asks for. The model cannot change or run anything.`,
      '',
      `Each question to it takes up to ${MAX_REQUESTS} requests as it reads files, and they count against your subscription. One short request is made now, as a test.`,
      '',
      'Runs from the terminal use it too, and wait until this repository is open in VS Code.',
    ],
    'Allow',
  );

/** VS Code may ask for its own consent at the first request, which has to follow from a click. */
async function passesTest({ model, chat }: Candidate, { repo }: Project): Promise<boolean> {
  if (!chat) return true;
  const { tools } = readingTools(repo, 'HEAD');
  const reply = await withCancel(`Trying ${model.name}`, (signal) =>
    sendRequest(chat, { model, prompt: 'Reply with OK.', tools, rounds: [] }, signal),
  );
  if (!reply || !('error' in reply)) return !!reply;
  const why = reply === NOT_ALLOWED ? 'Access was declined.' : `It ${reply.error}`;
  void warn(`${model.name} was not added. ${why}`);
  return false;
}

/** Has the user choose the models that review in a repository. Says whether the choice was saved. */
export async function chooseReviewers(
  { workspace }: Host,
  { project }: { project: Project },
): Promise<boolean> {
  const { commonDir, workTree } = project.repo;
  const configFile = loadConfig(workTree);
  if (configFile.config.reviewers?.length === 0)
    throw new Refusal(`Review is off in this repository. Remove "reviewers: []" from ${CONFIG_FILE} first.`);
  const chosen = chosenModels(commonDir);
  const picked = await pick(chosen, new RunBackends(configFile, workTree).reviewers());
  if (!picked) return false;
  const added = picked.filter(({ model }) => !chosen.some((it) => isSameModel(it, model)));
  if (
    added.length > 0 &&
    !(await consentTo(
      added.map((it) => it.model),
      project,
    ))
  )
    return false;
  const models: EditorModel[] = [];
  for (const candidate of picked) {
    const isKept = !added.includes(candidate);
    if (isKept || (await passesTest(candidate, project))) models.push(candidate.model);
    // The user may have meant it to take another's place.
    else return false;
  }
  chooseModels(commonDir, models);
  workspace.refresh(true);
  const names = listSome(models.map((it) => it.name));
  void inform(
    `${names || 'No model of the editor'} will review in ${project.name}, from the next dispatch on.`,
  );
  return true;
}
