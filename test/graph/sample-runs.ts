import { runPicture } from '../../src/editor/graph/picture';
import { applyBlockers, describeRun, nextActions } from '../../src/run';
import { Run } from '../../src/run/store/run';
import { Timeline } from '../../src/run/store/timeline';
import { attempt, DISPATCH_TIME, landing, timedJournal } from '../run/timed-journal';
import { scratchFolder } from '../support/scratch';

const job = (id, title, depends_on = [], more = {}) => ({ id, title, depends_on, ...more });
const JOBS = [
  job('schema', 'Define the notes schema with tags, owners and soft deletion'),
  job('styles', 'Style the list and editor pages for light and dark themes'),
  job('store', 'Store notes in SQLite with migrations and optimistic locking', ['schema']),
  job('search', 'Index titles and bodies for ranked, typo-tolerant searching', ['schema']),
  job('import', 'Import notebooks from Evernote exports, keeping attachments', ['schema']),
  job('api', 'Serve the REST API for notes with paging and rate limiting', ['store'], {
    only_uses: ['store'],
    verify: [{ command: 'npm test' }],
  }),
  job('pages', 'Render the list, editor and search pages on top of the API', ['styles', 'api', 'search']),
];

const start = (id, second, early) => [second, 'job-started', { job: id, early }];
const begin = (id, second, early) => [start(id, second, early), attempt(id, second + 6, 0)[0]];
const finish = (id, second) => attempt(id, 0, second)[1];
const land = (id, second) => [finish(id, second - 14), landing(id, second)];
const problems = [{ message: "'db' is never used" }];

const OPENING = [
  ...begin('schema', 0),
  ...begin('styles', 0),
  ...land('schema', 95),
  ...begin('store', 96),
  ...begin('search', 96),
  ...land('styles', 150),
  ...begin('api', 151, true),
  finish('store', 200),
  [215, 'gate-finished', { job: 'store', gate: 'lint', problems, unchecked: [] }],
  [215, 'fix-requested', { job: 'store', gate: 'lint', problems }],
  attempt('store', 215, 0, 2)[0],
];
const MIDDLE = [
  ...OPENING,
  finish('api', 305),
  [305, 'job-waits', { job: 'api', after: [] }],
  ...begin('import', 306),
  ...land('store', 340),
  start('api', 341),
  [342, 'work-moved', { job: 'api', base: 'store', commit: 'moved', problems: [] }],
  ...land('search', 360),
];
const violations = [{ path: 'src/server/middleware.ts', change: 'modified', reason: 'outside' }];
const failure = {
  cause: 'gate',
  message: 'The lint gate still fails after 2 fix rounds: src/api/notes.ts:41',
};
const ending = (...events) => [...MIDDLE, ...events, ...land('import', 420)];

/** Each is the second at which it is seen, whether a runner holds it then, and its events. */
const RUNS = {
  running: [300, true, OPENING],
  halted: [1500, false, ending([365, 'job-blocked', { job: 'api', tree: 't', violations }])],
  failed: [1500, false, ending([365, 'job-failed', { job: 'api', failure }])],
  ready: [1500, false, [...ending(landing('api', 365), ...begin('pages', 366)), ...land('pages', 520)]],
};

export const SAMPLES = Object.keys(RUNS);

/** A run with titles of about 60 characters. `more` are further events. */
export async function sampleRun(name, { more = [], ...spec } = {}) {
  const [second, live, events] = RUNS[name];
  const run = new Run({ commonDir: scratchFolder('graph') }, 'notes');
  const write = timedJournal(run, JOBS, { startEarly: true, maxParallel: 3, onViolation: 'halt', ...spec });
  write(...[...events, ...more].toSorted((a, b) => a[0] - b[0]));
  const timeline = new Timeline(run);
  await timeline.catchUp();
  return { run, timeline, second, live };
}

/** What the extension would send for that run. */
export async function samplePicture(name, { later = 0, ...spec } = {}) {
  const { timeline, second, live } = await sampleRun(name, spec);
  const { state } = timeline;
  return runPicture(state, timeline, {
    now: DISPATCH_TIME + (second + later) * 1000,
    live,
    situation: nextActions(state, live).situation,
    text: describeRun(state, live),
    blockers: applyBlockers(state),
  });
}
