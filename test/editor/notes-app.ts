import { project } from '../support/project';

/* A project for looking at: seven tasks with titles of about 60 characters, whose scripted agents report a cost. */

const TASKS = [
  ['Define the notes schema with tags, owners and soft deletion', 'src/schema.js'],
  ['Style the list and editor pages for light and dark themes', 'public/pages.css'],
  ['Store notes in SQLite with migrations and optimistic locking', 'src/store.js', 1],
  ['Index titles and bodies for ranked, typo-tolerant searching', 'src/search.js', 1],
  ['Serve the REST API for notes with paging and rate limiting', 'src/api.js', 3],
  ['Render the list, editor and search pages on top of the API', 'src/pages.js', 2, 4, 5],
  ['Write the manual for self-hosting, backups and the REST API', 'docs/manual.md', 5],
];

export const PLAN_FILE = 'docs/plans/2026-12-01-team-notes.md';
export const PLAN = [
  '# Team notes with full-text search, tags and a paged REST API\n',
  ...TASKS.map(([title, file, ...needs], at) => {
    const order = needs.length > 0 ? `\n**Depends on:** ${needs.map((it) => `Task ${it}`).join(', ')}\n` : '';
    return `### Task ${at + 1}: ${title}\n\n**Files:**\n- Create: \`${file}\`\n${order}`;
  }),
].join('\n');

const SETTINGS = 'export const settings = {\n  port: 8080,\n  pageSize: 50,\n};\n';
const apiWith = (check) => `export async function readNote(request, store) {
  const note = await store.find(request.params.id);
  if (${check}) return { status: 404 };
  return { status: 200, body: note };
}

export async function listNotes(request, store) {
  const { page = 1, tag } = request.query;
  return { status: 200, body: await store.list(request.user, { page, tag }) };
}
`;
const QUESTION = `ESCALATE: QUESTION: When two people save one note at once, which edit should win?
OPTION: Refuse the later one
OPTION: Keep the later one`;
const LEAK = {
  description: "Any signed-in user can read another's note: readNote never checks the owner.",
  resolution: 'Answer 404 unless note.owner is request.user.',
  file_path: 'src/api.js',
  line_range: { start: 3, end: 3 },
  criticality: 'high',
  disposition: 'fix',
};

const costs = (costUsd) => ({ sh: `echo '${JSON.stringify({ costUsd })}' > "$SHARDYARD_REPORT"` });
const writes = (usd, write, more) => ({ ...costs(usd), ...more, write });

/** Tasks 3 and 4 wait for the signal `go`. Then 3 asks and writes outside its scope, 5 fails once, and the review finds a fault in 5. */
export function notesApp() {
  const jobs = ['task-1', 'task-2', 'task-3', 'task-4', 'task-6', 'task-7', 'fix-1', '@integration'];
  const reviewer = {
    ...Object.fromEntries(jobs.map((job) => [job, { ...costs(0.04), findings: [] }])),
    'task-5': { ...costs(0.06), findings: [LEAK] },
  };
  return project({
    name: 'team-notes',
    files: { 'src/settings.js': SETTINGS },
    script: {
      planner: { wait: 'never' },
      'task-1': writes(0.31, { 'src/schema.js': 'export const schema = {};\n' }),
      'task-2': writes(0.18, { 'public/pages.css': 'body { margin: 0; }\n' }),
      'task-3': [
        { sh: `${costs(0.4).sh}; echo Reading src/schema.js`, wait: 'go', print: QUESTION },
        writes(0.47, {
          'src/store.js': 'export const store = {};\n',
          'src/settings.js': SETTINGS.replace('};', "  database: 'notes.sqlite',\n};"),
          'migrations/001-create-notes.sql': 'CREATE TABLE notes (id INTEGER PRIMARY KEY, owner TEXT);\n',
        }),
      ],
      'task-4': writes(0.64, { 'src/search.js': 'export const search = () => [];\n' }, { wait: 'go' }),
      'task-5': [
        writes(0.52, { 'src/api.js': apiWith('!note &&') }),
        writes(0.2, { 'src/api.js': apiWith('!note') }),
      ],
      'task-6': writes(1.12, { 'src/pages.js': 'export const pages = [];\n' }),
      'task-7': writes(0.22, { 'docs/manual.md': '# Manual\n' }),
      'fix-1': writes(0.15, { 'src/api.js': apiWith('note?.owner !== request.user') }),
    },
    reviewers: { 'scripted-a': reviewer, 'scripted-b': reviewer },
    config: { retries: 0 },
  });
}
