import { refusal, type Reader } from '../reader';
import { FrontMatter } from './front-matter';

const USE_A_STORY =
  "Have BMAD's create-story write the next story, and dispatch that file from _bmad-output/implementation-artifacts.";
const USE_A_PHASE = "Dispatch a phase's folder in .planning/phases, or one NN-MM-PLAN.md in it.";

const named = (format: string, recognizes: Reader['recognizes'], message: string): Reader => ({
  format,
  recognizes,
  read(_, file) {
    throw refusal(file, 1, message);
  },
});

/** Files of the same tools that hold no tasks to build. */
export const NOT_PLANS: Reader[] = [
  named(
    'bmad-epics',
    (text, file) =>
      (/epics?(-[^/]*)?\.md$/i.test(file) && /^#{2,4} \W*story[ -]/im.test(text)) ||
      (new FrontMatter(text, file).has('stepsCompleted') && /^#{2,3} \W*epic[ -]/im.test(text)),
    `This is BMAD's list of epics, whose stories have no tasks yet. ${USE_A_STORY}`,
  ),
  named(
    'bmad-sprint-status',
    (text, file) => /\.ya?ml$/i.test(file) && /^development_status:/im.test(text),
    `This is BMAD's sprint status, which only tracks stories. ${USE_A_STORY}`,
  ),
  named(
    'gsd-notes',
    (_, file) =>
      /(^|\/)\.planning\/(.*[/-])?(ROADMAP|STATE|PROJECT|REQUIREMENTS|SUMMARY|CONTEXT|RESEARCH|VERIFICATION)\.md$/.test(
        file,
      ),
    `This is one of GSD's notes on the project, and has no tasks. ${USE_A_PHASE}`,
  ),
  named(
    'task-master-task',
    (text) => /^# Task ID: \S+\n+(# Title|\*\*Title):/.test(text),
    "This is Task Master's copy of one task. Dispatch .taskmaster/tasks/tasks.json, with --only for a single task.",
  ),
];
