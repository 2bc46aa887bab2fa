import { kiro, openSpec, specKit } from '../checklist/dialects';
import { compoundV } from './compound-v';
import { exactPlan } from './exact';
import type { Reader } from './reader';
import { superpowers } from './superpowers';
import { beads } from './trackers/beads';
import { bmad } from './trackers/bmad';
import { cursor } from './trackers/cursor';
import { gsd } from './trackers/gsd';
import { NOT_PLANS } from './trackers/not-plans';
import { ralph } from './trackers/ralph';
import { taskMaster } from './trackers/task-master';
import { workPackages } from './work-packages';

const IN_JSON = [beads, ralph, taskMaster];

/** The first reader that recognizes the file. */
export function readerFor(text: string, file: string): Reader {
  // A plan that was converted from another tool's file may quote its text.
  const trackers = () => (exactPlan.recognizes(text, file) ? [] : [cursor, gsd, bmad]);
  const readers = /\.(md|markdown)$/i.test(file)
    ? [...IN_JSON, ...trackers(), ...NOT_PLANS, exactPlan, specKit, kiro, openSpec]
    : [...IN_JSON, ...NOT_PLANS, workPackages, compoundV];
  return readers.find((it) => it.recognizes(text, file)) ?? superpowers;
}
