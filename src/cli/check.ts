import { isError, SetupError } from '../base/errors';
import { count, listSome } from '../base/text';
import { openRepository } from '../git/repository';
import { readPlanFile, trackedFiles } from '../run';
import { EXIT } from './exit-codes';
import { checklistLines, problemLine, table } from './lines';
import { toned, type Terminal } from './terminal';

async function read(file: string) {
  // Outside a repository a plan can still be checked, only with no knowledge of its files.
  const repo = await openRepository(process.cwd()).catch(() => undefined);
  try {
    const { manifest, problems } = readPlanFile(repo, file, await trackedFiles(repo));
    return { jobs: manifest.jobs, checklist: manifest.checklist ?? [], problems };
  } catch (error) {
    if (error instanceof SetupError) return { jobs: [], checklist: [], problems: error.problems };
    throw error;
  }
}

export async function check(terminal: Terminal, file: string): Promise<number> {
  const { jobs, checklist, problems } = await read(file);
  const valid = !problems.some(isError);
  const report = {
    valid,
    problems: problems.map((problem) => ({ ...problem, line: problem.line ?? null })),
    jobs: jobs.map((job) => ({ ...job, line: job.line ?? null, body: undefined })),
    checklist,
  };
  const rows = jobs.map(({ id, title, done, depends_on: after }) => {
    return [id, title, toned('dim', done ? 'done' : after.length > 0 ? `after ${listSome(after)}` : '')];
  });
  const open = jobs.filter((job) => !job.done).length;
  terminal.result(report, [
    ...table(rows),
    ...checklistLines(checklist),
    ...(valid
      ? [
          toned(
            'green',
            open > 0 ? `Valid, with ${count(open, 'job')} to run.` : 'Valid, and nothing is left to run.',
          ),
        ]
      : []),
  ]);
  terminal.say(problems.map(problemLine), process.stderr);
  return valid ? EXIT.done : EXIT.badInput;
}
