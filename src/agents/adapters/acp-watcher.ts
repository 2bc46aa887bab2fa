import type {
  ContentChunk,
  PromptResponse,
  RequestPermissionOutcome,
  RequestPermissionRequest,
  SessionUpdate,
  ToolCallUpdate,
  ToolKind,
} from '@agentclientprotocol/sdk';
import * as z from 'zod';
import type { Usage } from '../../base/agent-call';
import { oneLine } from '../../base/text';
import type { PreparedCall, Supervisor } from '../adapter';
import { refusalToWrite } from '../guard/write-rule';

const MAX_MESSAGE_CHARS = 8 * 1024 * 1024;
const MAX_OPEN_TOOLS = 1000;
const READING: ToolKind[] = ['read', 'search'];
const WRITING: ToolKind[] = ['edit', 'delete', 'move'];
const READ_ONLY = 'That was refused: you may only read and search. Give your answer without it.';

/** Not yet a stable part of the protocol. */
const tokens = z.number().nullish();
const withUsage = z.object({
  usage: z.object({
    inputTokens: z.number(),
    outputTokens: z.number(),
    totalTokens: tokens,
    thoughtTokens: tokens,
  }),
});

interface Tool {
  kind: ToolKind;
  title: string;
  files: string[];
  asked?: boolean;
}

/** Follows what an ACP agent does, and decides what it may do. */
export class AcpWatcher {
  private readonly tools = new Map<string, Tool>();
  private readonly refusals = new Set<string>();
  private usage: Usage = {};
  private message = '';
  private messageId?: string;
  private answer = '';
  /** False while a loaded session replays its history. */
  private live = false;
  private betweenTurns = true;

  constructor(
    private readonly call: PreparedCall,
    private readonly supervisor: Supervisor,
  ) {}

  beginPrompt(): void {
    this.live = this.betweenTurns = true;
    this.refusals.clear();
  }

  /** Gives the next prompt, when the agent has yet to learn why it was refused. */
  endPrompt(response: PromptResponse): string | undefined {
    const used = withUsage.safeParse(response).data?.usage;
    // After a cancel, opencode says 0 for what it has not counted.
    if (used && used.inputTokens + used.outputTokens > 0) {
      // Agents differ in whether input includes cached tokens, and output thinking. The total settles it.
      const { inputTokens, outputTokens, totalTokens, thoughtTokens } = used;
      const beyond = Math.max(0, (totalTokens ?? 0) - inputTokens - outputTokens);
      const thought = Math.min(beyond, thoughtTokens ?? 0);
      this.spend({
        inputTokens: (this.usage.inputTokens ?? 0) + inputTokens + beyond - thought,
        outputTokens: (this.usage.outputTokens ?? 0) + outputTokens + thought,
      });
    }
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
    switch (update.sessionUpdate) {
      case 'agent_thought_chunk':
        this.modelSpoke('Thinking');
        return;
      case 'agent_message_chunk':
        this.addToMessage(update);
        return;
      case 'tool_call':
      case 'tool_call_update':
        this.toolProgress(update);
        return;
      case 'usage_update':
        // An agent that has no price for its model says 0.
        if (update.cost?.currency === 'USD' && update.cost.amount > 0)
          this.spend({ costUsd: update.cost.amount });
        return;
      default:
    }
  }

  /** Never "always", which would outlast this call and stop the agent from asking. */
  decide({ toolCall, options }: RequestPermissionRequest): RequestPermissionOutcome {
    const tool = this.track(toolCall);
    tool.asked = true;
    const refusal = this.refusalOf(tool);
    if (refusal) {
      if (this.refusals.size < 20) this.refusals.add(refusal);
      this.supervisor.record(`  refused: ${oneLine(refusal)}`);
    }
    const option = options.find(({ kind }) => kind === (refusal ? 'reject_once' : 'allow_once'));
    return option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' };
  }

  private addToMessage({ content, messageId }: ContentChunk): void {
    if (!this.message) this.modelSpoke('Answering');
    else if (messageId && messageId !== this.messageId) this.message += '\n\n';
    this.messageId = messageId ?? this.messageId;
    if (content.type === 'text') this.message += content.text;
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
    if (update.status !== 'completed' && update.status !== 'failed') return;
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

  private spend(figures: Usage): void {
    this.usage = { ...this.usage, ...figures };
    this.supervisor.usage(this.usage);
  }
}
