import { spawn } from 'node:child_process';
import { SetupError } from '../base/errors';
import { END_OF_ANSWER, StandingProcess } from './standing-process';

/** It reads lines, which stay data: the folder, variables up to an empty line, then the command up to another. */
const SCRIPT = `exec 3>&1
while IFS= read -r folder; do
  said=$(
    while IFS= read -r word && [ "$word" ]; do export "$word"; done
    while IFS= read -r word && [ "$word" ]; do set -- "$@" "$word"; done
    exec 2>&1 >&3 3>&- </dev/null
    cd "$folder" 2>/dev/null || { printf 'cannot enter %s' "$folder" >&2; exit 126; }
    exec "$@"
  )
  printf '${END_OF_ANSWER}%s %s${END_OF_ANSWER}.' "$?" "$said"
done`;

const idle: StandingProcess[] = [];

function newShell(env: NodeJS.ProcessEnv): StandingProcess {
  const launch = () => {
    const shell = spawn('/bin/sh', ['-c', SCRIPT, 'sh'], { cwd: '/', env, detached: true });
    shell.stdin.on('error', () => undefined);
    return shell;
  };
  return new StandingProcess(launch, (said) => new SetupError(`The shell that starts git ended: ${said}`));
}

/**
 * Node copies its whole memory map to start a process, which takes longer than most git commands do. So a small
 * shell, which stays, starts them. `shared` is the same in every call. Undefined for what cannot be passed in lines.
 */
export async function relay(
  command: string[],
  folder: string,
  shared: NodeJS.ProcessEnv,
  own: NodeJS.ProcessEnv,
  signal?: AbortSignal,
) {
  const variables = Object.entries(own).map(([name, value]) =>
    value === undefined ? '' : `${name}=${value}`,
  );
  const fits = [folder, ...variables, ...command].every((word) => /^[^\n\0]+$/.test(word));
  if (!fits || process.platform === 'win32') return undefined;

  const shell = idle.pop() ?? newShell(shared);
  const input = [folder, ...variables, '', ...command, '', ''].join('\n');
  const answer = await shell
    .ask({ input, ending: `${END_OF_ANSWER}.`, signal })
    .finally(() => idle.push(shell));
  const end = answer.indexOf(END_OF_ANSWER);
  const [, result = ''] = answer.toString('utf8', end).split(END_OF_ANSWER);
  return { exitCode: parseInt(result), stdout: answer.subarray(0, end), said: result.replace(/^\d+ /, '') };
}
