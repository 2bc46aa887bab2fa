import JSON5 from 'json5';
import * as z from 'zod';
import type { Committed } from '../../base/files';
import { hasShell, type PreparedCall, type ProjectRules } from '../adapter';
import type { CommandPrefix } from '../guard/shell';
import { instructionsIn, textOf, unreadable } from './files';

const STRING_OR_COMMENT = /("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|#.*/g;
const PATTERN = /\bpattern\s*=\s*(\[[^]*?\])\s*(?:,\s*\w+\s*=|,?\s*\))/;
const prefix = z.array(z.union([z.string(), z.array(z.string())])).min(1);

/** Nobody is there to answer a rule that prompts, so it forbids too. */
function forbiddenIn(file: string, text: string): CommandPrefix[] {
  const rules = text.replace(STRING_OR_COMMENT, '$1').split(/\bprefix_rule\s*\(/);
  return rules
    .filter((rule) => /\bdecision\s*=\s*["'](forbidden|prompt)["']/.test(rule))
    .map((rule) => {
      try {
        return prefix.parse(JSON5.parse(PATTERN.exec(rule)?.[1] ?? ''));
      } catch {
        throw unreadable(file, 'Write each "pattern" as a plain list of words');
      }
    });
}

export async function codexRules(project: Committed, call: PreparedCall): Promise<ProjectRules> {
  if (!hasShell(call)) return {};
  const forbidden: CommandPrefix[] = [];
  for (const file of await project.list('.codex/rules'))
    if (file.endsWith('.rules')) forbidden.push(...forbiddenIn(file, (await textOf(project, file)) ?? ''));
  const instructions =
    (await instructionsIn(project, ['AGENTS.override.md'])) || (await instructionsIn(project, ['AGENTS.md']));
  return { forbidden, instructions };
}
