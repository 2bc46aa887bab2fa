export type ContentRule = 'secret' | 'kept-back' | 'size' | 'line-ends' | 'migration' | 'silenced';

/** A reason to keep a file from landing until its agent fixes it or the user approves it. */
export interface Hold {
  rule: ContentRule;
  path: string;
  line?: number;
  /** Follows the path, as in "a.js holds a secret". */
  reason: string;
  /** For the agent. */
  advice: string;
  /** Tells it from another fault of the same rule in the same file. */
  which?: string;
}

export const markOf = ({ rule, which }: Hold): string => (which === undefined ? rule : `${rule}:${which}`);

export const hasRule = ({ marks }: { marks?: string[] }, ...rules: ContentRule[]): boolean =>
  !!marks?.some((mark) => rules.some((rule) => mark.split(':')[0] === rule));

/** The type of the findings that name a skipped test, a suppression or the like. */
export const WEAKENED_CHECK = 'weakened_check';

/** GitHub refuses a push that holds a larger file. */
export const PUSH_LIMIT = 100 * 1024 * 1024;
