import { exactPlan } from '../exact';
import type { Reader } from '../reader';
import { beads } from './beads';
import { bmad } from './bmad';
import { cursor } from './cursor';
import { gsd } from './gsd';
import { NOT_PLANS } from './not-plans';
import { ralph } from './ralph';
import { taskMaster } from './task-master';

/** A manifest that was made from such a file quotes its text, and so may a plan that was converted from one. */
const inMarkdown = (reader: Reader): Reader => ({
  ...reader,
  recognizes: (text, file) =>
    /\.(md|markdown)$/i.test(file) && !exactPlan.recognizes(text, file) && reader.recognizes(text, file),
});

/** The files in which other tools track their work. The first that recognizes a file reads it. */
export const TRACKER_READERS: Reader[] = [
  beads,
  ralph,
  taskMaster,
  ...[cursor, gsd, bmad].map(inMarkdown),
  ...NOT_PLANS,
];
