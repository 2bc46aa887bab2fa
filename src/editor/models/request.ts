import * as vscode from 'vscode';
import type { EditorModel } from '../../agents/editor-models/choice';
import type { ModelReply, ModelRequest, ToolCall } from '../../agents/editor-models/exchange';
import { failureOf } from '../../agents/editor-models/failures';
import { MAX_TIMER_MS } from '../../base/process';
import { count } from '../../base/text';

const JUSTIFICATION = 'Shardyard asks the models that you chose to review changes in this repository.';
/** The rest is for the provider's own wrapping of messages and tools. */
const USABLE_PART = 0.95;

export const describeModel = ({
  vendor,
  id,
  family,
  name,
  maxInputTokens,
}: vscode.LanguageModelChat): EditorModel => ({
  provider: vendor,
  id,
  family,
  name: name || id,
  maxInputTokens,
});

function messagesOf({ prompt, rounds }: ModelRequest): vscode.LanguageModelChatMessage[] {
  const { LanguageModelChatMessage: Message, LanguageModelTextPart: Text } = vscode;
  return [
    Message.User(prompt),
    ...rounds.flatMap(({ text, calls }) => [
      Message.Assistant([
        ...(text ? [new Text(text)] : []),
        ...calls.map(({ id, name, input }) => new vscode.LanguageModelToolCallPart(id, name, input)),
      ]),
      Message.User(
        calls.map(({ id, result }) => new vscode.LanguageModelToolResultPart(id, [new Text(result)])),
      ),
    ]),
  ];
}

/** As text, since Copilot's count of a message leaves out its tool results. */
const textOf = ({ prompt, tools, rounds }: ModelRequest) =>
  [
    prompt,
    JSON.stringify(tools),
    ...rounds.flatMap(({ text, calls }) => [
      text,
      ...calls.flatMap(({ result, ...call }) => [JSON.stringify(call), result]),
    ]),
  ].join('\n');

async function stream(
  chat: vscode.LanguageModelChat,
  request: ModelRequest,
  token: vscode.CancellationToken,
  onPart: () => void,
): Promise<ModelReply> {
  const inputTokens = await chat.countTokens(textOf(request), token);
  // A provider may cut what is too long without a word, so that is never sent.
  if (inputTokens > chat.maxInputTokens * USABLE_PART)
    return {
      error: `takes ${chat.maxInputTokens} tokens, which is too few for a question of ${inputTokens}. Choose a model with a higher limit.`,
      failure: { class: 'context_length' },
    };
  const options = { justification: JUSTIFICATION, tools: request.tools };
  const response = await chat.sendRequest(messagesOf(request), options, token);
  let text = '';
  const calls: ToolCall[] = [];
  for await (const part of response.stream) {
    onPart();
    if (part instanceof vscode.LanguageModelTextPart) text += part.value;
    if (part instanceof vscode.LanguageModelToolCallPart)
      calls.push({ id: part.callId, name: part.name, input: part.input });
  }
  const outputTokens = await chat.countTokens(text + JSON.stringify(calls), token);
  return { text, calls, usage: { inputTokens, outputTokens } };
}

/** Sends one request. Undefined after an abort, whatever had arrived: half an answer is none. */
export async function sendRequest(
  chat: vscode.LanguageModelChat,
  request: ModelRequest,
  signal?: AbortSignal,
): Promise<ModelReply | undefined> {
  const { idleMs = MAX_TIMER_MS } = request;
  const cancellation = new vscode.CancellationTokenSource();
  let silence: NodeJS.Timeout | undefined;
  try {
    // Neither end waits for the provider, which may ignore a cancellation.
    return await new Promise((resolve) => {
      const error = `sent nothing for ${count(idleMs / 1000, 'second')}`;
      silence = setTimeout(
        () => resolve({ error, failure: { class: 'timeout' } }),
        Math.min(idleMs, MAX_TIMER_MS),
      );
      signal?.addEventListener('abort', () => resolve(undefined));
      stream(chat, request, cancellation.token, () => silence?.refresh()).then(resolve, (thrown: unknown) =>
        resolve(failureOf(thrown)),
      );
    });
  } finally {
    clearTimeout(silence);
    cancellation.cancel();
    cancellation.dispose();
  }
}
