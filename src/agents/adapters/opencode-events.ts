import * as z from 'zod';
import type { AgentReport } from '../../base/agent-call';
import { describeExit } from '../../base/process';
import { tail } from '../../base/text';
import type { Adapter } from '../adapter';
import { classifyFailure } from '../failures';
import { brief, ifReadable, onEvent, readableWith, toolCall } from './vendor-events';

const MAX_FAILED_REQUESTS = 3;
const REFUSAL = /^Not written|specified a rule which prevents|rejected permission/;
/** Our plugin prints this on stderr, followed by the id of the tool call. */
export const COMMAND_MARK = 'shardyard: started command ';

const count = z.number().default(0);
const tokens = z.object({
  input: z.number(),
  output: z.number(),
  reasoning: count,
  cache: z.object({ read: count, write: count }),
});

const withPart = <Type extends string, Part extends z.ZodRawShape>(type: Type, part: Part) =>
  z.object({ type: z.literal(type), sessionID: z.string(), part: z.object(part) });

const apiError = z.object({
  name: z.string(),
  data: z
    .object({
      message: z.string().optional(),
      statusCode: z.number().optional(),
      responseBody: z.string().optional(),
    })
    .optional(),
});

const opencodeEvent = z.discriminatedUnion('type', [
  withPart('step_start', {}),
  withPart('text', { text: z.string() }),
  withPart('tool_use', {
    tool: z.string(),
    callID: z.string().default(''),
    state: z.object({ input: z.record(z.string(), z.unknown()).optional(), error: z.string().optional() }),
  }),
  withPart('step_finish', {
    reason: z.string(),
    tokens: ifReadable(tokens),
    cost: ifReadable(z.number()),
  }),
  z.object({ type: z.literal('error'), sessionID: z.string(), error: apiError }),
]);

function failureOf({ name, data }: z.infer<typeof apiError>): Pick<AgentReport, 'error' | 'failure'> {
  const message = data?.message ?? name;
  const status = name === 'ProviderAuthError' ? 401 : data?.statusCode;
  const failure = classifyFailure(`${name} ${message}\n${data?.responseBody ?? ''}`, status);
  return { error: `failed: ${tail(message)}`, failure };
}

export const listenToOpencode: Adapter['listen'] = (_call, supervisor) => {
  const used = { inputTokens: 0, outputTokens: 0, costUsd: 0 };
  let session: string | undefined;
  let texts: string[] = [];
  let lastReason: string | undefined;
  let failed: ReturnType<typeof failureOf> | undefined;
  let failedRequests = 0;
  /** The two streams are read in no fixed order, so a command's end may be heard before its start. */
  const ended = new Set<string>();
  const begin = (id: string | undefined) => {
    if (session === undefined && id) supervisor.session((session = id));
  };
  return {
    onLine: onEvent(opencodeEvent, {
      any: ({ sessionID }) => begin(sessionID),
      step_start() {
        texts = [];
        lastReason = undefined;
        supervisor.activity('thinking');
        supervisor.turn();
      },
      text({ part }) {
        texts.push(part.text);
        supervisor.activity(part.text);
      },
      tool_use({ part: { tool, callID, state } }) {
        supervisor.activity(toolCall(tool, state.input));
        ended.add(callID);
        supervisor.running(callID, false);
        if (REFUSAL.test(state.error ?? '')) supervisor.refused(toolCall(tool, state.input));
      },
      step_finish({ part: { reason, tokens: step, cost = 0 } }) {
        lastReason = reason;
        // It recovers from some errors, as when it shortens a conversation that has grown too long.
        failed = undefined;
        failedRequests = 0;
        if (step) {
          used.inputTokens += step.input + step.cache.read + step.cache.write;
          used.outputTokens += step.output + step.reasoning;
          used.costUsd += cost;
          // A model whose price it does not know costs 0.
          supervisor.usage({ ...used, costUsd: used.costUsd || undefined });
        }
        if (reason === 'stop') supervisor.finished();
      },
      error: ({ error }) => (failed ??= failureOf(error)),
    }),
    onNotice(line) {
      const command = line.split(COMMAND_MARK)[1];
      if (command) supervisor.running(command, !ended.has(command));
      const [, id, reason] =
        /message="stream error".* session\.id=(\S+) small=false.*? error\S*="?(.*?)"?$/.exec(line) ?? [];
      if (reason === undefined) return;
      begin(id);
      supervisor.activity(`retrying after ${reason}`);
      const failure = classifyFailure(reason);
      // The log has no HTTP status. Where its words say nothing, only the final event can class the failure.
      if (++failedRequests >= MAX_FAILED_REQUESTS && failure.class !== 'other') {
        supervisor.giveUp(`failed ${failedRequests} times: ${brief(reason)}`, failure);
      }
    },
    report(exit) {
      const said = { answer: texts.join('\n'), session };
      if (failed) return { ...said, ...failed };
      if (lastReason === 'stop') return said;
      const why = lastReason ? ` (its last step ended with "${lastReason}")` : '';
      return { ...said, error: `${describeExit(exit)} before the model finished${why}` };
    },
  };
};

export const readableOpencode = readableWith(opencodeEvent, {
  text: ({ part }) => part.text,
  tool_use: ({ part: { tool, state } }) => [
    `> ${brief(toolCall(tool, state.input))}`,
    state.error && `  failed: ${brief(state.error)}`,
  ],
  step_finish: ({ part }) => part.reason === 'stop' && '[finished]',
  error: ({ error }) => `[failed: ${brief(error.data?.message ?? error.name)}]`,
});
