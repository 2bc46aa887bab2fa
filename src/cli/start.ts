// Built as dist/cli.js. Compiling the CLI delays each dispatch (docs/benchmarks.md has the figure), so the build leaves
// V8's bytecode beside it. Another version of V8 passes over that, and the VSIX has none.
import { existsSync, readFileSync } from 'node:fs';
import Module from 'node:module';
import path from 'node:path';
import { Script } from 'node:vm';

const filename = path.join(__dirname, 'cli-main.js');
const bytecode = `${filename}.bytecode`;
const cachedData = existsSync(bytecode) ? readFileSync(bytecode) : undefined;
const script = new Script(Module.wrap(readFileSync(filename, 'utf8')), { filename, cachedData });
(script.runInThisContext() as (...scope: unknown[]) => void)(exports, require, module, filename, __dirname);
