import * as z from 'zod';
import type { Committed } from '../../base/files';
import { scopeMatcher } from '../../base/glob';
import type { Permissions, ProjectRules } from '../adapter';
import { instructionsIn, settingsIn } from './files';

const FILES = ['opencode.json', 'opencode.jsonc', '.opencode/opencode.json', '.opencode/opencode.jsonc'];

const action = z.enum(['allow', 'ask', 'deny']);
const byTool = z.record(z.string(), z.union([action, z.record(z.string(), action)]));
const settings = z.object({
  permission: z.union([action.transform((all) => ({ '*': all })), byTool]).optional(),
  instructions: z.array(z.string()).default([]),
});

/** The permissions stay whole, since the last match counts and an "allow" may be the exception to a "deny". */
export async function opencodeRules(project: Committed): Promise<ProjectRules> {
  const permissions: Permissions = {};
  const globs: string[] = [];
  for (const file of FILES) {
    const { permission, instructions = [] } = (await settingsIn(project, file, settings)) ?? {};
    Object.assign(permissions, permission);
    globs.push(...instructions.filter((it) => !/^(\w+:|[~/])/.test(it)).map((it) => it.replace(/^\.\//, '')));
  }
  const more =
    globs.length > 0 ? (await project.list('')).filter(scopeMatcher({ allow: globs, deny: [] })) : [];
  return { permissions, instructions: await instructionsIn(project, ['AGENTS.md', ...more]) };
}
