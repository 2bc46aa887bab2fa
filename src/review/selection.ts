import { globMatcher } from '../base/glob';
import type { FileChange } from './change';
import { DEFAULT_RULES } from './default-rules';
import { RULES_FILE, type ReviewRules } from './rules';

const TOKEN_CEILING = 64_000;

const EXCLUSIONS = {
  binary: 'it is not text',
  user_exclude: `it matches "exclude" in ${RULES_FILE}`,
  generated_path: 'its path is that of a generated file',
  deleted: 'it was deleted',
  too_large: `its diff is over ${TOKEN_CEILING} tokens`,
};
type Exclusion = keyof typeof EXCLUSIONS;

export interface FileDecision {
  path: string;
  status: FileChange['status'];
  reason: Exclusion | 'none';
  /** The gate that decided. */
  gate: Exclusion | 'user_include' | 'passed';
  est_tokens: number;
  /** The reason in words; only for an excluded file. */
  detail?: string;
}

export interface Selection {
  per_file_token_ceiling: number;
  selected: FileDecision[];
  excluded: FileDecision[];
}

export interface RuleGroup {
  group_id: number;
  source: 'project' | 'default';
  pattern: string;
  rule: string;
  files: string[];
}

const tokensOf = (diff: string) => Math.ceil(diff.length / 4);

export function selectFiles(changes: readonly FileChange[], rules: ReviewRules): Selection {
  const isExcluded = globMatcher(rules.exclude);
  const isIncluded = globMatcher(rules.include);
  const isGenerated = globMatcher(rules.generated_paths);
  function gateOf({ path, status, binary, diff }: FileChange): FileDecision['gate'] {
    if (binary) return 'binary';
    if (isExcluded(path)) return 'user_exclude';
    if (isIncluded(path)) return 'user_include';
    if (isGenerated(path)) return 'generated_path';
    if (status === 'deleted') return 'deleted';
    return tokensOf(diff) > TOKEN_CEILING ? 'too_large' : 'passed';
  }
  function decide(change: FileChange, gate = gateOf(change)): FileDecision {
    const facts = { path: change.path, status: change.status, gate, est_tokens: tokensOf(change.diff) };
    return gate === 'passed' || gate === 'user_include'
      ? { ...facts, reason: 'none' }
      : { ...facts, reason: gate, detail: EXCLUSIONS[gate] };
  }
  const decisions = changes.flatMap((change) => {
    const decision = decide(change);
    const { from: path } = change;
    if (path === undefined || decision.reason === 'none' || decide({ ...change, path }).reason !== 'none')
      return decision;
    // A move that no reviewer is shown still takes a file away from the code that uses it.
    return [decision, decide({ ...change, path, status: 'deleted' }, 'deleted')];
  });
  return {
    per_file_token_ceiling: TOKEN_CEILING,
    selected: decisions.filter((it) => it.reason === 'none'),
    excluded: decisions.filter((it) => it.reason !== 'none'),
  };
}

/** Each file goes to the first rule that matches it. Patterns with the same words share a group. */
export function groupByRule(files: readonly string[], { rules }: ReviewRules): RuleGroup[] {
  const groups = new Map<string, RuleGroup>();
  let left = files;
  for (const [at, { path: pattern, rule }] of [...rules, ...DEFAULT_RULES].entries()) {
    const matches = globMatcher([pattern]);
    const matched = left.filter(matches);
    if (matched.length === 0) continue;
    left = left.filter((file) => !matches(file));
    const source = at < rules.length ? 'project' : 'default';
    const group = groups.get(rule) ?? { group_id: groups.size + 1, source, pattern, rule, files: [] };
    groups.set(rule, {
      ...group,
      pattern: groups.has(rule) ? `{${group.pattern},${pattern}}` : pattern,
      files: [...group.files, ...matched],
    });
  }
  return [...groups.values()];
}
