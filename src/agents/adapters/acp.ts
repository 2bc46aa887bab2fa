import type { Writable } from 'node:stream';
import { setImmediate as nextTick } from 'node:timers/promises';
import type {
  AnyMessage,
  ClientContext,
  InitializeRequest,
  McpServer,
  NewSessionRequest,
  SessionConfigOption,
  StopReason,
} from '@agentclientprotocol/sdk';
import type { AgentReport, Failure } from '../../base/agent-call';
import { messageOf } from '../../base/errors';
import { tryJson } from '../../base/json';
import type { KnownAgent } from '../../base/known-agents';
import { describeExit } from '../../base/process';
import { isMap } from '../../base/schemas';
import { version } from '../../../package.json';
import type { Adapter, Listener, PreparedCall, Supervisor } from '../adapter';
import { delegateServer, SERVER_NAME } from '../delegation/server';
import type { TaskFile } from '../delegation/task-file';
import { classifyFailure } from '../failures';
import { AcpWatcher } from './acp-watcher';
import { inHome } from './launching';

type Outcome = Pick<AgentReport, 'error' | 'failure'>;

const AUTH_REQUIRED = -32000;
const MAX_FOLLOW_UPS = 3;

const OUTCOMES: Partial<Record<StopReason, Outcome>> = {
  end_turn: {},
  max_turn_requests: { error: 'used up its turns', failure: { class: 'turns' } },
  max_tokens: { error: "reached the model's limit of tokens", failure: { class: 'context_length' } },
};

function parseMessage(line: string): AnyMessage | undefined {
  const message = tryJson(line);
  return isMap(message) && message.jsonrpc === '2.0' ? (message as AnyMessage) : undefined;
}

/** Gemini CLI gives the HTTP status as the code of its error, and Qwen Code at the start of its details. */
function outcomeOfError(error: unknown): Outcome {
  const { code, data } = isMap(error) ? error : {};
  const text = [messageOf(error), JSON.stringify(data)].filter(Boolean).join(' ');
  const written = /"details":"([45]\d\d) /.exec(text)?.[1];
  const status = typeof code === 'number' && code > 0 ? code : Number(written) || undefined;
  const failure: Failure = classifyFailure(text, status);
  const wantsSignIn = code === AUTH_REQUIRED && failure.class === 'other';
  return { error: `failed: ${text}`, failure: wantsSignIn ? { class: 'auth' } : failure };
}

function mcpServer(tasks: TaskFile): McpServer {
  const { env, ...program } = delegateServer(tasks);
  return {
    name: SERVER_NAME,
    ...program,
    env: Object.entries(env).map(([name, value]) => ({ name, value })),
  };
}

/** `session/set_model` has left the protocol, but is all that Gemini CLI knows. */
async function chooseModel(
  agent: ClientContext,
  sessionId: string,
  model: string,
  options: SessionConfigOption[],
) {
  const configId = options.find(({ category }) => category === 'model')?.id;
  if (configId) await agent.request('session/set_config_option', { sessionId, configId, value: model });
  else await agent.request('session/set_model', { sessionId, modelId: model });
}

/** Qwen Code wraps the name, as in "$runtime|openai|name(openai)". */
function currentModel(opened: { configOptions?: SessionConfigOption[] | null; models?: unknown }) {
  const id =
    opened.configOptions?.find(({ category }) => category === 'model')?.currentValue ??
    (isMap(opened.models) && opened.models.currentModelId);
  return typeof id === 'string' ? id.replace(/^.*\||\(.*\)$/g, '') : undefined;
}

/** One conversation with an agent that speaks the Agent Client Protocol. */
class AcpListener implements Listener {
  private readonly watcher: AcpWatcher;
  private inbox?: ReadableStreamDefaultController<AnyMessage>;
  private agent?: ClientContext;
  private sessionId?: string;
  /** How the agent takes up an earlier conversation, if it can. */
  private reopening?: 'session/load' | 'session/resume';
  private interrupted = false;
  private hasAnswered = false;
  private outcome?: Outcome;

  constructor(
    private readonly call: PreparedCall,
    private readonly supervisor: Supervisor,
    private readonly savingMs: number,
  ) {
    this.watcher = new AcpWatcher(call, supervisor);
  }

  // Text comes a few letters at a time, where no secret could be found. The watcher records it whole.
  readonly keeps = (line: string) => !parseMessage(line);

  readonly onLine = (line: string) => {
    const message = parseMessage(line);
    if (!message) return;
    this.hasAnswered = true;
    this.inbox?.enqueue(message);
  };

  readonly converse = (stdin: Writable) => {
    void this.connect(stdin)
      .catch(outcomeOfError)
      .then((outcome) => {
        this.outcome = outcome;
        this.inbox = undefined;
        setTimeout(() => stdin.end(), this.savingMs).unref();
        this.supervisor.finished();
      });
  };

  readonly interrupt = () => {
    this.interrupted = true;
    const { agent, sessionId } = this;
    if (sessionId && !this.outcome) agent?.notify('session/cancel', { sessionId }).catch(() => undefined);
  };

