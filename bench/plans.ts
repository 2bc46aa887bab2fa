// Scores the plan readers on the corpus, and times the check of large files. `--misses` lists what went wrong.
import { existsSync } from 'node:fs';
import { isError } from '../src/base/errors';
import { checkPlan } from '../src/plan/check';
import { scoreChecklists } from '../test/plan/checklist-scores';
import { scoreManifests, scorePlans } from '../test/plan/corpus-scores';
import { corpusFolder } from '../test/support/corpus';

function printScore(title, { total, wrong }) {
  const right = total - wrong.length;
  console.log(`${title.padEnd(52)}${right} of ${total} (${((100 * right) / total).toFixed(1)}%)`);
  if (process.argv.includes('--misses')) for (const miss of wrong) console.log(`    ${miss}`);
}

if (existsSync(corpusFolder)) {
  const plans = scorePlans();
  printScore('Manifests with the right job count and verdict', scoreManifests());
  printScore('Superpowers plans that are valid', plans.valid);
  printScore('Tasks found, at the right line', plans.tasks);
  printScore('Jobs that are tasks of the key', plans.realTasks);
  printScore('Listed files that are writable', plans.files);
  printScore('Writable paths that the key has, lockfiles aside', plans.namedFiles);
  printScore('Reference-only files that stay read-only', plans.references);
  printScore('Labelled needs that are ordered', plans.needs);
  const { found, key } = plans.chains;
  console.log(
    `${'Longest chains, summed'.padEnd(52)}${found} against ${key} (${(found / key).toFixed(2)} times)`,
  );
  const lists = scoreChecklists();
  printScore('Spec Kit, OpenSpec and Kiro files that are valid', lists.valid);
  printScore('Those with the right number of ticked tasks', lists.done);
  printScore('Open tasks that are covered once', lists.covered);
  printScore('Finished files that say nothing is left', lists.finished);
  printScore('Files valid and covered with every tick removed', lists.reopened);
  printScore('Same jobs after CRLF, BOM, depth, case or bullets', lists.rewritten);
} else {
  console.log(`No scores: there is no corpus at ${corpusFolder} (set SHARDYARD_CORPUS).`);
}

const job = (n, fields) => `  - id: job-${n}\n    title: Job ${n}\n    ${fields}\n`;
const task = (n, file) =>
  `### Task ${n + 1}: Part ${n}\n\n**Files:**\n- Modify: \`${file}\`\n\n- [ ] **Step 1: Write it**\n\n` +
  `\`\`\`ts\nimport { part${n >> 1}Value } from './part${n >> 1}.js';\nexport const part${n}Value = ${n};\n\`\`\`\n\n`;

const phase = (n, title) => (n % 10 === 0 ? `\n## ${title}\n\n` : '');
const group = (n) => Math.floor(n / 10) + 1;

const SHAPES = [
  ['parallel jobs', 'yaml', (n) => job(n, `write_allowed: [src/m${n}/**, test/m${n}.test.ts]`)],
  ['parallel jobs, globs from the root', 'yaml', (n) => job(n, `write_allowed: ["**/m${n}-*.ts"]`)],
  ['serial jobs', 'yaml', (n) => job(n, 'run: serial\n    write_allowed: [src/**]')],
  [
    'one chain',
    'yaml',
    (n) => job(n, `depends_on: [${n ? `job-${n - 1}` : ''}]\n    write_allowed: [src/**]`),
  ],
  ['plan, a tree of imports', 'md', (n) => task(n, `src/part${n}.ts`)],
  ['plan, one shared file', 'md', (n) => task(n, 'src/all.ts')],
  [
    'Spec Kit, parallel stories',
    'md',
    (n) =>
      `${phase(n, `Phase ${group(n)}: User Story ${group(n)}`)}- [ ] T${n + 1} [P] Create part ${n} in src/part${n}.ts\n`,
  ],
  [
    'OpenSpec, groups in order',
    'md',
    (n) =>
      `${phase(n, `${group(n)}. Group`)}- [ ] ${group(n)}.${(n % 10) + 1} Add part ${n} to \`src/part${n}.ts\`\n`,
  ],
  [
    'Kiro, no files',
    'md',
    (n) => `- [ ] ${n + 1}. Build part ${n}\n  - Handle its errors\n  - _Requirements: 1.1_\n`,
  ],
];

let checks = 0;

/** Checks 1,000 jobs as files of `size`, so that both sizes meet as much garbage collection and waiting. */
function timePerFile(extension, entry, size) {
  const text =
    (extension === 'yaml' ? 'jobs:\n' : '') + Array.from({ length: size }, (_, n) => entry(n)).join('');
  const start = performance.now();
  for (let left = 1000; left > 0; left -= size) {
    // A text that was just parsed would be remembered.
    const fresh = text + '\n'.repeat(checks++ % 2);
    const { manifest, problems } = checkPlan(fresh, `plan.${extension}`, { trackedFiles: [] });
    if (manifest.jobs.length !== size || problems.some(isError)) throw new Error('The check went wrong.');
  }
  return ((performance.now() - start) * size) / 1000;
}

const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

console.log('\nCheck time, median of 5');
for (const [title, extension, entry] of SHAPES) {
  const runs = Array.from({ length: 5 }, () =>
    [1000, 100].map((size) => timePerFile(extension, entry, size)),
  );
  const [large, small] = [0, 1].map((at) => median(runs.map((run) => run[at])));
  console.log(
    `${title.padEnd(38)}1,000 jobs: ${large.toFixed(0)} ms, ${(large / small).toFixed(1)} times the time of 100`,
  );
}
