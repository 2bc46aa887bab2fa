import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { scratchRepo } from '../../test/support/scratch';

const FILES_IN_FOLDER = 50;
const FILE_BYTES = 2048;

export interface Task {
  id: string;
  seconds: number;
  needs: string[];
}

export interface Workload {
  /** For the peers, which know no finer order. No task needs one of its own wave or a later one. */
  waves: Task[][];
  parallel: number;
}

export type Repo = ReturnType<typeof scratchRepo>;

const range = (length: number) => Array.from({ length }, (_, n) => n);

export const fileOf = ({ id }: Task) => `src/jobs/${id}.js`;
export const promptOf = (task: Task) => `Write ${fileOf(task)} after ${task.seconds} seconds`;

export function independent(jobs: number, parallel: number, name = 'job'): Workload {
  const tasks = range(jobs).map((n) => ({ id: `${name}-${n}`, seconds: 0, needs: [] }));
  const waves = range(Math.ceil(jobs / parallel)).map((n) => tasks.slice(n * parallel, (n + 1) * parallel));
  return { waves, parallel };
}

/** Every wave has a slow job, but every chain has only one. */
export function chains(): Workload {
  const waves = range(4).map((depth) =>
    range(6).map((chain) => ({
      id: `chain-${chain}-${depth}`,
      seconds: depth === chain % 4 ? 6 : 1,
      needs: depth > 0 ? [`chain-${chain}-${depth - 1}`] : [],
    })),
  );
  return { waves, parallel: 6 };
}

function moduleText(n: number): string {
  let text = '';
  for (let line = 0; text.length < FILE_BYTES; line++)
    text += `export const value${line} = ${Math.imul(n + 1, 2654435761 + line * 40503) >>> 0};\n`;
  return text;
}

/** A packed repository of JavaScript modules, as a clone would be. */
export function repositoryOf(files: number): Repo {
  const repo = scratchRepo({});
  const entries = range(files).map((n) => {
    const file = n === 0 ? 'src/jobs/index.js' : `src/part-${Math.floor(n / FILES_IN_FOLDER)}/module-${n}.js`;
    const text = moduleText(n);
    return `M 100644 inline ${file}\ndata ${text.length}\n${text}\n`;
  });
  const commit = 'commit refs/heads/main\ncommitter Test User <test@example.com> 0 +0000\ndata 5\nStart\n';
  execFileSync('git', ['fast-import', '--quiet', '--depth=0'], {
    cwd: repo.dir,
    input: commit + entries.join(''),
  });
  repo.git('reset', '--quiet', '--hard');
  repo.git('config', 'gc.auto', '0');
  // Git reads again each file that is as new as the index, which in a checkout of any age is none.
  execFileSync('sleep', ['1']);
  repo.git('status', '--short');
  return repo;
}

/** Throws unless the checkout's branch has gained each task's file, and no other source has changed. */
export function requireResult(repo: Repo, base: string, { waves }: Workload): void {
  const files = waves.flat().map(fileOf).sort();
  const changes = repo.git('diff', '--name-status', base, 'HEAD', '--', 'src').split('\n');
  assert.deepEqual(
    changes,
    files.map((file) => `A\t${file}`),
  );
  assert.equal(repo.git('status', '--short', '--', 'src'), '');
  for (const file of files) assert.equal(repo.read(file), `export const name = '${file}';\n`);
}
