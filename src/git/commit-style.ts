import { memo } from '../base/memo';
import { readLog } from './branch-merge';
import { readBlobs } from './objects';
import type { GitPlace } from './plumbing';

/** How a repository writes the first line of a commit message. */
export interface CommitStyle {
  /** `conventional` is "fix(parser): …", and `area` is "parser: …". */
  form: 'conventional' | 'area' | 'plain';
  /** Whether the words after any prefix begin in lower case. */
  lowerCase: boolean;
  /** The types that commitlint is told to allow. */
  types?: string[];
  /** The scopes or areas in use. */
  scopes: string[];
  /** Commitlint refuses a subject that has no scope. */
  needsScope?: boolean;
  maxLength?: number;
}

export const TYPES = 'feat fix docs test refactor perf build ci chore style revert'.split(' ');
export const PREFIXED = /^(?<type>[\w./-]+)(?:\((?<scope>[^()]+)\))?!?: (?<words>\S.*)/;

const COMMITS_READ = 50;
/** Fewer commits show no habit. */
const LEAST_COMMITS = 2;
const MAJORITY = 0.6;
const COMMITLINT_LENGTH = 100;
const NO_HABIT = /^(Revert "|Merge |fixup!|squash!|v?\d+\.\d+\.\d+|init(ial commit)?$)/i;
const SCRIPTS = ['js', 'cjs', 'mjs', 'ts', 'cts', 'mts'];
const COMMITLINT_FILES = [
  '.commitlintrc',
  ...['json', 'yaml', 'yml', ...SCRIPTS].map((it) => `.commitlintrc.${it}`),
  ...SCRIPTS.map((it) => `commitlint.config.${it}`),
];

/** The text of commitlint's settings. They may be a program, which is not run. */
async function commitlintSettings(place: GitPlace, commit: string): Promise<string | undefined> {
  const names = ['package.json', ...COMMITLINT_FILES].map((it) => `${commit}:${it}`);
  const [manifest, ...files] = await readBlobs(place, names);
  return files.find(Boolean)?.toString() ?? /"commitlint"\s*:\s*\{[^]*/.exec(String(manifest))?.[0];
}

/** The value of a rule such as `'type-enum': [2, 'always', ['a', 'b']]`, in JSON, JavaScript or YAML. */
function ruleValue(settings: string, rule: string): string[] | undefined {
  const start = String.raw`${rule}['"]?\s*:[\s[-]*(?:2|\w+\.Error)[\s,'"-]+always['"]?[\s,-]*`;
  const [, value] =
    new RegExp(start + String.raw`(\[[^\]]*\]|\d+|[\w'"-]+(?:\s+- [\w'"-]+)*)`).exec(settings) ?? [];
  return value?.replace(/(\/\/|#).*/g, '').match(/\w[\w/-]*/g) ?? undefined;
}

const known = memo<CommitStyle>(4);

/** From commitlint's settings at `commit`, or else from the commits up to it. */
export const commitStyleAt = (place: GitPlace, commit: string): Promise<CommitStyle> =>
  known(commit, async () => {
    const [log, settings] = await Promise.all([
      readLog(place, [commit], [`-${COMMITS_READ}`, '--no-merges']),
      commitlintSettings(place, commit),
    ]);
    const subjects = log.map((it) => it.subject).filter((it) => !NO_HABIT.test(it));
    const isUsual = ({ length }: unknown[]) =>
      length >= LEAST_COMMITS && length >= subjects.length * MAJORITY;
    const prefixed = subjects.map((it) => PREFIXED.exec(it)?.groups).filter((it) => it !== undefined);
    const typed = prefixed.filter(({ type = '' }) => TYPES.includes(type));
    const words = subjects.map((it) => PREFIXED.exec(it)?.groups?.words ?? it);
    const lowerCase = isUsual(words.filter((it) => /^\p{Ll}/u.test(it)));
    const scopes = [...new Set(typed.flatMap((it) => it.scope ?? []))];
    if (settings && /conventional|angular|type-enum/.test(settings))
      return {
        form: 'conventional',
        lowerCase: ruleValue(settings, 'subject-case')?.[0] !== 'sentence-case',
        types: ruleValue(settings, 'type-enum'),
        scopes: ruleValue(settings, 'scope-enum') ?? scopes,
        needsScope: /scope-empty['"]?\s*:[\s[-]*2[\s,'"-]+never/.test(settings),
        maxLength: Number(ruleValue(settings, 'header-max-length')?.[0] ?? COMMITLINT_LENGTH),
      };
    if (isUsual(typed)) return { form: 'conventional', lowerCase, scopes };
    // A ticket's number is no area.
    const areas = prefixed.flatMap(({ type = '' }) => (/^[A-Z]+-\d+$/.test(type) ? [] : type));
    return { form: isUsual(areas) ? 'area' : 'plain', lowerCase, scopes: [...new Set(areas)] };
  });
