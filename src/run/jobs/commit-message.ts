import { posix } from 'node:path';
import { paragraphs } from '../../base/text';
import { commitStyleAt, PREFIXED, TYPES, type CommitStyle } from '../../git/commit-style';
import type { Repository } from '../../git/repository';
import { isLockfile, isPackageManifest } from '../../plan/lockfiles';
import type { DispatchedState } from '../model/state';
import { cutAtWord, lowerFirst } from '../model/fixes/fix-subject';

/* Puts a commit message into the form that the repository uses. */

const TYPE_OF_FILES: [string, (file: string) => boolean][] = [
  ['docs', (file) => /\.(mdx?|rst|adoc)$|^docs?\//i.test(file)],
  ['test', (file) => /(^|\/)(_*tests?_*|spec|e2e)\/|[._](test|spec)\.\w+$|(^|\/)test_/.test(file)],
  ['ci', (file) => /^\.(github\/workflows|circleci|gitlab-ci)/.test(file)],
  ['build', (file) => isLockfile(file) || isPackageManifest(file)],
];

const TYPE_OF_VERB: [string, RegExp][] = [
  ['fix', /^(fix|correct|repair|resolve|prevent)\b/i],
  ['refactor', /^(refactor|rename|move|extract|simplify|split|clean up)\b/i],
  ['perf', /^(speed up|optimi[sz]e)\b/i],
  ['chore', /^(drop|undo|remove|bump|upgrade|update the work)\b/i],
];

function typeOf({ types = TYPES }: CommitStyle, words: string, files: readonly string[]): string {
  const fitting = [
    ...TYPE_OF_FILES.filter(([, fits]) => files.length > 0 && files.every(fits)),
    ...TYPE_OF_VERB.filter(([, verb]) => verb.test(words)),
  ].map(([type]) => type);
  return [...fitting, 'feat', 'feature', 'chore'].find((it) => types.includes(it)) ?? types[0] ?? 'feat';
}

/** The scope in use that the most files are named after, if at least half are. Else their folder, if one is needed. */
function scopeOf({ scopes, form, needsScope }: CommitStyle, files: readonly string[]): string | undefined {
  const share = (scope: string) =>
    files.filter((it) => `/${it.replace(/\.[^/]*$/, '')}/`.includes(`/${scope}/`)).length;
  const [best] = scopes.toSorted((a, b) => share(b) - share(a) || b.length - a.length);
  if (best && files.length > 0 && share(best) * 2 >= files.length) return best;
  if (needsScope && best) return best;
  const { dir, name } = posix.parse(files[0] ?? 'all');
  const area = dir === '' || dir === 'src' ? name : posix.basename(dir);
  return needsScope || form === 'area' ? area.replace(/[^\w.-]/g, '') || 'all' : undefined;
}

/** The subject of a fix, as Shardyard words it. */
const OWN_FIX = /^Fix: /;

function restyled(style: CommitStyle, subject: string, files: readonly string[]): string {
  const { form, lowerCase, types = TYPES } = style;
  const given = OWN_FIX.test(subject) ? undefined : PREFIXED.exec(subject)?.groups;
  if (form === 'plain' && !lowerCase) return subject;
  if (given && (form !== 'conventional' || types.includes(given.type ?? ''))) return subject;
  const bare = TYPES.includes(given?.type ?? '') ? (given?.words ?? subject) : subject;
  const cased = (words: string) => (lowerCase ? lowerFirst(words) : words).replace(/\.$/, '');
  if (form === 'plain') return cased(bare);
  const scope = scopeOf(style, files);
  if (form === 'area') return `${scope ?? ''}: ${cased(bare)}`;
  const type = OWN_FIX.test(bare) && types.includes('fix') ? 'fix' : typeOf(style, bare, files);
  // "fix: fix the parser" would say it twice.
  const words = type === 'fix' ? bare.replace(/^fix:? (?=\S)/i, '') : bare;
  return `${type}${scope ? `(${scope})` : ''}: ${cased(words)}`;
}

/** `files` are those that the commit changes. A subject that has the form already is left as it is. */
export function inStyle(style: CommitStyle, message: string, files: readonly string[] = []): string {
  const [first = '', ...rest] = message.split('\n');
  const subject = restyled(style, first, files);
  const cut = cutAtWord(subject, style.maxLength ?? Infinity);
  if (cut === subject) return [subject, ...rest].join('\n');
  return paragraphs(cut, `…${subject.slice(cut.length).trim()}`, rest.join('\n').trim());
}

export const styledMessage = async (
  repo: Repository,
  { base }: DispatchedState,
  message: string,
  files?: readonly string[],
): Promise<string> => inStyle(await commitStyleAt(repo, base), message, files);
