// Peak memory of a process whose agent prints 1 GB. Each case has a process of its own.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { callAgent } from '../src/agents/call';

const LIMIT_MB = 300;
const LINES = `yes '${'a line of output → '.repeat(5)}' | head -c 1000000000`;
const UNBROKEN = `yes '${'x'.repeat(99)}→' | tr -d '\\n' | head -c 1000000000`;
const CASES = [
  ['command, lines', 'command', 'implement', LINES],
  ['command reviewer, no newline', 'command', 'review', UNBROKEN],
  ['events, lines', 'claude', 'implement', LINES],
  ['events, no newline', 'claude', 'implement', UNBROKEN],
  ['events, no newline, on stderr', 'claude', 'implement', `${UNBROKEN} >&2`],
] as const;

async function measure([title, kind, role, script]: (typeof CASES)[number]) {
  const cwd = mkdtempSync(path.join(tmpdir(), 'flood-'));
  const transcript = path.join(cwd, 'transcript.log');
  const backend = { name: 'flood', kind, vendor: 'flood', command: ['/bin/sh', '-c', script] };
  await callAgent(backend, { role, prompt: '', cwd, env: {}, job: 'flood', attempt: 1, transcript });
  const [peak, kept] = [process.resourceUsage().maxRSS * 1024, statSync(transcript).size].map((bytes) =>
    Math.round(bytes / 1e6),
  );
  rmSync(cwd, { recursive: true });
  console.log(`${title.padEnd(32)}peak ${peak} MB, transcript ${kept} MB, ${process.uptime().toFixed(0)} s`);
  if (peak >= LIMIT_MB) process.exitCode = 1;
}

if (process.argv[2]) void measure(CASES[Number(process.argv[2])]);
else {
  for (const index of CASES.keys()) {
    execFileSync(process.execPath, [...process.execArgv, __filename, String(index)], { stdio: 'inherit' });
  }
}
