import { openRepository } from '../../src/git/repository';
import { buildPackets } from '../../src/review/packets/packets';
import { reviewChange } from '../../src/review/reviewer';
import { readReviewRules } from '../../src/review/packets/rules';
import { scratchRepo } from '../support/scratch';

export const finding = (description, more = {}) => ({
  type: 'correctness',
  criticality: 'high',
  disposition: 'fix',
  description,
  ...more,
});

export const at = (file_path, start, end = start) => ({ file_path, line_range: { start, end } });
export const source = (vendor, ...findings) => ({ vendor, file: `${vendor}.json`, findings });
export const answerWith = (...findings) => JSON.stringify({ findings });

/** A real repository in which one commit made these changes. */
export async function subjectOf(before, changes) {
  const repo = scratchRepo(before);
  const base = repo.git('rev-parse', 'HEAD');
  const commit = repo.commit(changes);
  const task = { title: 'Total the cart', brief: 'Add up the prices.', acceptance: ['An empty cart is 0'] };
  return { place: await openRepository(repo.dir), base, commit, kind: 'job', rules: rulesOf({}), ...task };
}

export const rulesOf = (rules) => readReviewRules(JSON.stringify(rules));

const builds = new WeakMap();

/** Builds a subject's packets once, however many cases review it. */
export function packetsOf(subject) {
  if (!builds.has(subject)) builds.set(subject, buildPackets(subject));
  return builds.get(subject);
}

export const review = async (subject, ask, options?) =>
  reviewChange(subject, await packetsOf(subject), ask, options);

/** A file whose diff has about this many characters. */
export const filler = (name, size) =>
  Array.from({ length: size / 100 }, (_, n) => `${name} ${n} `.padEnd(98, 'x') + '\n').join('');

/** A reviewer that gives these replies in turn: an answer, a whole report, or a function of the prompt. */
export function scripted(...replies) {
  const questions = [];
  const ask = async (question) => {
    const next = replies[Math.min(questions.length, replies.length - 1)];
    questions.push(question);
    const reply = typeof next === 'function' ? next(question.prompt) : next;
    return typeof reply === 'string' ? { answer: reply } : reply;
  };
  return Object.assign(ask, { questions });
}
