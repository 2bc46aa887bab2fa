import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import Module from 'node:module';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';

/** Runs `build`, which writes `file`, and saves the bytecode of all of it for src/cli/start.ts. */
export async function withBytecode(file, build) {
  // V8 would take an old one for that of any source of the same length.
  rmSync(`${file}.bytecode`, { force: true });
  const result = await build();
  setFlagsFromString('--no-lazy');
  const script = new Script(Module.wrap(readFileSync(file, 'utf8')));
  // Bytecode is accepted only under the flags that it was saved with.
  setFlagsFromString('--lazy');
  writeFileSync(`${file}.bytecode`, script.createCachedData());
  return result;
}
