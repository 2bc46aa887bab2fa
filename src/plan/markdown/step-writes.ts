import { posix } from 'node:path';
import { faultOfPath } from '../patterns';
import type { TrackedFiles } from '../tracked-files';
import type { Block } from './blocks';
import { toPath } from './file-list';
import { commandsOf, isGit, type ShellCommand } from './shell';

const VERB = 'create|write|modify|edit|update|rewrite|replace|implement|delete|remove|extend|add';
const START = String.raw`(?:^|[.:;,] |\*\* ?|\b(?:and|then) )`;

/** "Create `a.ts`", "Add the type to `a.ts`" and "In `a.ts`, add". */
const WRITTEN = [
  new RegExp(
    `${START}(?:${VERB})(?: (?:a|an|the|new|empty|test|file)){0,4}:? \`([^\`]+)\`(?! (?:to|in|into|from|with) \`)`,
    'gim',
  ),
  new RegExp(
    `${START}(?:add|append|write|save|implement|create|put)\\b(?:(?!\\b(?:like|as|from|see|following|match\\w*)\\b)(?:\`[^\`]*\`|[^.\`\n(])){0,80}? (?:to|in|into|at) \`([^\`]+)\``,
    'gim',
  ),
  new RegExp(
    `${START}in \`([^\`]+)\`[^.\n]{0,60}?[,:] (?:${VERB}|change|insert|append|export|import)\\b`,
    'gim',
  ),
];
const FILE_COMMENT = /^(?:\/\/|#|--) (?:file: )?(\S+\/\S+\.\w+)\n/i;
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

/** Files that the steps say to write. They may be spelt from any folder. */
export function writtenInProse(blocks: readonly Block[], tracked: TrackedFiles): string[] {
  const words = blocks.flatMap(({ kind, text }) => {
    if (kind === 'code') return FILE_COMMENT.exec(text)?.[1] ?? [];
    return text.includes('`')
      ? WRITTEN.flatMap((form) => Array.from(text.matchAll(form), ([, word = '']) => word))
      : [];
  });
  return words
    .map((word) => toPath(word, tracked))
    .filter(isInside)
    .filter((path) => tracked.has(path) || (SOURCE_NAME.test(path) && /\.\w+$|file$/.test(path)));
}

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
  return program === 'rm' ? operands.filter((word) => tracked.has(word)) : [];
}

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
