import * as z from 'zod';
import type { Committed } from '../../base/files';
import type { ProjectRules } from '../adapter';
import { rule } from '../adapters/gemini-policy';
import { settingsIn, textOf } from './files';

const settings = z.object({ tools: z.object({ exclude: z.array(z.string()).optional() }).optional() });

/** An entry is a tool, or the shell with the start of a command in brackets. */
function refusalOf(excluded: string): string {
  const [, tool = excluded, commandPrefix] = /^(\w+)\((.+)\)$/.exec(excluded) ?? [];
  const what = commandPrefix ? { toolName: 'run_shell_command', commandPrefix } : { toolName: tool };
  return rule({ ...what, decision: 'deny', priority: 999 });
}

/** Each is a policy rule. One that allows is left out: at our tier it would override the user's own. */
export async function geminiRules(project: Committed): Promise<ProjectRules> {
  const excluded = (await settingsIn(project, '.gemini/settings.json', settings))?.tools?.exclude ?? [];
  const denied = excluded.map(refusalOf);
  for (const file of await project.list('.gemini/policies')) {
    const tables = file.endsWith('.toml') ? (await textOf(project, file))?.split(/^(?=\s*\[\[)/m) : [];
    const refusals = tables?.filter((it) => /^\s*decision\s*=\s*["']deny["']/m.test(it)) ?? [];
    denied.push(...refusals.map((it) => `${it}\n`));
  }
  return { denied };
}
