import { homedir, tmpdir } from 'node:os';
import path from 'node:path';
import type { Protection } from '../../base/read-only';
import type { Worktree } from '../worktree/worktree';
import { activeEnvironment } from './python-layers';

/** Variables that name a tool's downloads or state, which CI and direnv often put inside the checkout. */
export const TOOL_STATE =
  /^(XDG_\w+|(CARGO|RUSTUP|GRADLE_USER|PNPM|GEM|CODEX)_HOME|GOPATH)$|CACHE|CONFIG_DIR$/i;

/** Keeps what runs in this worktree from changing the user's checkout, git folder and Python environment. */
export function protectionFor({ workTree, origin: { repo } }: Worktree): Protection {
  const mainCheckout = path.basename(repo.commonDir) === '.git' ? [path.dirname(repo.commonDir)] : [];
  const python = activeEnvironment();
  const toolState = Object.entries(process.env).flatMap(([name, value = '']) =>
    TOOL_STATE.test(name) && path.isAbsolute(value) && path.resolve(value) !== repo.workTree ? [value] : [],
  );
  return {
    readOnly: [repo.workTree, repo.gitDir, repo.commonDir, ...mainCheckout, ...(python ? [python] : [])],
    writable: [path.dirname(workTree), homedir(), tmpdir(), ...toolState],
  };
}
