import type {
  ContentChunk,
  PromptResponse,
  RequestPermissionOutcome,
  RequestPermissionRequest,
  SessionUpdate,
  ToolCallUpdate,
  ToolKind,
} from '@agentclientprotocol/sdk';
import { oneLine } from '../../base/text';
import type { PreparedCall, Supervisor } from '../adapter';
import { refusalToWrite } from '../guard/write-rule';
import { AcpMeter } from './acp-meter';

const MAX_MESSAGE_CHARS = 8 * 1024 * 1024;
const MAX_OPEN_TOOLS = 1000;
const READING: ToolKind[] = ['read', 'search'];
const WRITING: ToolKind[] = ['edit', 'delete', 'move'];
const READ_ONLY = 'That was refused: you may only read and search. Give your answer without it.';

/** Copilot sends its own notices, and its failures, as if the model had said them. */
const COPILOT_NOTICE = /^(Info|Warning|Error): (\S+ .+)/s;

interface Tool {
  kind: ToolKind;
  title: string;
  files: string[];
  asked?: boolean;
}

/** Follows what an ACP agent does, and decides what it may do. */
export class AcpWatcher {
  readonly meter: AcpMeter;
  isCopilot = false;
  /** The failure that the agent's last words told of. */
  error?: string;
  private readonly tools = new Map<string, Tool>();
  private readonly refusals = new Set<string>();
  private message = '';
  private messageId?: string;
  private answer = '';
  /** False while a loaded session replays its history. */
  private live = false;
  private betweenTurns = true;

  constructor(
    private readonly call: PreparedCall,
    private readonly supervisor: Supervisor,
  ) {
    this.meter = new AcpMeter(supervisor);
  }

  beginPrompt(): void {
    this.live = this.betweenTurns = true;
    this.refusals.clear();
  }

  /** Gives the next prompt, when the agent has yet to learn why it was refused. */
  endPrompt(response: PromptResponse): string | undefined {
    this.meter.afterPrompt(response, this.isCopilot);
    const hasReviewed = this.endMessage() !== '' && this.call.role !== 'implement';
    return this.refusals.size === 0 || hasReviewed ? undefined : [...this.refusals].join('\n');
  }

  /** Records the text so far. Gives all that was said since the last tool call. */
  endMessage(): string {
    if (this.message) this.supervisor.record((this.answer = this.message));
    this.message = '';
    return this.answer;
  }

  update(update: SessionUpdate): void {
    if (!this.live) return;
    const { sessionUpdate: kind } = update;
    if (kind === 'agent_thought_chunk') this.modelSpoke('Thinking');
    if (kind === 'agent_message_chunk') this.addToMessage(update);
    if (kind === 'tool_call' || kind === 'tool_call_update') this.toolProgress(update);
    // An agent that has no price for its model says 0.
    if (kind === 'usage_update' && update.cost?.currency === 'USD' && update.cost.amount > 0)
      this.meter.report({ costUsd: update.cost.amount });
  }

  /** Never "always", which would outlast this call and stop the agent from asking. */
  decide({ toolCall, options }: RequestPermissionRequest): RequestPermissionOutcome {
    const tool = this.track(toolCall);
    tool.asked = true;
    const refusal = this.refusalOf(tool);
    this.supervisor.running(toolCall.toolCallId, !refusal);
    if (refusal) {
      this.supervisor.refused(tool.title);
      // Qwen Code says no more of a tool that was refused.
      this.betweenTurns = true;
      if (this.refusals.size < 20) this.refusals.add(refusal);
      this.supervisor.record(`  refused: ${oneLine(refusal)}`);
    }
    const option = options.find(({ kind }) => kind === (refusal ? 'reject_once' : 'allow_once'));
    return option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' };
  }

  private addToMessage({ content, messageId, _meta }: ContentChunk): void {
    this.meter.afterRequest(_meta);
    if (content.type !== 'text' || content.text === '') return;
    const [notice, level, words] = (this.isCopilot ? COPILOT_NOTICE.exec(content.text) : null) ?? [];
    this.error = level === 'Error' ? words : undefined;
    if (notice && !this.message) {
      this.supervisor.record(`[${oneLine(notice)}]`);
      this.supervisor.activity(notice);
      return;
    }
    if (!this.message) this.modelSpoke('Answering');
    else if (messageId && messageId !== this.messageId) this.message += '\n\n';
    this.messageId = messageId ?? this.messageId;
    this.message += content.text;
    if (this.message.length <= MAX_MESSAGE_CHARS) return;
    this.message = '';
    this.supervisor.giveUp('printed too much to be read as one answer');
  }

  private refusalOf({ kind, files }: Tool): string | undefined {
    const { role, scope, cwd } = this.call;
    if (role !== 'implement') return READING.includes(kind) ? undefined : READ_ONLY;
    return scope && WRITING.includes(kind) ? refusalToWrite({ root: cwd, ...scope }, files) : undefined;
  }

  private toolProgress(update: ToolCallUpdate): void {
    const { kind, title, asked } = this.track(update);
    if (update.status === 'in_progress') this.supervisor.running(update.toolCallId, true);
    if (update.status !== 'completed' && update.status !== 'failed') return;
    this.supervisor.running(update.toolCallId, false);
    this.tools.delete(update.toolCallId);
    this.betweenTurns = true;
    if (update.status === 'failed') {
      this.supervisor.record(`  failed: ${title}`);
      return;
    }
    if (this.call.role !== 'implement' && !asked && (kind === 'execute' || WRITING.includes(kind))) {
      const reason = `ran "${title}" without asking, so it cannot be held to reading. Set it to ask first.`;
      this.supervisor.giveUp(reason, { class: 'other' });
    }
  }

  /** Updates carry only what has changed. */
  private track({ toolCallId, kind, title, locations, content }: ToolCallUpdate): Tool {
    const known = this.tools.get(toolCallId);
    const diffs = (content ?? []).filter((part) => part.type === 'diff');
    const named = [...(locations ?? []), ...diffs].map(({ path }) => path);
    const tool = {
      ...known,
      kind: kind ?? known?.kind ?? 'other',
      title: title ? oneLine(title) : (known?.title ?? 'Tool'),
      files: [...new Set([...(known?.files ?? []), ...named])],
    };
    if (this.tools.size >= MAX_OPEN_TOOLS) this.tools.clear();
    this.tools.set(toolCallId, tool);
    if (!known) {
      this.endMessage();
      this.answer = '';
      this.error = undefined;
      this.modelSpoke(tool.title);
    } else this.supervisor.activity(tool.title);
    if (tool.title !== known?.title) this.supervisor.record(`> ${tool.title}`);
    return tool;
  }

  /** The protocol shows no turns. One begins when the model is heard again after its tools have run. */
  private modelSpoke(activity: string): void {
    if (this.betweenTurns) this.supervisor.turn();
    this.betweenTurns = false;
    this.supervisor.activity(activity);
  }
}
