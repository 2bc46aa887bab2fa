import { exactPlan } from './exact';
import { kiro } from './kiro';
import { openSpec } from './openspec';
import type { Reader } from './reader';
import { specKit } from './spec-kit';
import { superpowers } from './superpowers';

/** The first that recognizes a file reads it. */
export const MARKDOWN_READERS: Reader[] = [exactPlan, specKit, kiro, openSpec, superpowers];
