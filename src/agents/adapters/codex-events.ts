import { readFileSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { listFolder } from '../../base/files';
import { describeExit } from '../../base/process';
import { tail } from '../../base/text';
import type { Adapter, PreparedCall } from '../adapter';
import type { MeteredUsage } from '../cost/pricing';
import { classifyFailure } from '../failures';
import { inHome } from './launching';
import { brief, eventIn, ifReadable, onEvent, readableWith } from './vendor-events';

export const codexHome = (call: PreparedCall): string =>
  call.environment.CODEX_HOME || inHome(call, '.codex');

const codexTokens = z
  .object({ input_tokens: z.number(), cached_input_tokens: z.number().catch(0), output_tokens: z.number() })
  .transform((it) => ({
    inputTokens: it.input_tokens,
    cachedTokens: it.cached_input_tokens,
    outputTokens: it.output_tokens,
  }));

const turnContext = z.object({ payload: z.object({ model: z.string() }) });
const tokenCount = z.object({ payload: z.object({ info: z.object({ total_token_usage: codexTokens }) }) });

/** It is filed under the local date on which the conversation began. Its id starts with that time. */
function linesOfSession(call: PreparedCall, id: string): string[] {
  const start = new Date(parseInt(id.replace('-', '').slice(0, 12), 16));
  const date = [start.getFullYear(), start.getMonth() + 1, start.getDate()];
  const folder = path.join(codexHome(call), 'sessions', ...date.map((it) => String(it).padStart(2, '0')));
  try {
    const name = listFolder(folder).find((it) => it.endsWith(`${id}.jsonl`));
    return name ? readFileSync(path.join(folder, name), 'utf8').split('\n') : [];
  } catch {
    // The call goes on without a price.
    return [];
  }
}

/** Codex's events never name the model, and give tokens only at the end. Its own record has both as it goes. */
function usageInSession(call: PreparedCall, id: string): MeteredUsage {
  const lines = linesOfSession(call, id);
  const last = (type: string) => lines.findLast((line) => line.includes(`"type":"${type}"`)) ?? '';
  return {
    ...eventIn(last('token_count'), tokenCount)?.payload.info.total_token_usage,
    model: eventIn(last('turn_context'), turnContext)?.payload.model,
  };
}

const itemSchema = z.object({
  id: z.string().default(''),
  type: z.string(),
  text: z.string().optional(),
  message: z.string().optional(),
  command: z.string().optional(),
  tool: z.string().optional(),
  query: z.string().optional(),
  changes: z.array(z.object({ path: z.string() })).optional(),
  status: z.string().optional(),
  aggregated_output: z.string().optional(),
});

const codexEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thread.started'), thread_id: z.string() }),
  z.object({ type: z.literal(['item.started', 'item.completed']), item: itemSchema }),
  z.object({ type: z.literal('error'), message: z.string() }),
  z.object({ type: z.literal('turn.failed'), error: z.object({ message: z.string() }) }),
  z.object({
    type: z.literal('turn.completed'),
    usage: ifReadable(codexTokens),
  }),
]);

function toolOf({ command, changes, tool, query }: z.infer<typeof itemSchema>): string | undefined {
  if (changes) return brief(`edit ${changes.map((change) => change.path).join(', ')}`);
  const subject = command ?? tool ?? query;
  return subject && brief(subject);
}

export const listenToCodex: Adapter['listen'] = (call, supervisor) => {
  let session: string | undefined;
  let answer = '';
  let end: { error?: string } | undefined;
  let refusals = 0;
  const meter = (final?: z.infer<typeof codexTokens>) => {
    const used = { ...(session !== undefined && usageInSession(call, session)), ...final };
    if (used.inputTokens !== undefined) supervisor.usage(used);
  };
  return {
    onLine: onEvent(codexEvent, {
      'thread.started'(event) {
        supervisor.session((session = event.thread_id));
        supervisor.turn();
      },
      'item.started'({ item }) {
        const tool = toolOf(item);
        if (tool) supervisor.activity(tool);
        supervisor.running(item.id, tool !== undefined);
      },
      'item.completed'({ item }) {
        refusals = 0;
        supervisor.running(item.id, false);
        if (item.status === 'declined') supervisor.refused(toolOf(item) ?? item.type);
        if (item.type === 'agent_message') answer = item.text ?? '';
        if (item.text) supervisor.activity(item.text);
        // It has no event for a request to the model, but one follows each tool call.
        if (!toolOf(item)) return;
        meter();
        supervisor.turn();
      },
      error({ message }) {
        supervisor.activity(message);
        // One retry lets it renew a token. Other retries are short, and end in a fallback from WebSocket to HTTP.
        const reason = /^Reconnecting.*?\((.*)\)$/s.exec(message)?.[1] ?? message;
        if (/status 401/.test(reason) && ++refusals > 1) {
          const advice = 'Run "codex login", or check its API key.';
          supervisor.giveUp(`could not sign in: ${brief(reason)}. ${advice}`, classifyFailure(reason));
        }
      },
      'turn.failed'({ error }) {
        end = { error: error.message };
        supervisor.finished();
      },
      'turn.completed'({ usage }) {
        end = {};
        meter(usage);
        supervisor.finished();
      },
    }),
    onNotice(line) {
      // No event tells of a call that the guard or a rule refused.
      const reason = /(?:blocked by PreToolUse hook: |rejected: )(.*)/.exec(line)?.[1];
      if (reason) supervisor.refused(reason);
    },
    report(exit) {
      if (!end || end.error !== undefined) meter();
      if (!end) return { answer, session, error: `${describeExit(exit)} before it finished its turn` };
      if (end.error === undefined) return { answer, session };
      return { answer, session, error: `failed: ${tail(end.error)}`, failure: classifyFailure(end.error) };
    },
  };
};

export const readableCodex = readableWith(codexEvent, {
  'thread.started': () => '[started Codex]',
  'item.started': ({ item }) => toolOf(item) && `> ${toolOf(item)}`,
  'item.completed'({ item: { type, text, message, status, aggregated_output } }) {
    if (status === 'failed') return `  failed: ${brief(aggregated_output ?? type)}`;
    return message ? `[${brief(message)}]` : type === 'agent_message' && text;
  },
  error: ({ message }) => `[${brief(message)}]`,
  'turn.failed': ({ error }) => `[failed: ${brief(error.message)}]`,
  'turn.completed': () => '[finished]',
});
