/* What the Decisions view and its page send each other. All text is shown as plain text. */

export interface ShownButton {
  /** Names the action, and the very work that it was offered for. */
  id: string;
  title: string;
  hint?: string;
}

export interface ShownFile {
  name: string;
  note: string;
  open?: ShownButton;
  buttons: ShownButton[];
}

/** `ask` and `failed` count as waiting for the user. */
export type Tone = 'ask' | 'failed' | 'ready' | 'quiet';

export interface ShownCard {
  key: string;
  tone: Tone;
  files: ShownFile[];
  heading: string;
  reasons: string[];
  /** The job or run that it concerns. */
  about: string;
  /** The first is the likely next step. */
  buttons: ShownButton[];
  links: ShownButton[];
}

export interface Page {
  cards: ShownCard[];
  footer: string;
}

export type Request = { type: 'ready' } | { type: 'press'; id: string };