  readonly report: Listener['report'] = (exit) => {
    this.inbox?.close();
    return {
      answer: this.watcher.endMessage(),
      session: this.reopening ? this.sessionId : undefined,
      ...(this.outcome ?? { error: `${describeExit(exit)} before it finished its turn` }),
      ...(!this.hasAnswered && { failure: { ...classifyFailure(exit.stderr), unanswered: true } }),
    };
  };

  private async connect(stdin: Writable): Promise<Outcome> {
    // Loaded here, so that no other command pays for it at start-up.
    const { client, PROTOCOL_VERSION } = await import('@agentclientprotocol/sdk');
    const stream = {
      readable: new ReadableStream<AnyMessage>({
        start: (inbox) => void (this.inbox = inbox),
        cancel: () => (this.inbox = undefined),
      }),
      writable: new WritableStream<AnyMessage>({
        write: (it) => void stdin.write(`${JSON.stringify(it)}\n`),
      }),
    };
    return client({ name: 'shardyard' })
      .onNotification('session/update', ({ params }) => this.watcher.update(params.update))
      .onRequest('session/request_permission', ({ params }) => {
        // The request itself may begin the turn that is one too many.
        const outcome = this.watcher.decide(params);
        return { outcome: this.interrupted ? { outcome: 'cancelled' } : outcome };
      })
      .connectWith(stream, async (agent) => {
        this.agent = agent;
        const hello: InitializeRequest = {
          protocolVersion: PROTOCOL_VERSION,
          clientCapabilities: {},
          clientInfo: { name: 'shardyard', title: 'Shardyard', version },
        };
        const greeting = await agent.request('initialize', hello);
        if (greeting.protocolVersion !== PROTOCOL_VERSION) {
          const error = `speaks version ${greeting.protocolVersion} of the Agent Client Protocol, not version ${PROTOCOL_VERSION}`;
          return { error, failure: { class: 'other' } } satisfies Outcome;
        }
        this.watcher.isCopilot = greeting.agentInfo?.name === 'Copilot';
        const { loadSession, sessionCapabilities } = greeting.agentCapabilities ?? {};
        if (loadSession) this.reopening = 'session/load';
        else if (sessionCapabilities?.resume) this.reopening = 'session/resume';
        return this.prompt(agent, await this.openSession(agent));
      });
  }

  private async openSession(agent: ClientContext): Promise<string> {
    const { cwd, session, model, tasks } = this.call;
    const place: NewSessionRequest = { cwd, mcpServers: tasks ? [mcpServer(tasks)] : [] };
    const opened = session
      ? {
          ...(await agent.request(this.reopening ?? 'session/load', { ...place, sessionId: session })),
          sessionId: session,
        }
      : await agent.request('session/new', place);
    const { sessionId, modes, configOptions } = opened;
    this.sessionId = sessionId;
    if (this.reopening) this.supervisor.session(sessionId);
    // The user's settings may start it in a mode that asks for no permission.
    if (modes?.currentModeId !== 'default' && modes?.availableModes.some(({ id }) => id === 'default')) {
      await agent.request('session/set_mode', { sessionId, modeId: 'default' });
    }
    if (model) await chooseModel(agent, sessionId, model, configOptions ?? []);
    // With a provider of the user's own, Copilot offers no choice of model.
    const preset = this.watcher.isCopilot ? this.call.environment.COPILOT_MODEL : undefined;
    this.watcher.meter.model = model ?? currentModel(opened) ?? preset;
    return sessionId;
  }

  /** The protocol has no place for the reason of a refusal, and some agents stop at one. So a prompt gives it. */
  private async prompt(agent: ClientContext, sessionId: string): Promise<Outcome> {
    let text: string | undefined = this.call.prompt;
    for (let round = 0; text !== undefined && !this.interrupted; round++) {
      // Updates that came before a response may still be on their way to the watcher.
      await nextTick();
      this.watcher.beginPrompt();
      const response = await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
      await nextTick();
      text = this.watcher.endPrompt(response);
      const outcome = OUTCOMES[response.stopReason] ?? { error: `stopped early: ${response.stopReason}` };
      if (outcome.error) return outcome;
      if (this.watcher.error) return outcomeOfError(this.watcher.error);
      // Having delegated, it is done, whatever it was refused on the way.
      if (this.call.tasks?.isEmpty() === false) break;
      if (text && round === MAX_FOLLOW_UPS) return { error: 'kept asking for what it may not do' };
    }
    return {};
  }
}

/** With no preset, for an agent whose whole command the user gives. */
export const acpAdapter = ({
  acp = [],
  readOnly = [],
  env,
  state = [],
  savingMs = 0,
}: Partial<KnownAgent> = {}): Adapter => ({
  canResume: true,
  canDelegate: true,
  cumulativeUsage: 'cost',
  launch: ({ role }) => ({
    args: role === 'implement' ? acp : [...acp, ...readOnly],
    // opencode asks for no permission unless it is told to.
    env: env ?? { OPENCODE_PERMISSION: '{"edit":"ask","bash":"ask"}' },
  }),
  stateFolders: (call) => state.map((folder) => inHome(call, folder)),
  listen: (call, supervisor) => new AcpListener(call, supervisor, savingMs),
});
