import { execFileSync } from 'node:child_process';
import { project } from '../../test/support/project';

export const JOBS = 1000;
const AT_ONCE = 4;
/** Each job needs the one this many places before it. */
const WIDTH = 40;

const [JOB, FILE] = ['task-0', 'src/task-0.txt'];
const TEXT = Array.from({ length: 200 }, (_, at) => `line ${at + 1}\n`).join('');

const FAULTS = [
  'The retry after a failed send has no limit, so an unreachable server keeps this loop going for ever.',
  'Amounts are summed as floating-point numbers, which loses a cent once a bill has many uneven shares.',
  'Nobody closes the file handle when parsing throws, and a long import then exhausts its descriptors.',
  'User names reach the query unescaped. An apostrophe breaks it, and crafted input could read other rows.',
  'Dates are compared in local time, while storage holds UTC; entries near midnight move to another day.',
];
export const FINDINGS = JOBS * FAULTS.length;

/** The two reviewers agree on four findings, and disagree on the first. */
const reviewer = (first) => ({
  [JOB]: {
    findings: FAULTS.map((description, at) => ({
      description,
      file_path: FILE,
      line_range: { start: at * 40 + 1, end: at * 40 + 2 },
      criticality: ['high', 'medium', 'low'][at % 3],
      disposition: at === 0 ? first : 'fix',
    })),
  },
});

const idOf = (n) => `task-${n}`;

/** One commit for each job, on the run's branch. */
function commitAll({ dir, git }, base) {
  const commit = (n) =>
    `commit refs/heads/shardyard/demo\ncommitter Bench <bench@example.com> 0 +0000\ndata 0\n` +
    `${n === 0 ? `from ${base}\n` : ''}M 100644 inline src/${idOf(n)}.txt\ndata ${TEXT.length}\n${TEXT}\n`;
  const input = Array.from({ length: JOBS }, (_, n) => commit(n)).join('');
  execFileSync('git', ['fast-import', '--quiet', '--force'], { cwd: dir, input });
  return git('rev-list', '--reverse', `${base}..shardyard/demo`).split('\n');
}

/**
 * Really runs one job with scripted agents, and repeats its events for each of the others. Gives the repository, and
 * the journal's lines as a start, the work of each few jobs, and an end.
 */
export async function longRun() {
  const repo = project({
    jobs: { [JOB]: FILE },
    script: { [JOB]: { write: { [FILE]: TEXT } } },
    reviewers: { first: reviewer('fix'), second: reviewer('accept') },
  });
  await repo.start(['dispatch', 'plan.yaml']);
  const events = repo.journal();
  const isOfJob = (event) => event.job === JOB || event.account?.includes(JOB);
  const { base, spec } = events[0];
  const commits = commitAll(repo, base);
  const { commit } = events.find((it) => it.type === 'job-landed');
  const copy = (value, n) =>
    JSON.stringify(value)
      .replaceAll(JOB, idOf(n))
      .replaceAll(base, commits[n - 1] ?? base)
      .replaceAll(commit, commits[n]);
  const forEachJob = (value) => commits.map((_, n) => JSON.parse(copy(value, n)));

  spec.maxParallel = AT_ONCE;
  spec.assignments = forEachJob(spec.assignments[0]);
  spec.manifest.jobs = forEachJob(spec.manifest.jobs[0]).map((job, n) => ({
    ...job,
    body: FAULTS.join('\n'),
    depends_on: n < WIDTH ? [] : [idOf(n - WIDTH)],
  }));
  const text = (lines) => `${lines.join('\n')}\n`;
  const own = events.filter(isOfJob);
  const together = (first) =>
    own.flatMap((event) => Array.from({ length: AT_ONCE }, (_, at) => copy(event, first + at)));
  // A run of one job has no review of the whole.
  const job = '@integration';
  const integration = [
    { type: 'integration-started', id: job, parent: base, commit: commits.at(-1), criteria: [] },
    ...own
      .filter((it) => ['review-started', 'review-finished'].includes(it.type))
      .map((it) => ({ ...it, job, findings: [], merged: [] })),
  ];
  return {
    repo,
    start: text(events.slice(0, events.findIndex(isOfJob)).map((it) => JSON.stringify(it))),
    work: Array.from({ length: JOBS / AT_ONCE }, (_, at) => together(at * AT_ONCE)).flat(),
    end: text([...integration, events.at(-1)].map((it) => JSON.stringify({ at: events.at(-1).at, ...it }))),
  };
}
