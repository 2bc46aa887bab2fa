import { parseGlob, type GlobToken } from '../../base/glob';
import type { AgentCall } from '../adapter';

/** JSON's strings, numbers and lists are TOML's too. */
export const rule = (fields: Record<string, unknown>) =>
  ['[[rule]]', ...Object.entries(fields).map(([key, value]) => `${key} = ${JSON.stringify(value)}`), ''].join(
    '\n',
  );

/** The "plan" mode is no substitute: unattended, the model can leave it and write. */
export const READ_ONLY_POLICY = [
  rule({ toolName: '*', decision: 'deny', priority: 998 }),
  rule({
    toolName: ['read_file', 'list_directory', 'glob', 'grep_search'],
    decision: 'allow',
    priority: 999,
  }),
].join('');

const MAX_PREFIX_RULES = 300;
const WILDCARDS = { one: '[^/"]', segment: '[^/"]*', anything: '[^"]*', folders: '(|[^"]*/)' };

/** Patterns are matched against the tool's arguments as JSON. */
const inJson = (text: string) => JSON.stringify(text).slice(1, -1);
const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|-]/g, '\\$&');

const patternOf = (tokens: GlobToken[]) =>
  tokens
    .map((token) => (token.kind === 'literal' ? escaped(inJson(token.char)) : WILDCARDS[token.kind]))
    .join('');

/** What every path that fits the glob starts with. For a single file, that includes the closing quote. */
function startOf(tokens: GlobToken[]): string {
  let start = '';
  for (const token of tokens) {
    if (token.kind !== 'literal') return start;
    start += inJson(token.char);
  }
  return `${start}"`;
}

/** Patterns for text that begins with none of `starts`. Gemini's patterns have no negative lookahead. */
function departuresFrom(starts: string[]): string[] {
  const following = new Map<string, Set<string>>([['', new Set()]]);
  for (const start of starts) {
    let prefix = '';
    for (const char of start) {
      following.set(prefix, (following.get(prefix) ?? new Set<string>()).add(char));
      prefix += char;
    }
  }
  return [...following]
    .filter(([prefix]) => !starts.some((start) => prefix.startsWith(start)))
    .sort(([a], [b]) => a.length - b.length)
    .slice(0, MAX_PREFIX_RULES)
    .map(([prefix, chars]) => `${escaped(prefix)}[^\\x00${escaped([...chars].join(''))}]`);
}

/**
 * Refuses a file tool whose path is denied, or starts as no allowed path does; the scope gate judges the rest.
 * It holds only refusals, so a rule that Gemini cannot load blocks nothing, and none overrides the user's own.
 */
export function scopePolicy({ allow, deny, advice }: NonNullable<AgentCall['scope']>, cwd: string): string {
  const root = escaped(inJson(`${cwd}/`));
  // macOS takes both Unicode forms of a name for one file.
  const spellings = new Set(allow.flatMap((glob) => [glob, glob.normalize('NFC'), glob.normalize('NFD')]));
  const starts = [...spellings].flatMap(parseGlob).map(startOf);
  const denied = deny.flatMap(parseGlob);
  const patterns = [
    ...departuresFrom(starts).map((pattern) => `(${root}|\\./)${pattern}`),
    ...departuresFrom([...starts, '/', './', '../']),
    ...denied.map((tokens) => `${root}${patternOf(tokens)}"`),
    // Unanchored, a glob that starts with a wildcard could match the worktree's own path.
    ...denied.filter(([first]) => first?.kind === 'literal').map((tokens) => `(|\\./)${patternOf(tokens)}"`),
  ];
  const refusal = (pattern: string) =>
    rule({
      toolName: ['write_file', 'replace'],
      argsPattern: `\\x00"file_path":"${pattern}`,
      decision: 'deny',
      priority: 999,
      denyMessage: `This file is outside the job's scope. ${advice}`,
    });
  return patterns.map(refusal).join('');
}
