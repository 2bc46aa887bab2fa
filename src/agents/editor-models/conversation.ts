import type { AgentReport, Failure, Usage } from '../../base/agent-call';
import { addUsage, amountOf } from '../../base/amounts';
import { clip, count, paragraphs } from '../../base/text';
import type { EditorModel } from './choice';
import type { ModelReply, ModelRequest, Round } from './exchange';

/** A provider may bill each request, so a question gets few. */
export const MAX_REQUESTS = 12;
const MAX_CALLS_AT_ONCE = 20;
const MAX_RESULT_CHARS = 24_000;

const DROPPED =
  '[This result is left out, since the conversation outgrew your limit. Read again, in less, what you need.]';
const TOO_MANY = `Not carried out: make up to ${MAX_CALLS_AT_ONCE} calls at once.`;
const LAST_TURN = '[You have no more tool calls. Answer now, and say what you could not check.]';

export interface Toolbox {
  tools: ModelRequest['tools'];
  /** Never throws, and returns about `limit` characters at most. */
  call(name: string, input: object, limit: number): Promise<string>;
}

export interface Conversing {
  model: EditorModel;
  prompt: string;
  toolbox: Toolbox;
  maxTurns?: number;
  limit?: { tokens?: number };
  /** There is no reply after a cancel. `used` is what the conversation has cost before it. */
  send(request: ModelRequest, used: Usage | undefined): Promise<{ reply?: ModelReply; lost?: Usage }>;
  record(line: string): void;
}

/** Makes room by dropping the oldest results. The prompt is never cut. False when nothing is left to drop. */
function dropOldest(rounds: Round[]): boolean {
  const kept = rounds.flatMap((it) => it.calls).filter((it) => !it.result.startsWith(DROPPED));
  for (const call of kept.slice(0, Math.ceil(kept.length / 3)))
    call.result = paragraphs(DROPPED, call.result.endsWith(LAST_TURN) && LAST_TURN);
  return kept.length > 0;
}

/** Puts one question to a model, and serves its tool calls until it answers. An `error` follows the model's name. */
export async function converse(conversing: Conversing): Promise<AgentReport> {
  const { model, toolbox, limit } = conversing;
  const turns = Math.min(MAX_REQUESTS, conversing.maxTurns ?? Infinity);
  const prompt = paragraphs(
    `The tools show your working folder. Call several at once: you have ${count(turns, 'turn')}, your answer included.`,
    conversing.prompt,
  );
  const rounds: Round[] = [];
  let usage: Usage | undefined;
  const failed = (error: string, failure?: Failure): AgentReport => ({ answer: '', error, failure, usage });
  for (;;) {
    if ((amountOf(usage).tokens ?? 0) >= (limit?.tokens ?? Infinity))
      return failed('reached its budget', { class: 'budget' });
    const { reply, lost } = await conversing.send({ model, prompt, tools: toolbox.tools, rounds }, usage);
    usage = addUsage(addUsage(usage, lost), reply?.usage);
    if (!reply) return failed('was cancelled');
    if ('error' in reply) {
      if (reply.failure.class !== 'context_length' || !dropOldest(rounds))
        return failed(reply.error, reply.failure);
      conversing.record('[The oldest tool results were dropped, to fit the limit of the model.]');
      continue;
    }
    const { text, calls } = reply;
    if (text) conversing.record(text);
    if (calls.length === 0) return { answer: text, usage };
    if (rounds.length + 1 >= turns) return failed(`used up its ${count(turns, 'turn')}`, { class: 'turns' });

    // About a fifth of the model's limit, for all results of one round.
    const room = Math.min(
      MAX_RESULT_CHARS,
      (model.maxInputTokens * 0.6) / Math.min(calls.length, MAX_CALLS_AT_ONCE),
    );
    const round: Round = { text, calls: [] };
    for (const [at, call] of calls.entries()) {
      conversing.record(`> ${clip(`${call.name} ${JSON.stringify(call.input)}`, 300)}`);
      const result = at < MAX_CALLS_AT_ONCE ? await toolbox.call(call.name, call.input, room) : TOO_MANY;
      round.calls.push({ ...call, result: paragraphs(result, rounds.length + 2 === turns && LAST_TURN) });
    }
    rounds.push(round);
  }
}
