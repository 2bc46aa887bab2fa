import { gitFailure, runGit, type GitOptions, type GitPlace } from './plumbing';
import { gitProgram } from './program';
import { askGit } from './standing';
import { END_OF_ANSWER } from './store';

/** It reads lines, which stay data: the folder, variables up to an empty line, then the command up to another. */
const SCRIPT = `exec 3>&1
while IFS= read -r folder; do
  said=$(
    while IFS= read -r word && [ "$word" ]; do export "$word"; done
    while IFS= read -r word && [ "$word" ]; do set -- "$@" "$word"; done
    exec 2>&1 >&3 3>&- </dev/null
    cd "$folder" 2>/dev/null || { echo "cannot enter $folder"; exit 128; }
    exec "$@"
  )
  printf '${END_OF_ANSWER}%s %s${END_OF_ANSWER}.' "$?" "$said"
done`;

const busy = new Set<number>();

/**
 * For the commands that every job runs, which must be safe to repeat. Node copies its whole memory map to start a
 * process, and that takes longer than many of them do. So a small shell, which stays, starts them.
 */
export async function relayGit(place: GitPlace, args: string[], options: GitOptions = {}) {
  const env = { GIT_DIR: place.gitDir, GIT_WORK_TREE: place.workTree, ...options.env };
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const fits = [place.workTree, ...variables, ...args].every((word) => /^.+$/.test(word));
  if (!fits || !place.commonDir || options.input !== undefined || process.platform === 'win32')
    return runGit(place, args, options);

  let lane = 0;
  while (busy.has(lane)) lane++;
  busy.add(lane);
  const answer = await askGit(place, ['-c', `alias.relay-${lane}=!${SCRIPT}`, `relay-${lane}`], {
    input: [place.workTree, ...variables, '', gitProgram(), ...args, '', ''].join('\n'),
    ending: `${END_OF_ANSWER}.`,
  }).finally(() => busy.delete(lane));
  const end = answer.indexOf(END_OF_ANSWER);
  const [, code, said = ''] =
    /^(\d+) (.*)/s.exec(answer.toString('utf8', end).split(END_OF_ANSWER)[1] ?? '') ?? [];
  const exitCode = Number(code);
  if (exitCode !== 0 && !options.accept?.includes(exitCode)) throw gitFailure(args, said);
  return { exitCode, stdout: answer.subarray(0, end) };
}
