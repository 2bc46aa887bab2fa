import * as z from 'zod';
import { describeExit } from '../../base/process';
import { tail } from '../../base/text';
import type { Adapter } from '../adapter';
import { classifyFailure } from '../failures';
import { codexTokens, usageInSession } from './codex-session';
import { brief, eventIn, ifReadable, readableWith } from './vendor-events';

const item = z.object({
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
  z.object({ type: z.literal(['item.started', 'item.completed']), item }),
  z.object({ type: z.literal('error'), message: z.string() }),
  z.object({ type: z.literal('turn.failed'), error: z.object({ message: z.string() }) }),
  z.object({
    type: z.literal('turn.completed'),
    usage: ifReadable(codexTokens),
  }),
]);

function toolOf({ command, changes, tool, query }: z.infer<typeof item>): string | undefined {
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
    onLine(line) {
      const event = eventIn(line, codexEvent);
      switch (event?.type) {
        case 'thread.started':
          session = event.thread_id;
          supervisor.session(session);
          supervisor.turn();
          return;
        case 'item.started': {
          const tool = toolOf(event.item);
          if (tool) supervisor.activity(tool);
          supervisor.running(event.item.id, tool !== undefined);
          return;
        }
        case 'item.completed':
          refusals = 0;
          supervisor.running(event.item.id, false);
          if (event.item.status === 'declined') supervisor.refused(toolOf(event.item) ?? event.item.type);
          if (event.item.type === 'agent_message') answer = event.item.text ?? '';
          if (event.item.text) supervisor.activity(event.item.text);
          // It has no event for a request to the model, but one follows each tool call.
          if (!toolOf(event.item)) return;
          meter();
          supervisor.turn();
          return;
        case 'error': {
          supervisor.activity(event.message);
          // One retry lets it renew a token. Other retries are short, and end in a fallback from WebSocket to HTTP.
          const reason = /^Reconnecting.*?\((.*)\)$/s.exec(event.message)?.[1] ?? event.message;
          if (/status 401/.test(reason) && ++refusals > 1) {
            const advice = 'Run "codex login", or check its API key.';
            supervisor.giveUp(`could not sign in: ${brief(reason)}. ${advice}`, classifyFailure(reason));
          }
          return;
        }
        case 'turn.failed':
          end = { error: event.error.message };
          supervisor.finished();
          return;
        case 'turn.completed':
          end = {};
          meter(event.usage);
          supervisor.finished();
          return;
        case undefined:
          return;
      }
    },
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

export const readableCodex = readableWith(codexEvent, (event) => {
  switch (event.type) {
    case 'thread.started':
      return ['[started Codex]'];
    case 'item.started': {
      const tool = toolOf(event.item);
      return tool ? [`> ${tool}`] : [];
    }
    case 'item.completed': {
      const { type, text, message, status, aggregated_output } = event.item;
      if (status === 'failed') return [`  failed: ${brief(aggregated_output ?? type)}`];
      if (message) return [`[${brief(message)}]`];
      return type === 'agent_message' && text ? [text] : [];
    }
    case 'error':
      return [`[${brief(event.message)}]`];
    case 'turn.failed':
      return [`[failed: ${brief(event.error.message)}]`];
    case 'turn.completed':
      return ['[finished]'];
  }
});
