import { readFileSync } from 'node:fs';
import path from 'node:path';
import { isError } from '../../src/base/errors';
import { readInput } from '../../src/base/files';
import { scopeMatcher } from '../../src/base/glob';
import { checkPlan } from '../../src/plan/check';
import { dependencyClosure, remainingPathLengths } from '../../src/plan/graph';
import { corpusFolder } from '../support/corpus';

export const readKey = (name) => JSON.parse(readFileSync(path.join(corpusFolder, 'keys', name), 'utf8'));

export const readCorpusFile = (file) => readInput(path.join(corpusFolder, file));

export const checkCorpusFile = (file) => checkPlan(readCorpusFile(file), file, { trackedFiles: [] });

export const superpowersKeys = () =>
  Object.entries(readKey('plans.json').plans).filter(([file]) => file.startsWith('plans-superpowers/'));

/** Each measure has how many cases there are, and a line for each one that went wrong. */
export function scorePlans() {
  const names = ['valid', 'tasks', 'realTasks', 'files', 'namedFiles', 'references', 'needs'];
  const scores = Object.fromEntries(names.map((name) => [name, { total: 0, wrong: [] }]));
  const chains = { found: 0, key: 0 };
  for (const [file, key] of superpowersKeys()) {
    const judge = (name, isRight, what) => {
      scores[name].total++;
      if (!isRight) scores[name].wrong.push(`${path.basename(file)}: ${what}`);
    };
    const { manifest, problems } = checkCorpusFile(file);
    const { jobs } = manifest;
    const idOf = (label) => `task-${label.toLowerCase().replace(/^task-/, '')}`;
    judge('valid', !problems.some(isError), problems.find(isError)?.message);
    for (const { id } of jobs)
      judge(
        'realTasks',
        key.tasks.some(({ label }) => idOf(label) === id),
        id,
      );

    for (const task of key.tasks) {
      const id = idOf(task.label);
      const job = jobs.find((it) => it.id === id);
      const mayWrite = scopeMatcher({ allow: job?.write_allowed ?? [], deny: job?.deny ?? [] });
      const listed = [...task.writes, ...(task.partition_map_writes ?? [])];
      const expected = [...listed, ...(task.unlisted_writes ?? []), ...(task.writes_optional ?? [])];
      judge('tasks', job?.line === task.line, id);
      for (const name of listed) judge('files', mayWrite(name.replace(/\/$/, '/file')), `${id} ${name}`);
      for (const name of task.reads_only ?? []) judge('references', !mayWrite(name), `${id} ${name}`);
      for (const glob of expected.length === 0 || task.vague ? [] : (job?.write_allowed ?? [])) {
        if (!/lock|shrinkwrap/.test(glob)) judge('namedFiles', expected.includes(glob), `${id} ${glob}`);
      }
      const awaited = dependencyClosure(jobs, [id]);
      for (const label of task.needs ?? []) judge('needs', awaited.has(idOf(label)), `${id} needs ${label}`);
    }
    if (key.needs_labelled) {
      chains.key += key.longest_chain;
      chains.found += Math.max(
        ...remainingPathLengths(jobs.map((job) => ({ ...job, done: false }))).values(),
      );
    }
  }
  return { ...scores, chains };
}
