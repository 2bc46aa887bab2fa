import * as vscode from 'vscode';
import { isChosen, type EditorModel } from '../../agents/editor-models/choice';
import { Exchange } from '../../agents/editor-models/exchange';
import { makerOf } from '../../agents/editor-models/makers';
import { lockHolder } from '../../base/lock';
import type { RunSubject } from '../commands/subjects';
import { logError, warn } from '../messages';
import { setting } from '../settings';
import type { Workspace } from '../workspace/workspace';
import { describeModel, sendRequest } from './request';

const POLL_MS = 250;
const LOOK_AGAIN_MS = 3000;
/** A provider needs a while to list its models after the window has opened. */
const MISSING_AFTER_MS = 20_000;

/** A model that has passed to another maker under the same id would be counted under the wrong vendor. */
async function findModel(model: EditorModel): Promise<vscode.LanguageModelChat | undefined> {
  const found = await vscode.lm.selectChatModels({ vendor: model.provider, id: model.id });
  return found.find((it) => makerOf(describeModel(it)) === makerOf(model));
}

/** Answers what the runners of this window's repositories ask of the editor's models. */
export class ModelAnswers implements vscode.Disposable {
  /** The requests that this window is busy with, by folder. */
  private readonly attended = new Map<string, AbortController>();
  private readonly timer = setInterval(() => this.poll(), POLL_MS);

  constructor(private readonly workspace: Workspace) {}

  /** What was under way stays unanswered, for the next window. */
  dispose(): void {
    clearInterval(this.timer);
    for (const stop of this.attended.values()) stop.abort();
  }

  private poll(): void {
    for (const subject of vscode.workspace.isTrusted ? this.workspace.runs : []) {
      const { live, state, run } = subject.followed;
      const runner = live && state?.spec?.reviewers.some((it) => it.editorModel) && lockHolder(run.lock);
      for (const exchange of runner ? Exchange.offeredBy(runner, run.folder) : [])
        if (!this.attended.has(exchange.folder)) void this.attend(subject, exchange);
    }
  }

  private async attend(subject: RunSubject, exchange: Exchange): Promise<void> {
    const stop = new AbortController();
    this.attended.set(exchange.folder, stop);
    // After a cancel, or the runner's death, nobody would read the answer.
    const isWanted = () => exchange.isOpen && lockHolder(subject.followed.run.lock) === exchange.runner;
    const watch = setInterval(() => isWanted() || stop.abort(), POLL_MS);
    try {
      await this.answer(subject, exchange, stop.signal);
    } catch (error) {
      logError(error, this.workspace.log);
      await nap();
    } finally {
      clearInterval(watch);
      this.attended.delete(exchange.folder);
    }
  }

  private async answer(subject: RunSubject, exchange: Exchange, signal: AbortSignal): Promise<void> {
    const request = exchange.readRequest();
    const chat = request && (await this.awaitModel(subject, exchange, request.model, signal));
    if (!chat || signal.aborted || !isChosen(subject.project.repo.commonDir, request.model)) return;
    const lock = exchange.take();
    if (!lock) return;
    try {
      const reply = await sendRequest(chat, request, signal);
      if (reply) exchange.reply(reply);
    } finally {
      lock.release();
    }
  }

  /** A window that lacks the model leaves the request alone, since another may have it. */
  private async awaitModel(subject: RunSubject, exchange: Exchange, model: EditorModel, signal: AbortSignal) {
    let hasWarned = false;
    for (const since = Date.now(); !signal.aborted; await nap()) {
      const chat = await findModel(model);
      if (chat) return chat;
      if (hasWarned || exchange.window || Date.now() - since < MISSING_AFTER_MS) continue;
      hasWarned = true;
      void this.sayMissing(subject, model);
    }
    return undefined;
  }

  private async sayMissing(subject: RunSubject, { name, provider }: EditorModel): Promise<void> {
    if (setting('notifications') === 'off') return;
    const text =
      `The review of run ${this.workspace.labelOf(subject.followed)} waits for ${name}, which this window does not have. ` +
      `Sign in to ${provider}, or choose another model.`;
    if (await warn(text, 'Choose Models…'))
      await vscode.commands.executeCommand('shardyard.chooseModels', { subject });
  }
}

const nap = () => new Promise((resolve) => setTimeout(resolve, LOOK_AGAIN_MS));
