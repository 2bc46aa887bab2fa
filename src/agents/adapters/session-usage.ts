import type { Adapter } from '../adapter';
import type { MeteredUsage } from '../cost/pricing';

const FIGURES = ['inputTokens', 'outputTokens', 'costUsd', 'cachedTokens'] as const;
const SEPARATOR = '#used=';

/**
 * Some agents report the totals of a whole conversation. Those totals travel in the session's name, so the
 * next call can take them off, also when another runner makes it.
 */
export class SessionUsage {
  /** The conversation as the agent names it. */
  readonly id?: string;
  private readonly figures: readonly (typeof FIGURES)[number][];
  private readonly earlier: number[];
  private totals: number[];

  constructor({ cumulativeUsage }: Adapter, session: string | undefined) {
    const [id, used] = session?.split(SEPARATOR) ?? [];
    this.id = id;
    this.figures = cumulativeUsage === 'cost' ? ['costUsd'] : cumulativeUsage ? FIGURES : [];
    this.totals = this.earlier = used?.split(',').map(Number) ?? [];
  }

  ofThisCall(reported: MeteredUsage): MeteredUsage {
    const own = { ...reported };
    this.totals = this.figures.map((figure, at) => {
      const [total, earlier = 0] = [reported[figure], this.earlier[at]];
      // A smaller total means that the agent started counting again.
      if (total !== undefined && total >= earlier) own[figure] = total - earlier;
      return total ?? earlier;
    });
    return own;
  }

  nameFor(id: string): string {
    return this.totals.some(Boolean) ? `${id}${SEPARATOR}${this.totals.join()}` : id;
  }
}
