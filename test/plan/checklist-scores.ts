import path from 'node:path';
import { isError } from '../../src/base/errors';
import { checkPlan } from '../../src/plan/check';
import { readCorpusFile, readKey } from './corpus-scores';

const TASK = /^\s*- \[([ xX])\]\*? (?:\*\*)?(?:T\d+[a-z]?|\d+\.[\d.a-z]*)/;

export const REWRITES = {
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  BOM: (text) => `\uFEFF${text}`,
  'heading depth': (text) => text.replace(/^(?=#+ )/gm, '#'),
  'letter case': (text) =>
    text
      .replace(/^#+ (Task|Phase).*?:|\*\*(Files|Dependencies)|^- (Create|Modify|Test):|\[x\]/gm, (it) =>
        it.toUpperCase(),
      )
      .replace(/(?<=\] )T\d+|\[(P|US\d)\]|\(P\)/g, (it) => it.toLowerCase()),
  'bullet style': (text) => text.replace(/^( *)- /gm, '$1* '),
};

export const graphOf = ({ format, manifest }) => [
  format,
  manifest.checklist?.length,
  manifest.jobs.map((job) => [
    job.id,
    job.done,
    job.write_allowed,
    job.depends_on,
    job.task_lines,
    job.verify,
  ]),
];

/** The numbered tasks of a list, found without the readers. */
const tasksOf = (text) =>
  text.split('\n').flatMap((source, at) => {
    const mark = TASK.exec(source)?.[1];
    return mark ? { line: at + 1, open: mark === ' ', text: source.replace(/^.*?\]\*? /, '').trim() } : [];
  });

/** The open tasks that are not in exactly one job's lines and body, or once on the checklist. */
export function uncovered(text, { jobs, checklist = [] }) {
  return tasksOf(text).filter(({ open, line, text }) => {
    const takers = jobs.filter((job) => !job.done && job.task_lines.includes(line));
    const listed = checklist.filter((step) => step.startsWith(text));
    return open && (takers.length + listed.length !== 1 || !takers.every((job) => job.body.includes(text)));
  });
}

export function scoreChecklists() {
  const names = ['valid', 'done', 'covered', 'finished', 'reopened', 'rewritten'];
  const scores = Object.fromEntries(names.map((name) => [name, { total: 0, wrong: [] }]));
  for (const [file, key] of Object.entries(readKey('plans.json').plans)) {
    const judge = (name, isRight, what = '') => {
      scores[name].total++;
      if (!isRight) scores[name].wrong.push(`${path.basename(file)} ${what}`);
    };
    const check = (text) => checkPlan(text, file, { trackedFiles: [] });
    const text = readCorpusFile(file);
    const checked = check(text);
    for (const [change, rewrite] of Object.entries(REWRITES)) {
      judge(
        'rewritten',
        JSON.stringify(graphOf(check(rewrite(text)))) === JSON.stringify(graphOf(checked)),
        change,
      );
    }
    if (key.task_count === undefined) continue;

    const { manifest, problems } = checked;
    const tasks = tasksOf(text);
    judge('valid', !problems.some(isError) && file.replace('speckit', 'spec-kit').includes(checked.format));
    judge(
      'done',
      tasks.length === key.task_count && manifest.jobs.filter((job) => job.done).length === key.done_count,
    );
    const missed = uncovered(text, manifest).map(({ line }) => line);
    for (const { open, line } of tasks) if (open) judge('covered', !missed.includes(line), `line ${line}`);
    if (key.task_count === key.done_count) {
      judge(
        'finished',
        manifest.jobs.every((job) => job.done) &&
          problems.some(({ message }) => /nothing is left/.test(message)),
      );
    }
    const unticked = text.replace(/\[x\]/gi, '[ ]');
    const again = check(unticked);
    judge('reopened', !again.problems.some(isError) && uncovered(unticked, again.manifest).length === 0);
  }
  return scores;
}
