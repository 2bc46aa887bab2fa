// Makes one agent call from inside the offline namespace, and prints its report and activity. SIGINT cancels it.
import { readFileSync } from 'node:fs';
import { callAgent } from '../../src/agents/call';

const { backend, call } = JSON.parse(readFileSync(0, 'utf8'));
const abort = new AbortController();
process.on('SIGINT', () => abort.abort());

const activity = [];
callAgent(backend, { ...call, signal: abort.signal, onActivity: (text) => activity.push(text) }).then(
  (report) => console.log(JSON.stringify({ ...report, activity })),
);
