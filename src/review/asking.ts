import type { AgentQuestion, AskAgent } from '../base/agent-call';
import { messageOf } from '../base/errors';
import { repairPrompt } from './prompts';

const NO_REASON = 'The reviewer failed and gave no reason.';

/** A call that throws is a call that failed. */
export async function askOnce(
  ask: AskAgent,
  question: AgentQuestion,
): Promise<{ answer: string; error?: string }> {
  try {
    const { answer, error } = await ask(question);
    return { answer, error: error === '' ? NO_REASON : error };
  } catch (error) {
    return { answer: '', error: messageOf(error) || NO_REASON };
  }
}

export interface Reply {
  answer: string;
  prompt: string;
  /** The call failed, whatever it printed. */
  failed: boolean;
}

/**
 * Asks, and asks once more if `read` finds a problem. `read` also gets its own reading of the first answer,
 * so that a repair loses nothing.
 */
export async function askWithRepair<Reading extends { problem?: string }>(
  ask: AskAgent,
  question: AgentQuestion,
  read: (reply: Reply, earlier?: Reading) => Reading,
  { repair = true } = {},
): Promise<{ reading: Reading; error?: string }> {
  async function attempt(prompt: string, earlier?: Reading) {
    const { answer, error } = await askOnce(ask, { ...question, prompt });
    return { answer, error, reading: read({ answer, prompt, failed: error !== undefined }, earlier) };
  }
  let last = await attempt(question.prompt);
  if (repair && !last.error && last.reading.problem) {
    last = await attempt(repairPrompt(question.prompt, last.answer, last.reading.problem), last.reading);
  }
  const { reading, error } = last;
  if (error || !reading.problem) return { reading, error };
  const again = repair ? ', even when asked again' : '';
  return { reading, error: `The reviewer's answer could not be read${again}: ${reading.problem}.` };
}
