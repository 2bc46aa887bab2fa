import path from 'node:path';
import { faultOfPath } from '../plan/patterns';

const MAX_REQUESTS = 50;

export const HOW_TO_ASK =
  'If the task cannot be done without writing another file, do what you can, then end your answer with one line ' +
  'for each such file: "NEEDS-SCOPE: " and its path. The user decides, and you are called again if they agree.';

/** The files that an agent's answer asks to be allowed to write. Each is one literal path in the repository. */
export function requestedPaths(answer: string): string[] {
  const lines = answer.matchAll(/^[\s>*`-]*NEEDS[-_ ]SCOPE[*`]*:[*` \t"']*([^\n]{1,300}?)[*` \t\r"']*$/gim);
  const paths = [...lines].map(([, file = '']) => path.posix.normalize(file.split(/`|\s[-–—(]\s?/)[0] ?? ''));
  return [...new Set(paths)]
    .filter((file) => file !== '.' && !file.endsWith('/') && !faultOfPath(file))
    .slice(0, MAX_REQUESTS);
}
