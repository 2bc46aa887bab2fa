import type * as vscode from 'vscode';
import { count, listSome, oneLine } from '../../base/text';
import { DECIDED, type Entry } from '../../run';

/** Writes a run's milestones to the log channel, and every other event at the level Debug. */
export function logEvent(log: vscode.LogOutputChannel, run: string, entry: Entry): void {
  const [level, text] = describeEvent(entry);
  log[level](oneLine(`${run}: ${'job' in entry && entry.job ? `${entry.job} ` : ''}${text}`));
}

function describeEvent(entry: Entry): ['debug' | 'info' | 'warn' | 'error', string] {
  if ('error' in entry && entry.error !== undefined) return ['error', `${entry.type}: ${entry.error}`];
  switch (entry.type) {
    case 'dispatched':
    case 'resumed':
    case 'cancelled':
    case 'taken-over':
    case 'handed-back':
      return ['info', entry.type];
    case 'paused':
      return ['info', entry.paused ? 'paused' : 'no longer paused'];
    case 'job-controlled':
      return ['info', `was asked to ${entry.control}`];
    case 'attempt-started':
      return ['info', `started attempt ${entry.attempt} on ${entry.backend}`];
    case 'fix-requested':
      return ['warn', `failed the ${entry.gate} gate with ${count(entry.problems.length, 'problem')}`];
    case 'job-blocked':
      return ['warn', `needs a decision on ${listSome(entry.violations.map((it) => it.path))}`];
    case 'decided':
      return ['info', `${DECIDED[entry.choice]} ${listSome(entry.paths)}`];
    case 'told':
      return ['info', entry.isAnswer ? 'got your answer' : 'was sent your message'];
    case 'job-failed':
      return ['error', `failed: ${entry.failure.message}`];
    case 'attempt-finished':
      return entry.failure ? ['error', `failed: ${entry.failure.message}`] : ['debug', entry.type];
    case 'job-landed':
      return ['info', `landed ${count(entry.files.length, 'file')}`];
    case 'review-finished':
      return ['info', `has ${count(entry.findings.length, 'finding')} from ${entry.reviewer}`];
    case 'tests-finished':
      return entry.problems.length > 0 ? ['warn', 'the tests fail'] : ['info', 'the tests pass'];
    case 'notice':
      return ['warn', entry.message];
    case 'applied':
      return ['info', `applied to ${entry.into}`];
    case 'unapplied':
      return ['info', 'is no longer in your branch'];
    default:
      return ['debug', entry.type];
  }
}
