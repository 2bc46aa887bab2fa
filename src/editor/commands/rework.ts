import * as vscode from 'vscode';
import { oneLine } from '../../base/text';
import { consequencesOf, requireFit, type Rework } from '../../run';
import type { Host } from '../host';
import { askInDialog, inert } from '../messages';
import { submitAndRun } from './decide';
import type { JobSubject } from './subjects';

const QUESTIONS: Record<
  Rework['choice'],
  (job: string) => [title: string, button: string, ...more: string[]]
> = {
  redo: (job) => [`Redo ${job}?`, 'Redo…'],
  remove: (job) => [`Take the work of ${job} out of the run?`, 'Take It Out', 'You can undo this.'],
  undo: (job) => [`Bring ${job} back?`, 'Bring It Back'],
};

/** Redoes or removes a landed job, or undoes a Reject or Skip. The jobs that this concerns are named first. */
export async function rework(host: Host, subject: JobSubject, choice: Rework['choice']): Promise<void> {
  const { followed, job } = subject;
  // A redo is judged here with a stand-in for its note, so that nobody writes one in vain.
  const consequences = consequencesOf(requireFit(followed.run, { choice, job, note: job }), { choice, job });
  const [title, button, ...more] = QUESTIONS[choice](job);
  const lines = [...consequences.map(oneLine), ...more];
  if (lines.length > 0 && !(await askInDialog(title, lines, button))) return;
  const note =
    choice === 'redo'
      ? await vscode.window.showInputBox({
          title: inert(`Redo ${job}`),
          prompt: 'What should the agent do differently?',
          ignoreFocusOut: true,
          validateInput: (text) => (text.trim() ? undefined : 'Say what should change.'),
        })
      : '';
  if (note !== undefined) await submitAndRun(host, subject, { choice, job, note });
}
