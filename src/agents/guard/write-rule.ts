import { realpathSync } from 'node:fs';
import path from 'node:path';
import { destination, pathWithin } from '../../base/files';
import { scopeMatcher, type Scope } from '../../base/glob';
import { listSome } from '../../base/text';

export interface WriteRule extends Scope {
  /** The worktree. */
  root: string;
  advice: string;
}

/** What to tell an agent that wants to write these files; undefined when it may. */
export function refusalToWrite(rule: WriteRule, files: string[], cwd = rule.root): string | undefined {
  const root = realpathSync.native(rule.root);
  const allowed = scopeMatcher(rule);
  const refused = files.flatMap((file) => {
    const inside = pathWithin(root, destination(path.resolve(cwd, file)));
    return inside !== undefined && allowed(inside) ? [] : (inside ?? file);
  });
  if (refused.length === 0) return undefined;
  const except = rule.deny.length > 0 ? `, except ${listSome(rule.deny, 30)}` : '';
  return (
    `Not written: ${listSome(refused)}. That is outside this job's scope, which is ` +
    `${listSome(rule.allow, 30) || 'empty'}${except}. ${rule.advice}`
  );
}
