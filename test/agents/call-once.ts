// Makes one agent call from inside the offline namespace, and prints its report. SIGINT aborts the call.
import { readFileSync } from 'node:fs';
import { findBackend } from '../../src/agents/backends';
import { callAgent } from '../../src/agents/call';
import { loadConfig } from '../../src/base/config';

const call = JSON.parse(readFileSync(0, 'utf8'));
const abort = new AbortController();
process.on('SIGINT', () => abort.abort());

const backend = findBackend('claude', loadConfig(call.cwd), call.cwd);
callAgent(backend, { ...call, signal: abort.signal }).then((report) => console.log(JSON.stringify(report)));
