import * as z from 'zod';
import { describeExit } from '../../base/process';
import { tail } from '../../base/text';
import type { Adapter } from '../adapter';
import { classifyFailure } from '../failures';
import { brief, ifReadable, onEvent, readableWith, toolCall } from './vendor-events';

const TURN_LIMIT_EXIT = 53;
const SIGN_IN_EXIT = 41;
const STATUSES = [401, 402, 403, 408, 413, 429, 500, 502, 503, 504];

/** It cuts the model short with these words, and then calls the result a success. */
const LOOP = 'Loop detected, stopping execution';
const OUT_OF_TURNS = 'Maximum session turns exceeded';

const REFUSAL = /denied by policy|^Tool \S+ not found/i;

const problem = z.object({ message: z.string() }).optional();

const usage = z
  .object({
    total_tokens: z.number(),
    input_tokens: z.number(),
    output_tokens: z.number(),
    cached: z.number().catch(0),
    models: z.record(z.string(), z.object({ total_tokens: z.number() })).catch({}),
  })
  .transform((it) => ({
    inputTokens: it.input_tokens,
    // Thinking is billed as output, but counted only in the total.
    outputTokens: Math.max(it.output_tokens, it.total_tokens - it.input_tokens),
    cachedTokens: it.cached,
    // An alias stands for some model, and a smaller one may help it.
    model: Object.entries(it.models).sort(([, a], [, b]) => b.total_tokens - a.total_tokens)[0]?.[0],
  }));

const geminiEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('init'), session_id: z.string(), model: z.string().optional() }),
  z.object({ type: z.literal('message'), role: z.literal('assistant'), content: z.string() }),
  z.object({
    type: z.literal('tool_use'),
    tool_name: z.string(),
    tool_id: z.string().default(''),
    parameters: z.record(z.string(), z.unknown()).optional(),
  }),
  z.object({ type: z.literal('tool_result'), tool_id: z.string().default(''), error: problem }),
  z.object({ type: z.literal('error'), message: z.string() }),
  z.object({
    type: z.literal('result'),
    status: z.string(),
    error: problem,
    stats: ifReadable(usage),
  }),
]);

export const listenToGemini: Adapter['listen'] = (_call, supervisor) => {
  let session: string | undefined;
  let answer = '';
  let warning: string | undefined;
  let end: { error?: string } | undefined;
  let awaitsModel = true;
  const tools = new Map<string, string>();
  const modelSpeaks = () => {
    if (!awaitsModel) return;
    awaitsModel = false;
    // What it said before a tool call is commentary, not the answer.
    answer = '';
    supervisor.turn();
  };
  return {
    onLine: onEvent(geminiEvent, {
      init: (event) => supervisor.session((session = event.session_id)),
      message({ content }) {
        modelSpeaks();
        answer += content;
        supervisor.activity(answer.slice(0, 300));
      },
      tool_use({ tool_id, tool_name, parameters }) {
        modelSpeaks();
        supervisor.activity(toolCall(tool_name, parameters));
        tools.set(tool_id, toolCall(tool_name, parameters));
        supervisor.running(tool_id, true);
      },
      tool_result({ tool_id, error }) {
        awaitsModel = true;
        supervisor.running(tool_id, false);
        if (REFUSAL.test(error?.message ?? '')) supervisor.refused(tools.get(tool_id) ?? 'a tool');
      },
      error: ({ message }) => supervisor.activity((warning = message)),
      result({ status, error, stats }) {
        const isWhole = status === 'success' && warning !== LOOP && warning !== OUT_OF_TURNS;
        end = isWhole ? {} : { error: error?.message ?? warning ?? status };
        if (stats) supervisor.usage(stats);
        supervisor.finished();
      },
    }),
    onNotice(line) {
      const attempt = /^Attempt (\d+) failed/.exec(line)?.[1];
      if (!attempt) return;
      supervisor.activity(line);
      // Left alone, it would go on for nearly four minutes.
      if (Number(attempt) === 1) return;
      const status = Number(/failed with (429|5xx) error/.exec(line)?.[1]?.replace('xx', '00')) || undefined;
      supervisor.giveUp(`failed twice: ${brief(line)}`, classifyFailure(line, status));
    },
    report(exit) {
      if (end && end.error === undefined) return { answer, session };
      const error = end?.error
        ? `failed: ${tail(end.error)}`
        : `${describeExit(exit)} before it gave a result`;
      if (exit.exitCode === SIGN_IN_EXIT) return { answer, session, error, failure: { class: 'auth' } };
      if (exit.exitCode === TURN_LIMIT_EXIT || end?.error === OUT_OF_TURNS)
        return { answer, session, error, failure: { class: 'turns' } };
      // It exits with the HTTP status, of which an exit code holds one byte.
      const status = STATUSES.find((candidate) => candidate % 256 === exit.exitCode);
      return { answer, session, error, failure: classifyFailure(end?.error ?? tail(exit.stderr), status) };
    },
  };
};

export const readableGemini = readableWith(geminiEvent, {
  init: ({ model }) => `[started ${model ?? 'Gemini CLI'}]`,
  message: ({ content }) => content,
  tool_use: (event) => `> ${brief(toolCall(event.tool_name, event.parameters))}`,
  tool_result: ({ error }) => error && `  failed: ${brief(error.message)}`,
  error: ({ message }) => `[${brief(message)}]`,
  result: ({ status, error }) =>
    status === 'success' ? '[finished]' : `[failed: ${brief(error?.message ?? status)}]`,
});
