import type { Reader } from './reader';
import { superpowers } from './superpowers';

/** The first that recognizes a file reads it. */
export const MARKDOWN_READERS: Reader[] = [superpowers];
