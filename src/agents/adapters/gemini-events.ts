import * as z from 'zod';
import { describeExit } from '../../base/process';
import { tail } from '../../base/text';
import type { Adapter } from '../adapter';
import { classifyFailure } from '../failures';
import { brief, eventIn, ifReadable, readableWith, toolCall } from './vendor-events';

const TURN_LIMIT_EXIT = 53;
const SIGN_IN_EXIT = 41;
const STATUSES = [401, 402, 403, 408, 413, 429, 500, 502, 503, 504];

/** It cuts the model short with these words, and then calls the result a success. */
const LOOP = 'Loop detected, stopping execution';
const OUT_OF_TURNS = 'Maximum session turns exceeded';

const REFUSAL = /denied by policy|^Tool \S+ not found/i;

const problem = z.object({ message: z.string() }).optional();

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
    stats: ifReadable(
      z.object({
        total_tokens: z.number(),
        input_tokens: z.number(),
        output_tokens: z.number(),
        cached: z.number().catch(0),
        models: z.record(z.string(), z.object({ total_tokens: z.number() })).catch({}),
      }),
    ),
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
    onLine(line) {
      const event = eventIn(line, geminiEvent);
      switch (event?.type) {
        case 'init':
          session = event.session_id;
          supervisor.session(session);
          return;
        case 'message':
          modelSpeaks();
          answer += event.content;
          supervisor.activity(answer.slice(0, 300));
          return;
        case 'tool_use':
          modelSpeaks();
          supervisor.activity(toolCall(event.tool_name, event.parameters));
          tools.set(event.tool_id, toolCall(event.tool_name, event.parameters));
          supervisor.running(event.tool_id, true);
          return;
        case 'tool_result':
          awaitsModel = true;
          supervisor.running(event.tool_id, false);
          if (REFUSAL.test(event.error?.message ?? ''))
            supervisor.refused(tools.get(event.tool_id) ?? 'a tool');
          return;
        case 'error':
          warning = event.message;
          supervisor.activity(warning);
          return;
        case 'result': {
          const { status, error, stats } = event;
          end =
            status === 'success' && warning !== LOOP && warning !== OUT_OF_TURNS
              ? {}
              : { error: error?.message ?? warning ?? status };
          if (stats) {
            // Thinking is billed as output, but counted only in the total.
            const outputTokens = Math.max(stats.output_tokens, stats.total_tokens - stats.input_tokens);
            // An alias stands for some model, and a smaller one may help it.
            const [busiest] = Object.entries(stats.models).sort(
              ([, a], [, b]) => b.total_tokens - a.total_tokens,
            );
            supervisor.usage({
              inputTokens: stats.input_tokens,
              outputTokens,
              cachedTokens: stats.cached,
              model: busiest?.[0],
            });
          }
          supervisor.finished();
          return;
        }
        case undefined:
          return;
      }
    },
    onNotice(line) {
      const attempt = /^Attempt (\d+) failed/.exec(line)?.[1];
      if (!attempt) return;
      supervisor.activity(line);
      // Left alone, it would go on for nearly four minutes.
      if (Number(attempt) === 1) return;
      const status = /failed with (429|5xx) error/.exec(line)?.[1]?.replace('xx', '00');
      supervisor.giveUp(
        `failed twice: ${brief(line)}`,
        classifyFailure(line, status ? Number(status) : undefined),
      );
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

export const readableGemini = readableWith(geminiEvent, (event) => {
  switch (event.type) {
    case 'init':
      return [`[started ${event.model ?? 'Gemini CLI'}]`];
    case 'message':
      return [event.content];
    case 'tool_use':
      return [`> ${brief(toolCall(event.tool_name, event.parameters))}`];
    case 'tool_result':
      return event.error ? [`  failed: ${brief(event.error.message)}`] : [];
    case 'error':
      return [`[${brief(event.message)}]`];
    case 'result':
      return [
        event.status === 'success'
          ? '[finished]'
          : `[failed: ${brief(event.error?.message ?? event.status)}]`,
      ];
  }
});
