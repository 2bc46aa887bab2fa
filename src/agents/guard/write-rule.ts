import { realpathSync } from 'node:fs';
import path from 'node:path';
import { destination, pathWithin } from '../../base/files';
import { scopeMatcher, type Scope } from '../../base/glob';
import { listSome } from '../../base/text';
import { commandsIn, hasExpansion, startsWith, type CommandPrefix } from './shell';

const FILE_COMMANDS = /^(mkdir|touch|chmod|cp|mv|rm|echo|printf|cat|tee)$/;

export interface WriteRule extends Scope {
  /** The worktree. */
  root: string;
  advice: string;
  /** Commands that the project forbids, for an agent that cannot be told of them otherwise. */
  forbidden?: CommandPrefix[];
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

/** What to tell an agent that wants to run this line; undefined when it may. */
export function refusalToRun({ forbidden = [] }: WriteRule, line: string): string | undefined {
  const words = commandsIn(line).find((command) => forbidden.some((prefix) => startsWith(command, prefix)));
  return words && `Not run: the project's rules forbid "${words.join(' ')}".`;
}

/** Whether a line only handles files, of which none is outside the worktree and at least one is in scope. */
export function writesInScope(rule: WriteRule, line: string, cwd = rule.root): boolean {
  const root = realpathSync.native(rule.root);
  const commands = commandsIn(line);
  if (hasExpansion(line) || !commands.every(([program = '']) => FILE_COMMANDS.test(program))) return false;
  const named = commands
    .flatMap((words) => words.slice(1))
    .map((word) => pathWithin(root, destination(path.resolve(cwd, word))));
  const allowed = scopeMatcher(rule);
  const leadsToScope = (file: string) => allowed(file) || rule.allow.some((it) => it.startsWith(`${file}/`));
  return (
    named.every((file) => file && !/^\.git(\/|$)/.test(file)) &&
    named.some((file) => file && leadsToScope(file))
  );
}
