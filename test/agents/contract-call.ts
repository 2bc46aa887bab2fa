// Makes one agent call from inside the offline namespace, and prints its report and activity. SIGINT cancels it.
import { readFileSync } from 'node:fs';
import { callAgent } from '../../src/agents/call';
import { committedFiles } from '../../src/git/committed';

const { backend, call, base } = JSON.parse(readFileSync(0, 'utf8'));
if (base && !call.movedFrom)
  call.project = committedFiles({ workTree: call.cwd, gitDir: `${call.cwd}/.git` }, base);
const abort = new AbortController();
process.on('SIGINT', () => abort.abort());

const activity = [];
callAgent(backend, { ...call, signal: abort.signal, onActivity: (text) => activity.push(text) }).then(
  (report) => console.log(JSON.stringify({ ...report, activity })),
);
