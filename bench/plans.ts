// Scores the plan readers on the corpus, and times the check of large files. `--misses` lists what went wrong.
import { existsSync } from 'node:fs';
import { isError } from '../src/base/errors';
import { checkPlan } from '../src/plan/check';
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
} else {
  console.log(`No scores: there is no corpus at ${corpusFolder} (set SHARDYARD_CORPUS).`);
}

const job = (n, fields) => `  - id: job-${n}\n    title: Job ${n}\n    ${fields}\n`;
const task = (n, file) =>
  `### Task ${n + 1}: Part ${n}\n\n**Files:**\n- Modify: \`${file}\`\n\n- [ ] **Step 1: Write it**\n\n` +
  `\`\`\`ts\nimport { part${n >> 1}Value } from './part${n >> 1}.js';\nexport const part${n}Value = ${n};\n\`\`\`\n\n`;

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
];

function medianTime(extension, entry, size) {
  const text =
    (extension === 'yaml' ? 'jobs:\n' : '') + Array.from({ length: size }, (_, n) => entry(n)).join('');
  const times = Array.from({ length: 5 }, () => {
    const start = performance.now();
    const { manifest, problems } = checkPlan(text, `plan.${extension}`, { trackedFiles: [] });
    if (manifest.jobs.length !== size || problems.some(isError)) throw new Error('The check went wrong.');
    return performance.now() - start;
  });
  return times.sort((a, b) => a - b)[2];
}

console.log('\nCheck time, median of 5');
for (const [title, extension, entry] of SHAPES) {
  const [large, small] = [1000, 100].map((size) => medianTime(extension, entry, size));
  console.log(
    `${title.padEnd(38)}1,000 jobs: ${large.toFixed(0)} ms, ${(large / small).toFixed(1)} times the time of 100`,
  );
}
