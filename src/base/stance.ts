export const STANCES = ['balanced', 'conservative', 'cost-aware', 'claude-only'] as const;

/** How readily jobs go to cheaper tiers. */
export type Stance = (typeof STANCES)[number];
