// A scripted stand-in for a coding agent. It writes the files that its prompt spells out, and makes
// two mistakes on purpose, so that the example shows the gates at work.
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const MISTAKES = {
  'task-2': ['src/ledger.js', "\nconst separator = ':';\n"],
  'task-4': ['README.md', '\nBalances are in cents, and add up to zero.\n'],
};

const prompt = readFileSync(0, 'utf8');
const files = [...prompt.matchAll(/^Write `(.+)`:\n\n```\w*\n([^]*?)^```$/gm)];

// Long enough to see jobs overlap.
await sleep(1500);
for (const [, file, code] of files) {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, code);
}
const mistake = process.env.SHARDYARD_ATTEMPT === '1' && MISTAKES[process.env.SHARDYARD_JOB];
if (mistake) appendFileSync(...mistake);
console.log(`Scripted implementer: wrote ${files.map(([, file]) => file).join(', ')}.`);
