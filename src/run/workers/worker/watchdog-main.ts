import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { processIdentity } from '../../../base/process-tree';
import { rescueAgents } from './folders';

/* dist/watchdog.js. Only a worker holds its agents to their budgets and time limits, so they must end with it. */

const LOOK_MS = 50;

async function watch(worker: string, pid: number, identity: string): Promise<void> {
  await text(process.stdin);
  // The pipe closes a moment before the worker is gone, and its locks count until then.
  while (processIdentity(pid) === identity) await sleep(LOOK_MS);
  await rescueAgents(worker);
}

const [worker = '', pid, identity = ''] = process.argv.slice(2);
void watch(worker, Number(pid), identity);
