/** Something wrong in a file the user wrote. The message gives the cause and what to do. */
export interface Problem {
  severity: 'error' | 'warning';
  message: string;
  file?: string;
  /** From 1. */
  line?: number;
  fix?: Fix;
  /** Any one of these would do instead. */
  otherFixes?: Fix[];
  /** The file is a plan in prose, which an agent can turn into tasks. */
  code?: 'free-form';
  /** The file holds several plans. `FILE#name` stands for one of them. */
  choices?: { name: string; label: string }[];
}

/** Offsets count UTF-16 units of the text that was checked. Edits do not overlap. */
export interface Fix {
  title: string;
  edits: { start: number; end: number; text: string }[];
}

export function formatProblem({ file, line, message }: Problem): string {
  const place = [file, line].filter((part) => part !== undefined).join(':');
  return place ? `${place}: ${message}` : message;
}

export const isError = (problem: Problem): boolean => problem.severity === 'error';

/** Bad input or set-up: the user's to fix, and never an agent's fault. */
export class SetupError extends Error {
  readonly problems: Problem[];

  constructor(cause: string | Problem[]) {
    const problems: Problem[] = typeof cause === 'string' ? [{ severity: 'error', message: cause }] : cause;
    super(problems.map(formatProblem).join('\n'));
    this.problems = problems;
  }
}

/** It is about a plan in prose, which an agent can convert. */
export const isFreeForm = (error: unknown): boolean =>
  error instanceof SetupError && error.problems.some((problem) => problem.code === 'free-form');

/** A sound request that was declined to protect the user's work. Nothing was changed. */
export class Refusal extends Error {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && codes.includes((error as NodeJS.ErrnoException).code ?? '');
}
