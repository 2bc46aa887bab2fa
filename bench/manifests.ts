// Scores the YAML readers on the corpus, and times the check of large files and the refusal of larger ones.
import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { isError } from '../src/base/errors';
import { checkPlan } from '../src/plan/check';
import { checkYamlCorpus } from '../test/plan/manifest-scores';
import { corpusFolder } from '../test/support/corpus';

const check = (text, file = 'plan.yaml') => checkPlan(text, file, { trackedFiles: [] });
const print = (title, result) => console.log(`${title.padEnd(56)}${result}`);
const printShare = (title, files, isRight) =>
  print(title, `${files.filter(isRight).length} of ${files.length}`);

function readsTheSameResaved({ file, text, checked }) {
  const capitals = text.replace(/^(jobs|packages):|(?<=^ +)(write_allow(ed)?|depends_on):/gm, (key) =>
    key.toUpperCase(),
  );
  return isDeepStrictEqual(check(`\uFEFF${capitals.replaceAll('\n', '\r\n')}`, file), checked);
}

if (existsSync(corpusFolder)) {
  for (const folder of ['manifests', 'work-packages']) {
    const files = checkYamlCorpus(folder);
    const accepted = files.filter(({ key }) => key.upstream === 'valid');
    printShare(`${folder}: right job count`, files, (it) => it.isCounted);
    printShare(`${folder}: valid`, files, (it) => it.isValid);
    printShare(`${folder}: valid, of those their own tool accepts`, accepted, (it) => it.isValid);
    printShare(`${folder}: the same with CRLF, BOM and capitals`, files, readsTheSameResaved);
  }
} else {
  console.log(`No scores: there is no corpus at ${corpusFolder} (set SHARDYARD_CORPUS).`);
}

const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
const repeat = (times, act) => Array.from({ length: times }, act);

function time(text, isExpected) {
  const start = performance.now();
  if (!isExpected(check(text))) throw new Error('The check went wrong.');
  return performance.now() - start;
}

const SHAPES = [
  ['parallel jobs', 'jobs', (n) => `write_allowed: [src/m${n}/**, test/m${n}.test.ts]`],
  ['every glob starts with **/', 'jobs', (n) => `write_allowed: ["**/m${n}-*.ts"]`],
  ['every glob starts with **/*', 'jobs', (n) => `write_allowed: ["**/*.m${n}.ts"]`],
  ['serial jobs', 'jobs', () => 'run: serial\n    write_allowed: [src/**]'],
  [
    'one chain',
    'jobs',
    (n) => `depends_on: [${n ? `job-${n - 1}` : ''}]\n    write_allowed: ["**/m${n}/**"]`,
  ],
  ['one lock', 'jobs', () => 'locks: [db]\n    write_allowed: [src/**]'],
  ['work packages', 'packages', (n) => `scope: { write_allow: [src/m${n}/*] }`],
];

console.log('\nCheck time, median of 9');
for (const [title, key, fields] of SHAPES) {
  const [timeLarge, timeSmall] = [1000, 100].map((size) => {
    const text = `${key}:\n${repeat(size, (_, n) => `  - id: job-${n}\n    ${fields(n)}\n`).join('')}`;
    return () =>
      time(text, ({ manifest, problems }) => manifest.jobs.length === size && !problems.some(isError));
  });
  // Ten small checks follow each large one, so that both meet the same load and the same garbage collection.
  const rounds = repeat(9, () => [timeLarge(), repeat(10, timeSmall).reduce((sum, ms) => sum + ms) / 10]);
  const ratio = median(rounds.map(([large, small]) => large / small)).toFixed(1);
  print(
    title,
    `1,000 jobs: ${median(rounds.map(([large]) => large)).toFixed(0)} ms, ${ratio} times the time of 100`,
  );
}

const levels = Array.from(
  { length: 30 },
  (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`).join(', ')}]`,
);
for (const [title, text] of [
  ['refusing 12 MB', '# padding\n'.repeat(1_200_000)],
  ['refusing an alias bomb', ['a0: &a0 [x]', ...levels].join('\n')],
]) {
  print(
    title,
    `${median(repeat(9, () => time(text, ({ problems }) => /10 MB/.test(problems[0].message)))).toFixed(0)} ms`,
  );
}
