import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { parseDocument } from 'yaml';
import * as z from 'zod';
import type { Committed } from '../../base/files';
import { cleanText, listSome, paragraphs } from '../../base/text';
import type { PreparedCall, ProjectRules } from '../adapter';
import { instructionsIn, settingsIn } from './files';

const SKILLS = '.claude/skills';
const FRONT_MATTER = /^\s*---\n([^]*?)\n---/;
const WRITE_RULE = /^(Edit|Write|MultiEdit|NotebookEdit)\b/;

const rules = z.array(z.string()).optional();
const settings = z.object({ permissions: z.object({ deny: rules, ask: rules }).optional() });

/** In the project's own settings "/" is its root. In ours, that is spelled "./". */
const fromRoot = (rule: string) =>
  rule.replace(/^(Read|Edit|Write|MultiEdit|NotebookEdit|Glob|Grep)\(\/(?!\/)/, '$1(./');

/** Nobody is there to ask. Confirming a job's scope has answered for its writes. */
async function deniedIn(project: Committed): Promise<string[]> {
  const { deny = [], ask = [] } =
    (await settingsIn(project, '.claude/settings.json', settings))?.permissions ?? {};
  return [...deny, ...ask.filter((rule) => !WRITE_RULE.test(rule))].map(fromRoot);
}

async function instructions(project: Committed): Promise<string> {
  const ruleFiles = (await project.list('.claude/rules')).filter((file) => file.endsWith('.md'));
  const nested = (await project.list('')).filter((file) => /^(?!\.claude\/).+\/CLAUDE\.md$/.test(file));
  return paragraphs(
    await instructionsIn(project, ['CLAUDE.md', '.claude/CLAUDE.md', ...ruleFiles]),
    ruleFiles.length > 0 && 'A rule that lists "paths" at its top applies only to those files.',
    nested.length > 0 && `Before you work in its folder, read: ${listSome(nested, 100)}.`,
  );
}

function withoutHooks(skill: string): string {
  return cleanText(skill).replace(FRONT_MATTER, (whole, fields: string) => {
    if (!fields.includes('hooks')) return whole;
    const document = parseDocument(fields);
    if (document.errors.length > 0) return '---\n---';
    document.delete('hooks');
    return `---\n${String(document)}---`;
  });
}

/** A plugin is the one way to give Claude Code skills without the settings of their folder. */
async function skillsPlugin(project: Committed, folder: string): Promise<string | undefined> {
  const files = await project.list(SKILLS);
  if (files.length === 0) return undefined;
  const write = (name: string, content: string | Buffer, mode?: number) => {
    const file = path.join(folder, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, content, { mode });
  };
  write('.claude-plugin/plugin.json', JSON.stringify({ name: 'project' }));
  for (const file of files.filter((it) => !it.split(/[\\/]/).includes('..'))) {
    const { content, isProgram } = (await project.read(file)) ?? {};
    if (!content) continue;
    const kept = /\/skill\.md$/i.test(file) ? withoutHooks(content.toString()) : content;
    write(path.relative('.claude', file), kept, isProgram ? 0o755 : 0o644);
  }
  return folder;
}

export async function claudeRules(project: Committed, { role, folder }: PreparedCall): Promise<ProjectRules> {
  return {
    denied: await deniedIn(project),
    instructions: role === 'fact-check' ? '' : await instructions(project),
    skills: role === 'implement' ? await skillsPlugin(project, path.join(folder, 'project')) : undefined,
  };
}
