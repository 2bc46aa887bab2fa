import { kiro } from './kiro';
import { openSpec } from './openspec';
import type { Reader } from './reader';
import { specKit } from './spec-kit';
import { superpowers } from './superpowers';

/** The first that recognizes a file reads it. */
export const MARKDOWN_READERS: Reader[] = [specKit, kiro, openSpec, superpowers];
