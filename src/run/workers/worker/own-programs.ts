import { existsSync } from 'node:fs';
import path from 'node:path';
import { located, type Backend } from '../../../agents/backends';
import { SetupError } from '../../../base/errors';
import { whereSought } from '../../../base/programs';
import type { Linter } from '../../../gates/linters';

/* A request names programs as the runner's machine has them. These find them on the worker. */

export function ownBackend(backend: Backend): Backend {
  const [wanted = '', ...args] = backend.command;
  const bare = path.basename(wanted);
  // A file of the repository, which is run from the worktree.
  if (wanted !== bare && !path.isAbsolute(wanted)) return backend;
  const found = located(backend, '/') ?? located({ ...backend, command: [bare, ...args] }, '/');
  if (found) return found;
  throw new SetupError(
    `Backend "${backend.name}" runs ${bare}, which ${whereSought(bare, '/')}. Install it on every worker of the queue.`,
  );
}

export function ownTool<T extends Pick<Linter, 'programs' | 'packages' | 'isNodeScript'>>(tool: T): T {
  const { programs, packages, isNodeScript } = tool;
  const onPath = isNodeScript
    ? []
    : programs.filter((it) => path.isAbsolute(it)).map((it) => path.basename(it));
  return {
    ...tool,
    programs: [...new Set([...programs, ...onPath])],
    packages: packages && existsSync(packages.checkout) ? packages : undefined,
  };
}
