import * as vscode from 'vscode';
import { SetupError } from '../../base/errors';
import { printable } from '../../base/text';
import {
  askedIn,
  describeDelivery,
  jobState,
  optionLines,
  questionOf,
  requireAgent,
  requireState,
  submit,
  type Escalation,
} from '../../run';
import { wrapped } from '../documents/previews';
import { jobOfTranscript } from '../documents/transcripts';
import type { Host } from '../host';
import { inert, inform, warn } from '../messages';
import type { Workspace } from '../workspace/workspace';
import { startIfConfirmed } from './dispatch';
import { jobFrom, type JobSubject } from './subjects';
import { saveWorktrees } from './unsaved-files';

const NOTE_MS = 5000;

/** What a button for one of a question's options adds to its job. */
export interface Reply {
  text?: string;
  answers?: number;
}

/** A job as other commands take it, or its transcript. A program may give the text after the ids. */
export async function addresseeFrom(
  workspace: Workspace,
  args: unknown[],
  trait: string,
): Promise<(JobSubject & Reply) | undefined> {
  const [first, , third] = args;
  if (first instanceof vscode.Uri) return jobOfTranscript(workspace, first);
  const subject = await jobFrom(workspace, args, trait);
  const { text, answers }: Reply = typeof third === 'string' ? { text: third } : (first ?? {});
  return subject && { ...subject, text, answers };
}

/** Sends a message to a job's agent. If the job waits on a question, the message answers it. */
export async function tell(host: Host, subject: JobSubject & Reply): Promise<void> {
  const { followed, job } = subject;
  const before = requireState(followed.run);
  requireAgent(before, job);
  const progress = jobState(before, job);
  const answers = subject.answers ?? askedIn(progress);
  const question = questionOf(progress);
  const text = subject.text ?? (await (question ? askForAnswer(host, job, question) : askForMessage(job)));
  if (text === undefined) return;
  await saveWorktrees(followed, job);
  const state = await submit(followed.run, { choice: 'tell', job, text, answers }).catch((error: unknown) => {
    if (!(error instanceof SetupError) || subject.text !== undefined) throw error;
    // The job may have landed while the user typed.
    void warn(error.message, 'Copy My Message').then((it) => it && vscode.env.clipboard.writeText(text));
  });
  if (!state) return;
  // A message for later must not start a run that the user has left stopped.
  const goesOn = answers > 0 || progress.status === 'failed';
  if (goesOn) await startIfConfirmed(host, subject);
  host.workspace.refresh();
  const when = describeDelivery(state, job, goesOn || followed.live);
  const news = `The agent of ${job} gets your message ${when}.`;
  if (goesOn || when === 'now') vscode.window.setStatusBarMessage(inert(news), NOTE_MS);
  else void inform(news);
}

const askForText = (title: string, prompt: string) =>
  vscode.window
    .showInputBox({ title: inert(title), prompt, ignoreFocusOut: true })
    .then((it) => (it?.trim() ? it : undefined));

const askForMessage = (job: string) =>
  askForText(`Tell the agent of ${job}`, 'It keeps its work, and goes on with your message.');

async function askForAnswer({ previews }: Host, job: string, question: Escalation) {
  const options = optionLines(question);
  const text = printable(wrapped([`${job} asks:`, '', ...question.reason.split('\n'), '', ...options]));
  await vscode.window.showTextDocument(previews.add(`Question of ${job}`, text));
  return askForText(
    `Answer ${job}`,
    options.length > 0 ? "Type an option's number, or your own words." : 'Type your answer.',
  );
}
