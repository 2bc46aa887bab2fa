import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { callAgent } from '../../src/agents/call';
import { scratchFolder, writeFiles } from '../support/scratch';

/** A backend that is a shell script, with a folder to work in. Every path has a space and a quote in it. */
export function scriptedCall(script, kind = 'command') {
  const root = path.join(scratchFolder(), "it's here");
  writeFiles(root, { agent: `#!/bin/sh\n${script}\n`, 'work/README.md': '' });
  const [cwd, transcript] = [path.join(root, 'work'), path.join(root, 'logs/job.log')];
  const backend = { name: 'mine', kind, vendor: 'mine', command: [path.join(root, 'agent')] };
  const defaults = { role: 'implement', prompt: '', cwd, env: {}, job: 'greet', attempt: 1, transcript };
  return {
    root,
    cwd,
    backend,
    transcript,
    ask: (call = {}) => callAgent(backend, { ...defaults, ...call }),
    has: (file) => existsSync(path.join(cwd, file)),
    read: (file) => readFileSync(path.resolve(cwd, file), 'utf8'),
  };
}
