// A scripted stand-in for a reviewing model. It has a remark ready for certain lines, and makes it when
// the diff in its prompt adds that line. Shardyard finds the line and matches the two reviewers' words.
import { readFileSync } from 'node:fs';

const remainder = {
  file_path: 'src/shares.js',
  existing_code: 'return people.map((person, place) => [person, share + (place < leftOver ? 1 : 0)]);',
  type: 'correctness',
  criticality: 'low',
  disposition: 'accept',
};

const REMARKS = {
  a: [
    { ...remainder, description: 'The leftover cents always go to the people listed first.' },
    {
      file_path: 'src/cli.js',
      existing_code: "const expenses = parseLedger(readFileSync(process.argv[2], 'utf8'));",
      type: 'resilience',
      criticality: 'low',
      disposition: 'fix',
      description: 'With no argument this prints a stack trace instead of a usage line.',
    },
  ],
  b: [
    { ...remainder, description: 'Whoever is listed first pays the leftover cents on every uneven split.' },
  ],
};

const prompt = readFileSync(0, 'utf8');
const added = new Set([...prompt.matchAll(/^\+ *(.+)$/gm)].map(([, line]) => line));
console.log(
  JSON.stringify({ findings: REMARKS[process.argv[2]].filter((it) => added.has(it.existing_code)) }),
);
