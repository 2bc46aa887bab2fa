import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { listFolder, unlessMissing } from '../../base/files';
import { runProcess } from '../../base/process';
import { findProgram, startOfFile } from '../../base/programs';
import { shellWord } from '../../base/text';

/* A layer is a virtual environment that sees the packages and programs of the one below, and installs into itself. */

const IS_WINDOWS = process.platform === 'win32';
const TIMEOUT_MS = 60_000;
/** pip writes the second form when the interpreter's path is long or has a space. */
const PYTHON_SCRIPT = /^#!(.*python|\/bin\/sh\n'''exec' .*python)/;
/** They find their own installation by the interpreter that runs them. */
const MANAGERS = /^(conda|mamba)/;
const ADD_SITES = `
import site, sys
print("import site; " + "; ".join("site.addsitedir(%a)" % it for it in sys.path if it.endswith("-packages")))
`;

export const programsOf = (root: string): string => path.join(root, IS_WINDOWS ? 'Scripts' : 'bin');

const pythonOf = (root: string) =>
  [programsOf(root), root].map((it) => findProgram(path.join(it, 'python'), root)).find(Boolean);

/** The folder of the user's virtual or conda environment, whether it was activated or only put on PATH. */
export function activeEnvironment(): string | undefined {
  const { VIRTUAL_ENV, CONDA_PREFIX } = process.env;
  if (VIRTUAL_ENV) return path.resolve(VIRTUAL_ENV);
  const python = findProgram('python', '/');
  const root = python && path.dirname(path.dirname(python));
  if (root && ['pyvenv.cfg', 'conda-meta'].some((it) => existsSync(path.join(root, it)))) return root;
  return CONDA_PREFIX ? path.resolve(CONDA_PREFIX) : undefined;
}

/** Makes `layer` afresh. False when `below` has no Python that can. */
export async function makeLayer(layer: string, below: string): Promise<boolean> {
  rmSync(layer, { recursive: true, force: true });
  const python = pythonOf(below);
  if (!python) return false;
  const script = `import sys, venv; venv.create(sys.argv[1], symlinks=sys.platform != "win32")${ADD_SITES}`;
  const { exitCode, stdout } = await runProcess(
    [python, '-I', '-c', `exec(${JSON.stringify(script)})`, layer],
    {
      cwd: below,
      timeoutMs: TIMEOUT_MS,
    },
  );
  if (exitCode !== 0 || !pythonOf(layer)) return false;
  const library = IS_WINDOWS ? 'Lib' : path.join('lib', listFolder(path.join(layer, 'lib'))[0] ?? '');
  // Python reads these files by name, and what is installed into the layer must come first.
  writeFileSync(path.join(layer, library, 'site-packages', 'zz-shardyard.pth'), stdout);
  if (!IS_WINDOWS) forwardPrograms(layer, below);
  return true;
}

/** A script's first line names the Python below, into which `pip` would then install. */
function forwardPrograms(layer: string, below: string): void {
  for (const name of listFolder(programsOf(below))) {
    const [original, forwarder] = [path.join(programsOf(below), name), path.join(programsOf(layer), name)];
    const stats = unlessMissing(() => statSync(original));
    if (existsSync(forwarder) || !stats?.isFile() || !(stats.mode & 0o111)) continue;
    const start = startOfFile(original);
    const python = shellWord(path.join(programsOf(layer), 'python'));
    // A forwarder of the layer below names the script that it runs.
    const script =
      /^#!\/bin\/sh\n# python\nexec .* -- (.*) "\$@"\n/.exec(start)?.[1] ??
      (PYTHON_SCRIPT.test(start) && !MANAGERS.test(name) ? shellWord(original) : undefined);
    const body = script ? `# python\nexec ${python} -- ${script}` : `exec ${shellWord(original)}`;
    writeFileSync(forwarder, `#!/bin/sh\n${body} "$@"\n`, { mode: 0o755 });
  }
}
