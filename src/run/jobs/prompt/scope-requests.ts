import path from 'node:path';
import { globMatcher } from '../../../base/glob';
import { faultOfPath } from '../../../plan/patterns';
import { markedIn } from './markers';

const MAX_REQUESTS = 50;
const MAX_LINE = 1000;

export const HOW_TO_ASK =
  'If the task cannot be done without writing another file, do what you can, then end your answer with one line ' +
  'for each such file: "NEEDS-SCOPE: " and its path. The user decides, and you are called again if they agree.';

/** The files and folders that an agent's answer asks for, as literal paths. Those `refused` cannot be granted. */
export function requestedPaths(
  answer: string,
  deny: readonly string[],
): { requests: string[]; refused: string[] } {
  const named = markedIn(answer, 'NEEDS[-_ ]SCOPE')
    .filter(({ text, startsLine }) => startsLine && text.length <= MAX_LINE)
    .flatMap(({ text }) => (text.split(/:\s|\s[-–—(]\s?/)[0] ?? '').split(/,\s+/))
    .map((file) => (file.replace(/^[`"' ]+/, '').split('`')[0] ?? '').replace(/[*"' ]+$/, ''))
    .filter(Boolean)
    .map((file) => path.posix.normalize(file));
  const paths = [...new Set(named)].slice(0, MAX_REQUESTS);
  const isDenied = globMatcher(deny);
  const isRefused = (file: string) =>
    /^\.\/?$/.test(file) || isDenied(file) || !!faultOfPath(file.replace(/\/$/, ''));
  return { requests: paths.filter((file) => !isRefused(file)), refused: paths.filter(isRefused) };
}
