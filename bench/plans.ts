// Scores the plan readers on the corpus, and times the check of large files. `--misses` lists what went wrong.
import { existsSync } from 'node:fs';
import { isError } from '../src/base/errors';
import { checkPlan } from '../src/plan/check';
import { scoreChecklists } from '../test/plan/checklist-scores';
import { scorePlans } from '../test/plan/corpus-scores';
import { corpusFolder } from '../test/support/corpus';

function printScores(scores, titles) {
  for (const [name, title] of Object.entries(titles)) {
    const { total, wrong } = scores[name];
    const right = total - wrong.length;
    console.log(`${title.padEnd(52)}${right} of ${total} (${((100 * right) / total).toFixed(1)}%)`);
    if (process.argv.includes('--misses')) for (const miss of wrong) console.log(`    ${miss}`);
  }
}

if (existsSync(corpusFolder)) {
  const plans = scorePlans();
  printScores(plans, {
    valid: 'Superpowers plans that are valid',
    tasks: 'Tasks found, at the right line',
    realTasks: 'Jobs that are tasks of the key',
    files: 'Listed files that are writable',
    namedFiles: 'Writable paths that the key has, lockfiles aside',
    references: 'Reference-only files that stay read-only',
    needs: 'Labelled needs that are ordered',
  });
  const { found, key } = plans.chains;
  console.log(
    `${'Longest chains, summed'.padEnd(52)}${found} against ${key} (${(found / key).toFixed(2)} times)`,
  );
  printScores(scoreChecklists(), {
    valid: 'Spec Kit, OpenSpec and Kiro files that are valid',
    done: 'Those with the right number of ticked tasks',
    covered: 'Open tasks that are covered once',
    finished: 'Finished files that say nothing is left',
    reopened: 'Files valid and covered with every tick removed',
    rewritten: 'Same jobs after CRLF, BOM, depth, case or bullets',
  });
} else {
  console.log(`No scores: there is no corpus at ${corpusFolder} (set SHARDYARD_CORPUS).`);
}

const task = (n, file) =>
  `### Task ${n + 1}: Part ${n}\n\n**Files:**\n- Modify: \`${file}\`\n\n- [ ] **Step 1: Write it**\n\n` +
  `\`\`\`ts\nimport { part${n >> 1}Value } from './part${n >> 1}.js';\nexport const part${n}Value = ${n};\n\`\`\`\n\n`;

const phase = (n, title) => (n % 10 === 0 ? `\n## ${title}\n\n` : '');
const group = (n) => Math.floor(n / 10) + 1;

const SHAPES = [
  ['plan, a tree of imports', (n) => task(n, `src/part${n}.ts`)],
  ['plan, one shared file', (n) => task(n, 'src/all.ts')],
  [
    'Spec Kit, parallel stories',
    (n) =>
      `${phase(n, `Phase ${group(n)}: User Story ${group(n)}`)}- [ ] T${n + 1} [P] Create part ${n} in src/part${n}.ts\n`,
  ],
  ['Spec Kit, one phase', (n) => `- [ ] T${n + 1} [P] Create part ${n} in src/part${n}.ts\n`],
  ['Spec Kit, one phase of tests', (n) => `- [ ] T${n + 1} [P] Test part ${n} in test/p${n}.test.ts\n`],
  [
    'OpenSpec, one independent group',
    (n) => `- [ ] 1.${n + 1} Add part ${n} to \`src/part${n}.ts\`\n  **Dependencies**: None\n`,
  ],
  [
    'OpenSpec, groups in order',
    (n) =>
      `${phase(n, `${group(n)}. Group`)}- [ ] ${group(n)}.${(n % 10) + 1} Add part ${n} to \`src/part${n}.ts\`\n`,
  ],
  [
    'Kiro, no files',
    (n) => `- [ ] ${n + 1}. Build part ${n}\n  - Handle its errors\n  - _Requirements: 1.1_\n`,
  ],
];

let checks = 0;

/** Checks 1,000 jobs as files of `size`, so that both sizes meet as much garbage collection and waiting. */
function timePerFile(entry, size) {
  const text = Array.from({ length: size }, (_, n) => entry(n)).join('');
  const start = performance.now();
  for (let left = 1000; left > 0; left -= size) {
    // A text that was just parsed would be remembered.
    const fresh = text + '\n'.repeat(checks++ % 2);
    const { manifest, problems } = checkPlan(fresh, 'plan.md', { trackedFiles: [] });
    if (manifest.jobs.length !== size || problems.some(isError)) throw new Error('The check went wrong.');
  }
  return ((performance.now() - start) * size) / 1000;
}

const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

console.log('\nCheck time, median of 5');
for (const [title, entry] of SHAPES) {
  const runs = Array.from({ length: 5 }, () => [1000, 100].map((size) => timePerFile(entry, size)));
  const [large, small] = [0, 1].map((at) => median(runs.map((run) => run[at])));
  console.log(
    `${title.padEnd(38)}1,000 jobs: ${large.toFixed(0)} ms, ${(large / small).toFixed(1)} times the time of 100`,
  );
}
