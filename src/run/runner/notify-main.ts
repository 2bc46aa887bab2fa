import { existsSync } from 'node:fs';
import { Outbox } from '../store/outbox';

/* dist/notify.js: a process of its own, so that a runner need not wait for the command, even to exit. */

const [folder = ''] = process.argv.slice(2);
if (existsSync(folder)) void new Outbox(folder).send();
