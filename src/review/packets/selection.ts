import { globMatcher } from '../../base/glob';
import type { FileChange } from './change';
import { DEFAULT_RULES } from './default-rules';
import { RULES_FILE, type ReviewRules } from './rules';

/** A long source file is split over several prompts. Data of that length is not worth paying to have read. */
const TOKEN_CEILING = 500_000;
const DATA_TOKEN_CEILING = 64_000;
const DATA_FILE = /\.(txt|log|[ct]sv|(geo|nd)?json|jsonl|har|xml|svg|map)$/i;

const EXCLUSIONS = {
  binary: 'it is not text',
  user_exclude: `it matches "exclude" in ${RULES_FILE}`,
  generated_path: 'its path is that of a generated file',
  too_large: 'it is too large',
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

/** What the rules make of a path, whatever the file holds. */
function gateByPath(rules: ReviewRules): (path: string) => FileDecision['gate'] {
  const isExcluded = globMatcher(rules.exclude);
  const isIncluded = globMatcher(rules.include);
  const isGenerated = globMatcher(rules.generated_paths);
  return (path) => {
    if (isExcluded(path)) return 'user_exclude';
    if (isIncluded(path)) return 'user_include';
    return isGenerated(path) ? 'generated_path' : 'passed';
  };
}

export function selectFiles(changes: readonly FileChange[], rules: ReviewRules): Selection {
  const byPath = gateByPath(rules);
  function gateOf({ path, binary, huge, diff }: FileChange): FileDecision['gate'] {
    if (binary) return huge ? 'too_large' : 'binary';
    const gate = byPath(path);
    const ceiling = DATA_FILE.test(path) ? DATA_TOKEN_CEILING : TOKEN_CEILING;
    return gate === 'passed' && tokensOf(diff) > ceiling ? 'too_large' : gate;
  }
  function decide(change: FileChange): FileDecision {
    const gate = gateOf(change);
    const facts = { path: change.path, status: change.status, gate, est_tokens: tokensOf(change.diff) };
    return gate === 'passed' || gate === 'user_include'
      ? { ...facts, reason: 'none' }
      : { ...facts, reason: gate, detail: EXCLUSIONS[gate] };
  }
  const decisions = changes.map(decide);
  return {
    per_file_token_ceiling: TOKEN_CEILING,
    selected: decisions.filter((it) => it.reason === 'none'),
    excluded: decisions.filter((it) => it.reason !== 'none'),
  };
}

/** A move to where reviewers do not look still takes a file away from its users, so it shows as a deletion. */
export function hidesFile(rules: ReviewRules): (from: string, to: string) => boolean {
  const byPath = gateByPath(rules);
  const isShown = (path: string) => !(byPath(path) in EXCLUSIONS);
  return (from, to) => isShown(from) && !isShown(to);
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
