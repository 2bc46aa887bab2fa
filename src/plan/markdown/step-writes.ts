import { posix } from 'node:path';
import { faultOfPath } from '../patterns';
import type { TrackedFiles } from '../tracked-files';
import type { Block } from './blocks';
import { toPath } from './file-list';
import { commandsOf, isGit, type ShellCommand } from './shell';

const SOURCE_NAME =
  /\/|^\.|\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|php|cs|c|h|cpp|sh|sql|md|txt|json|ya?ml|toml|html|s?css|vue)$|file$/;

const ADDS_PACKAGE: [RegExp, string][] = [
  [/^(npm (i|install|uninstall)|(pnpm|yarn|bun) (add|remove))$/, 'package.json'],
  [/^(uv|poetry|pdm) (add|remove)$/, 'pyproject.toml'],
  [/^cargo (add|remove)$/, 'Cargo.toml'],
  [/^go get$/, 'go.mod'],
  [/^bundle add$/, 'Gemfile'],
  [/^composer require$/, 'composer.json'],
];

const isInside = (path: string | undefined): path is string =>
  path !== undefined && !/[$~]/.test(path.charAt(0)) && !faultOfPath(path.replace(/\/$/, ''));

/** What `cat >`, `touch`, `cp`, `mv` and `rm` change. Scratch files of a trial are not the task's work. */
function writtenByShell({ words: [program, ...rest], input }: ShellCommand, tracked: TrackedFiles): string[] {
  const operands = rest.filter((word) => !word.startsWith('-'));
  const isSource = (word: string) =>
    SOURCE_NAME.test(word) && /\.\w+$/.test(word) && !/\*|(^|[/.])(te?mp|bak|env|log)\b/.test(word);
  if (program === 'cat' && input !== undefined)
    return [/^>>? ?(\S+)$/.exec(rest.join(' '))?.[1] ?? ''].filter(isSource);
  if (program === 'touch') return operands.filter((word) => isSource(word) && !tracked.has(word));
  if (program === 'cp') return operands.slice(-1).filter(isSource);
  if (program === 'mv') return operands.every(isSource) ? operands : [];
  return program === 'rm'
    ? operands.filter((word) => tracked.has(word) || tracked.hasFolder(word.replace(/\/$/, '')))
    : [];
}

/** The folders that these commands remove, with all that is in them. */
export const removedFolders = (blocks: readonly Block[], tracked: TrackedFiles): string[] =>
  blocks
    .flatMap(commandsOf)
    .filter((command) => command.words[0] === 'rm' || isGit(command, 'rm'))
    .flatMap(({ words }) => words.slice(1).map((word) => posix.normalize(word).replace(/\/$/, '')))
    .filter((word) => word !== 'rm' && tracked.hasFolder(word))
    .map((folder) => `${folder}/`);

/** Files that commands write, stage, move or remove, and the manifests of the packages they add. */
export function writtenByCommands(
  blocks: readonly Block[],
  delivery: ShellCommand[],
  tracked: TrackedFiles,
): string[] {
  const typed = blocks.map(commandsOf).filter((script) => !script.some((command) => isGit(command, 'init')));
  return [...typed, delivery].flatMap((script) => {
    let folder = '';
    return script.flatMap((command) => {
      const operands = command.words.slice(2).filter((word) => !word.startsWith('-'));
      const [program, target = ''] = command.words;
      if (program === 'cd')
        folder = /^[/~$"]/.test(target) ? (script === delivery ? '' : '..') : posix.join(folder, target);
      const verb = command.words.slice(0, 2).join(' ');
      const addsPackage =
        operands.length > 0 && !command.words.some((word) => /^(-g|--global|--filter|-w)/.test(word));
      const manifest = addsPackage ? ADDS_PACKAGE.find(([form]) => form.test(verb))?.[1] : undefined;
      const stages = isGit(command, 'rm', 'mv') || (script === delivery && isGit(command, 'add'));
      const named = stages ? operands : manifest ? [manifest] : writtenByShell(command, tracked);
      const words = named.filter((word) => !/^<.*>$|[$>]/.test(word));
      return words
        .map((word) => (/^[/~]/.test(word) ? undefined : toPath(posix.join(folder, word), tracked)))
        .filter(isInside);
    });
  });
}
