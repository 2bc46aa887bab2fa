import path from 'node:path';
import { memo } from '../../base/memo';
import { gitFields, type GitPlace } from '../plumbing';

/* The user's git configuration, as a worktree's private repository has it. */

type Setting = [key: string, value?: string];

/** Git takes this for a remote helper's name, and shows it when it refuses. */
const NOWHERE = 'no-push-from-a-shardyard-job://';

const LEFT_OUT = [
  // The listing already has what these bring in.
  /^include(if)?\./,
  // They describe the user's git folder and checkout.
  /^core\.(repositoryformatversion|bare|worktree|fsmonitor|splitindex|ignorestat|sparsecheckout.*)$/,
  /^(extensions\.(?!partialclone$)|index\.sparse$|maintenance\.)/,
  // Through these, an installer or `git lfs prune` would write to the user's folders.
  /^(core\.hookspath$|hook\.|lfs\.storage$)/,
  /^(remote\..+\.(pushurl|mirror)|url\..+\.pushinsteadof|lfs\.pushurl)$/,
];

const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

function configText(settings: Setting[]): string {
  const lines = settings.map(([key, value]) => {
    const [, section = '', subsection, name = ''] = /^([^.]*)(?:\.(.*))?\.([^.]*)$/s.exec(key) ?? [];
    const header = subsection === undefined ? section : `${section} ${quoted(subsection)}`;
    return `[${header}]\n\t${name}${value === undefined ? '' : ` = ${quoted(value)}`}\n`;
  });
  return lines.join('');
}

/** Jobs that start within this time share one reading of the user's settings and refs, which saves each two processes. */
export const SHARED_READING_MS = 2000;
const knownSettings = memo<string[]>(16, SHARED_READING_MS);

async function listSettings(source: GitPlace): Promise<{ scope: string; setting: Setting }[]> {
  const list = ['config', '--list', '--show-scope', '-z'];
  const fields = await knownSettings(source.gitDir, () => gitFields(source, list));
  return fields.flatMap((scope, n) => {
    if (n % 2 === 1) return [];
    const [key = '', ...lines] = (fields[n + 1] ?? '').split('\n');
    return { scope, setting: [key, lines.length > 0 ? lines.join('\n') : undefined] };
  });
}

/** Remotes stay for fetching, which partial clones, LFS and submodules with relative addresses need. */
function withoutPushing([key, value]: Setting, checkout: string): Setting[] {
  if (!/^remote\..+\.url$/.test(key)) return [[key, value]];
  const address = value && /^\.\.?(\/|$)/.test(value) ? path.resolve(checkout, value) : value;
  return [
    [key, address],
    [key.replace(/url$/, 'pushurl'), NOWHERE],
  ];
}

/** The text of the repository's own file, and of one that stands in for the user's global file. */
export async function privateConfig(source: GitPlace, gitDir: string, commit: string) {
  const all = await listSettings(source);
  const copied = (...scopes: string[]) =>
    all
      .filter(({ scope, setting: [key] }) => scopes.includes(scope) && !LEFT_OUT.some((it) => it.test(key)))
      .flatMap(({ setting }) => withoutPushing(setting, source.workTree));
  const local: Setting[] = [
    ...copied('local', 'worktree'),
    ['core.repositoryformatversion', '1'],
    ['core.bare', 'false'],
    ['extensions.objectformat', commit.length === 40 ? 'sha1' : 'sha256'],
    ['core.logallrefupdates', 'true'],
    ['gc.auto', '0'],
    ['maintenance.auto', 'false'],
    // Every address starts with nothing, so this also stops a push that names no remote.
    [`url.${NOWHERE}.pushinsteadof`, ''],
  ];
  // Only where it must be, since pre-commit refuses to install itself when this is set.
  if (all.some(({ scope, setting: [key] }) => scope === 'system' && key === 'core.hookspath'))
    local.push(['core.hookspath', path.join(gitDir, 'hooks')]);
  return { local: configText(local), global: configText(copied('global')) };
}
