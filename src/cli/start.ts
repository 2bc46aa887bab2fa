// Built as dist/cli.js. Compiling the bundle is a large part of a short command, so the build leaves V8's bytecode
// beside it. V8 passes over the bytecode of any other version, and the VSIX has none.
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';

type Bundle = (load: NodeJS.Require, file: string, folder: string) => void;

const filename = path.join(__dirname, 'cli-bundle.js');
const bytecode = `${filename}.cache`;
const cachedData = existsSync(bytecode) ? readFileSync(bytecode) : undefined;
const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
// V8 would let garbage grow to three times the live heap, and starting a process costs in step with memory.
// Set any sooner, these flags would make V8 refuse the bytecode.
setFlagsFromString('--heap-growing-percent=20');
setFlagsFromString('--semi-space-growth-factor=1');
// Node 20 would optimize code that soon ends, at a tenth of a short run's CPU time. Later ones have no such flag.
if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=1000000');
(script.runInThisContext() as Bundle)(require, filename, __dirname);
