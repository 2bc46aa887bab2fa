import { posix } from 'node:path';
import { subjectOf } from '../ordering/file-cues';
import { faultOfPath, foldersAbove } from '../patterns';
import { TrackedFiles } from '../tracked-files';
import { faultOfSyntax } from '../validate';
import { itemsAfter, labelled, plain, type Block } from './blocks';
import { READ_NOTE, readFileList, toGlob, toPath } from './file-list';
import { writtenByCommands } from './step-writes';

export interface NamedPaths {
  writes: string[];
  reads: string[];
}

const WORD = /`([^`]+)`|(?:[\w@.*~$/\\<>[\]{}-]|(?<=\/)\([\w.-]+\)(?=\/)|:\/\/|(?<=\{[\w.,-]{1,80}),)+/g;
const EXTENSION =
  /\.([cm]?[jt]sx?|py|go|rs|rb|java|kts?|swift|php|cs|csproj|sln|c|h|[ch]pp|cc|dart|exs?|lua|scala|sh|ps1|sql|mdx?|rst|txt|json|ya?ml|toml|xml|ini|cfg|gradle|html|s?css|vue|svelte|astro|proto|prisma|graphql|tf|razor|xaml)$/i;
const AT_ROOT =
  /^(\.(env[\w.]*|\w+ignore|\w+rc(\.\w+)?|editorconfig|gitattributes|[\w-]+\.(json|ya?ml|toml))|(Docker|Make|Gem|Just)file|(README|CHANGELOG|CONTRIBUTING|CLAUDE|AGENTS)\.md|package\.json|tsconfig[\w.]*\.json|\w+\.config\.[cm]?[jt]s|(pyproject|Cargo)\.toml|go\.mod|pom\.xml|requirements[\w-]*\.txt|(docker-)?compose[\w.]*\.ya?ml)$/;
const PRODUCT =
  /(^|\/)(node|next|nuxt|vue|react|express|nest|three|chart|d3|p5|alpine|pdf|video|auth)\.js(\/|$)/i;
const USUAL_FOLDER =
  /^(src|lib|apps?|packages|tests?|docs|internal|cmd|pkg|scripts|backend|frontend|crates)\//;
const OUTSIDE = /^\/(users|home|tmp|var|etc|usr|opt|mnt|dev|api|v\d|workspaces?)\//i;
const PLANNING =
  /^(spec|plan|tasks|research|data-model|quickstart|design|requirements|proposal|constitution)\.md$/i;

const CITES =
  /\b(per|see|like|following|follows?|mirror(s|ing)?|match(es|ing)?|against|according to|based on|similar to|modell?ed on|run|execute|using|uses|reuse|reusing|read|refer to|reference|import(s|ing)?|(as|defined|described|specified|documented|listed|pattern|patterns) (in|from|by|of)|(not|n't|never) (modify|edit|touch|change)|without (changing|modifying|touching)):?( (the|existing|current))*[\s(]*$/i;
const TAKES_OUT = /\b(remove|delete|drop|move|extract|export|rename|migrate|split|strip)\b/i;
const CITING_FIELD =
  /^(requirements?|validates|spec|design|contracts?|references?|see|leverage|depend|boundary|(\w+ )?references\b|expected|must not|out of scope)/i;
/** A sentence that forbids, or that only looks at something. */
const ONLY_LOOKS = /^\W*(step \d+\W+)?(do not|don't|never|verify|confirm|check that|read|review|inspect)\b/i;
const GOES_ON_TO_WRITE = /(\b(and|then)|[,;:]) (add|create|write|update|fix|remove|document|record|save)\b/i;

/**
 * The one rule for a task with no list of files: it may write each path that it names, unless the path is
 * marked as a reference. Paths are whole, and not yet escaped. The tasks of one plan complete each other's
 * short names. `folder` holds the plan.
 */
export function namedPathsOfEach<Item extends { blocks: readonly Block[] }>(
  items: readonly Item[],
  folder: string,
  tracked: TrackedFiles,
): Map<Item, NamedPaths> {
  const spelt = new Map(items.map((item) => [item, mentions(item.blocks, tracked)]));
  const whole = [...spelt.values()].flatMap(({ writes }) => writes.filter((path) => /\/[^/*]+$/.test(path)));
  const planned = new TrackedFiles([...new Set(whole)]);
  // "patterns/" is short for the "internal/patterns/" of another task.
  const known = new Set(
    [...spelt.values()].flatMap(({ writes }) =>
      writes.filter((path) => /\/./.test(path)).flatMap(foldersAbove),
    ),
  );
  const folders = new Map([...known].map((path) => [`${posix.basename(path)}/`, path]));
  for (const path of known) folders.delete(path);
  const isUsable = (path: string) =>
    !faultOfPath(path.replace(/\/$/, '')) && !faultOfSyntax(toGlob(path, tracked));

  const complete = (path: string, others: string[]): string[] => {
    const beside = posix.join(folder, path);
    if (!tracked.has(path) && (PLANNING.test(path) || tracked.has(beside))) return [beside];
    if (path.endsWith('/') && !tracked.hasFolder(path.slice(0, -1))) return [folders.get(path) ?? path];
    if (path.includes('/')) return [path.includes('*') ? path : (tracked.complete(path) ?? path)];
    if (others.some((other) => other.endsWith(`/${path}`))) return [];
    if (tracked.has(path) || AT_ROOT.test(path)) return [path];
    const twin = others.find((other) => other.includes('/') && subjectOf(other) === subjectOf(path));
    if (twin?.endsWith('.go')) return [posix.join(posix.dirname(twin), path)];
    if (others.some((other) => other.endsWith('/'))) return [tracked.complete(path) ?? []].flat();
    return [tracked.complete(path) ?? planned.complete(path) ?? `**/${path}`];
  };
  const resolve = (paths: string[]) =>
    [...new Set(paths.flatMap((path) => complete(path, paths)))].filter(isUsable);
  return new Map(
    Array.from(spelt, ([item, named]) => {
      const writes = resolve(named.writes);
      return [item, { writes, reads: resolve(named.reads).filter((path) => !writes.includes(path)) }];
    }),
  );
}

function mentions(blocks: readonly Block[], tracked: TrackedFiles): NamedPaths {
  const listed = readFileList(blocks, tracked);
  const hasList = blocks.some(({ text }) => /^\W*files?\W*:/im.test(text)) && listed.length > 0;
  const found: NamedPaths = { writes: writtenByCommands(blocks, [], tracked), reads: [] };
  for (const { path, access } of hasList ? listed : [])
    found[access === 'read' ? 'reads' : 'writes'].push(path);

  const cited = new Set(
    blocks.flatMap((block, at) => (headsReferences(block) ? itemsAfter(blocks, at) : [])),
  );
  const fields = blocks.flatMap((block) =>
    block.kind === 'code' ? [] : block.text.split(/\n(?=[*_]|\w+:)/).map((field) => ({ block, field })),
  );
  for (const { block, field } of fields) {
    const text = field
      .replace(/^_(.*)_$/s, '$1')
      .replace(/\]\([^()\s]*\)/g, ']')
      .slice(0, 10_000);
    const onlyCites = hasList || cited.has(block) || CITING_FIELD.test(labelled(text)?.label ?? '');
    const takesOut = TAKES_OUT.test(text);
    let [end, wasRead, parent] = [0, false, ''];
    for (const { 0: word, 1: span, index } of text.matchAll(WORD)) {
      const isFolder =
        /^\w[\w./-]*\w$/.test(span ?? word) &&
        (span !== undefined || word.includes('/')) &&
        /^ (directory|folder)\b/i.test(text.slice(index + word.length, index + word.length + 12));
      const name = (span?.trim() ?? bare(word)) + (isFolder ? '/' : '');
      const path = /[./]|file$/.test(name) ? pathOf(name, span !== undefined, tracked) : undefined;
      if (!path) continue;
      const gap = text.slice(Math.max(end, index - 60), index);
      const isCited: boolean =
        CITES.test(gap) ||
        READ_NOTE.test(text.slice(index + word.length, index + word.length + 80)) ||
        onlyLooks(sentenceAt(text, index)) ||
        (/^\.\/.*\.sh$/.test(name) && !/\b(create|write|update|in|to) $/i.test(gap)) ||
        (!takesOut && /\bfrom( the)? $/i.test(gap)) ||
        (wasRead && /^(,|,? and|,? or)? $/i.test(gap)) ||
        (PLANNING.test(path) &&
          !/\b(update|create|write|edit|(document|record)\b.* in|add\b.* to) $/i.test(gap));
      // "tests/ with the folders: unit/, e2e/"
      const isInner = parent !== '' && /^[^/]+\/$/.test(path) && /[:(] ?$|^,( and)? $/.test(gap);
      found[onlyCites || isCited ? 'reads' : 'writes'].push(isInner ? parent + path : path);
      if (!isInner)
        parent =
          /^[^,.;]{0,30}[:(]/.test(text.slice(index + word.length, index + word.length + 31)) &&
          path.endsWith('/')
            ? path
            : '';
      [end, wasRead] = [index + word.length, isCited];
    }
  }
  return found;
}

/** "**References:**", with the paths in the bullets below it. */
function headsReferences({ kind, text }: Block): boolean {
  const last = plain(text.slice(text.lastIndexOf('\n') + 1));
  return kind !== 'code' && (kind === 'heading' || last.endsWith(':')) && CITING_FIELD.test(last);
}

const onlyLooks = (sentence: string) => ONLY_LOOKS.test(sentence) && !GOES_ON_TO_WRITE.test(sentence);

function sentenceAt(text: string, index: number): string {
  const [before, after] = [text.slice(Math.max(0, index - 300), index), text.slice(index, index + 300)];
  return `${before.split(/\.\s/).at(-1) ?? ''}${after.split(/\.\s/)[0] ?? ''}`;
}

const bare = (word: string) =>
  word
    .replace(/\.+$/, '')
    .replace(/^\*\*(?!\/)|(?<!\/)\*\*$/g, '')
    .replace(/^\[([^[\]]*)\]$/, '$1');

/** Prose is full of things that only look like paths: `res.ok`, "Node.js", "input/output", `/api/users`. */
function pathOf(word: string, isCode: boolean, tracked: TrackedFiles): string | undefined {
  const path = toPath(word.startsWith('/') ? fromRoot(word, tracked) : word, tracked);
  if (!path || tracked.has(path) || tracked.hasFolder(path.replace(/\/$/, ''))) return path;
  if (
    /^[~/]|\s|^[\w-]+\.(com|org|io|dev|net|in)\//.test(path) ||
    (!isCode && PRODUCT.test(path) && !/\/.*\/|\/[a-z]/.test(path))
  )
    return undefined;
  if (!path.includes('/'))
    return AT_ROOT.test(path) || (EXTENSION.test(path) && !path.startsWith('.')) ? path : undefined;
  if (/\/$|\*$|\.[a-z{][\w,}]*$/i.test(path) || AT_ROOT.test(posix.basename(path))) return path;
  return USUAL_FOLDER.test(path) && (isCode || /^src\/|\/.*\//.test(path)) ? `${path}/` : undefined;
}

/** Spec Kit asks for absolute paths, which hold the author's own folders. */
function fromRoot(word: string, tracked: TrackedFiles): string {
  const names = word.split('/').slice(1);
  if (!OUTSIDE.test(word))
    return names.length > 1 && (EXTENSION.test(word) || USUAL_FOLDER.test(word.slice(1)))
      ? word.slice(1)
      : word;
  const endings = /^\/(users|home|workspaces?)\//i.test(word)
    ? names.map((_, at) => names.slice(at).join('/')).slice(2)
    : [];
  return (
    endings.find(
      (it) => tracked.has(it) || tracked.hasFolder(it.split('/')[0] ?? '') || USUAL_FOLDER.test(it),
    ) ?? word
  );
}
