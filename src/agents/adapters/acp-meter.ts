import * as z from 'zod';
import type { Supervisor } from '../adapter';
import type { MeteredUsage } from '../cost/pricing';

/** Not yet a stable part of the protocol. */
const tokens = z.number().nullish();
const withUsage = z.object({
  usage: z.object({
    inputTokens: z.number(),
    outputTokens: z.number(),
    totalTokens: tokens,
    thoughtTokens: tokens,
    cachedReadTokens: tokens,
  }),
});

/** Adds up what an ACP agent says that it has used. */
export class AcpMeter {
  model?: string;
  private used: MeteredUsage = {};
  private countsRequests = false;

  constructor(private readonly supervisor: Supervisor) {}

  /** Qwen Code tells of each request to the model, in the `_meta` of a message. */
  afterRequest(meta: unknown): void {
    if (this.count(meta, this.used)) this.countsRequests = true;
  }

  /** `isTotal` is for an agent whose figures cover its earlier prompts too. */
  afterPrompt(response: unknown, isTotal: boolean): void {
    if (!this.countsRequests) this.count(response, isTotal ? {} : this.used);
  }

  private count(holder: unknown, before: MeteredUsage): boolean {
    const used = withUsage.safeParse(holder).data?.usage;
    // After a cancel, opencode says 0 for what it has not counted.
    if (!used || used.inputTokens + used.outputTokens === 0) return false;
    // Agents differ in whether input includes cached tokens, and output thinking. The total settles it.
    const { inputTokens, outputTokens, totalTokens, thoughtTokens, cachedReadTokens } = used;
    const beyond = Math.max(0, (totalTokens ?? 0) - inputTokens - outputTokens);
    const thought = Math.min(beyond, thoughtTokens ?? 0);
    this.report({
      inputTokens: (before.inputTokens ?? 0) + inputTokens + beyond - thought,
      outputTokens: (before.outputTokens ?? 0) + outputTokens + thought,
      cachedTokens: (before.cachedTokens ?? 0) + (cachedReadTokens ?? 0),
    });
    return true;
  }

  report(figures: MeteredUsage): void {
    this.used = { ...this.used, ...figures };
    this.supervisor.usage({ ...this.used, model: this.model });
  }
}
