import { existsSync } from 'node:fs';
import path from 'node:path';
import { pathWithin } from '../../base/files';
import { tryJson } from '../../base/json';
import { runProcess } from '../../base/process';
import { findProgram } from '../../base/programs';
import type { Repository } from '../repository';

/* After `pip install -e .`, Python imports the user's checkout from anywhere, so tests would pass on the wrong code. */

const SCRIPT = `
import json, os, sys
found = list(sys.path)
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        found += [os.path.dirname(folder) for folder in getattr(module, "MAPPING", {}).values()]
print(json.dumps([os.path.realpath(it) for it in found if it and not it.startswith(sys.prefix)]))
`;
const PROJECT_FILES = ['pyproject.toml', 'setup.py', 'setup.cfg'];

const known = new WeakMap<Repository, Promise<string[]>>();

async function askPython({ workTree }: Repository): Promise<string[]> {
  const isInUse = process.env.VIRTUAL_ENV ?? process.env.CONDA_PREFIX ?? process.env.PYTHONPATH;
  if (!isInUse && !PROJECT_FILES.some((name) => existsSync(path.join(workTree, name)))) return [];
  // A virtual environment on Windows has no python3, so that name would lead to another Python.
  const names = process.platform === 'win32' ? ['python'] : ['python3', 'python'];
  const python = names.map((name) => findProgram(name, workTree)).find(Boolean);
  if (!python) return [];
  // Not in the checkout, from where it would import any file that is named like a module.
  const { stdout } = await runProcess([python, '-c', `exec(${JSON.stringify(SCRIPT)})`], {
    cwd: path.dirname(python),
    timeoutMs: 60_000,
  });
  const folders = tryJson(stdout);
  return Array.isArray(folders) ? folders.flatMap((it) => pathWithin(workTree, String(it)) ?? []) : [];
}

/** The folders of the checkout, from its root, that Python imports from wherever it runs. */
export function importedFolders(repo: Repository): Promise<string[]> {
  const folders = known.get(repo) ?? askPython(repo);
  known.set(repo, folders);
  return folders;
}
