const BEFORE_A_NAME = /(?<![a-z\d])@(?=[a-z\d])/gi;
const BEFORE_A_NUMBER = /(?:#|\bgh-|\/(?:issues|pull)\/)(?=\d)/gi;

/**
 * Text for a commit message or a title, in which GitHub finds no mention and no issue to close.
 * Neither has Markdown to quote with, so a zero-width space goes where a name or number would start.
 */
export const inertText = (text: string): string =>
  text.replace(BEFORE_A_NAME, '$&\u200b').replace(BEFORE_A_NUMBER, '$&\u200b');
