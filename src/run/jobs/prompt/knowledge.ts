import path from 'node:path';
import { stemmer } from 'stemmer';
import { memo } from '../../../base/memo';
import { clip, oneLine, unbroken } from '../../../base/text';
import { upFrom } from '../../../gates/folders';
import { blobSizes, listEntries, readBlobs } from '../../../git/objects';
import type { Repository } from '../../../git/repository';
import { SYMLINK } from '../../../git/trees';
import type { Job } from '../../../plan/manifest';

const GUIDE = /(^|\/)AGENTS\.md$/i;
const PAGE = /\.(mdx?|markdown|rst|adoc|txt)$/i;
const GUIDE_CHARS = 6000;
const MAX_GUIDES = 6;
const LISTED_PAGES = 12;
const LINE_CHARS = 160;
/** Files beyond these two limits are known by their names alone. */
const PAGES_READ = 500;
const MAX_BYTES = 256 * 1024;

interface Page {
  file: string;
  title: string;
  words: Set<string>;
}

interface Index {
  /** By folder. */
  guides: Map<string, { file: string; text: string }>;
  pages: Page[];
}

const known = memo<Index>(1);

/** What the repository tells those who work on this job's files. Jobs at one commit share one reading of it. */
export async function knowledgeNote(
  repo: Repository,
  commit: string,
  job: Job,
  docsFolder: string,
): Promise<string> {
  const key = JSON.stringify([repo.gitDir, commit, docsFolder]);
  try {
    const index = await known(key, () => readIndex(repo, commit, docsFolder));
    return [...quoteGuides(index, job), ...listPages(index, job)].join('\n\n');
  } catch {
    // A job can do without the note, and the next one tries again.
    return '';
  }
}

async function readIndex(repo: Repository, commit: string, docsFolder: string): Promise<Index> {
  const prefix = path.posix.join(docsFolder, '/').replace(/^\.?\//, '');
  const entries = await listEntries(repo, commit);
  const read = async (some: typeof entries) => {
    const sizes = await blobSizes(
      repo,
      some.map((it) => it.oid),
    );
    const small = some.filter((it) => (sizes.get(it.oid) ?? Infinity) <= MAX_BYTES);
    const oids = small.map((it) => it.oid);
    const texts = (await readBlobs(repo, oids)).map((blob) => new TextDecoder().decode(blob));
    return new Map(small.map((it, n) => [it.path, texts[n]?.replace(/\r\n?/g, '\n').trim()]));
  };
  const guides = entries.filter((it) => GUIDE.test(it.path));
  const pages = entries.filter(
    (it) => it.path.startsWith(prefix) && PAGE.test(it.path) && !GUIDE.test(it.path),
  );
  const texts = await read([...guides, ...pages.slice(0, PAGES_READ)]);

  const index: Index = {
    guides: new Map(),
    pages: pages.map(({ path: file }) => readPage(file, texts.get(file))),
  };
  for (const { path: file, mode } of guides) {
    const folder = path.posix.dirname(file);
    let text = texts.get(file) ?? 'It is too long to quote. Read it yourself.';
    // AGENTS.md is often a link to another tool's file.
    if (mode === SYMLINK) {
      const target = path.posix.join(folder, text);
      text = (await read(entries.filter((it) => it.path === target))).get(target) ?? '';
    }
    if (text) index.guides.set(folder, { file, text });
  }
  return index;
}

function readPage(file: string, text = ''): Page {
  const prose = text.replace(/^(```|~~~)[^]*?^\1/gm, '');
  const headings = Array.from(
    prose.matchAll(/^(?:#+|=+|title:)[ \t]+(.+)|^(\w.*)\n={3,}$/gm),
    (match) => match[1] ?? match[2] ?? '',
  );
  return { file, title: oneLine(headings[0] ?? ''), words: wordsOf([file.replace(PAGE, ''), ...headings]) };
}

function wordsOf(texts: string[]): Set<string> {
  const words = texts.join(' ').match(/\p{Lu}?\p{Ll}{2,}|\p{L}{2,}/gu) ?? [];
  return new Set([...new Set(words)].map((word) => stemmer(word)));
}

/** Nearest first, since a folder's own guide overrides those above it. Short guides leave their room to long ones. */
function quoteGuides({ guides }: Index, job: Job): string[] {
  const fixedParts = job.write_allowed.map((glob) => path.posix.join('/', glob.replace(/[*?{].*/s, '_')));
  const folders = new Set(['.', ...fixedParts.flatMap((it) => upFrom(it.replace(/^\/|\/$/g, '') || '.'))]);
  const above = [...folders]
    .sort((a, b) => upFrom(b).length - upFrom(a).length)
    .flatMap((folder) => guides.get(folder) ?? []);
  const chosen = above.filter((_, n) => n < MAX_GUIDES - 1 || n === above.length - 1);
  const quotes = new Map<string, string>();
  let room = GUIDE_CHARS;
  for (const { file, text } of chosen.toSorted((a, b) => a.text.length - b.text.length)) {
    const share = Math.floor(room / (chosen.length - quotes.size));
    quotes.set(file, text.length > share ? `${clip(text, share)}\n(Read the file for the rest.)` : text);
    room -= Math.min(share, text.length);
  }
  return chosen.map(({ file }) => `From ${clip(unbroken(file), LINE_CHARS)}:\n\n${quotes.get(file) ?? ''}`);
}

/** A word counts for more the fewer pages have it. */
function listPages({ pages }: Index, job: Job): string[] {
  if (pages.length === 0) return [];
  const scores = new Map<Page, number>();
  const text = [job.title, ...job.write_allowed, ...job.acceptance, clip(job.body ?? '', 2000)];
  for (const word of wordsOf(text)) {
    const having = pages.filter((page) => page.words.has(word));
    for (const page of having)
      scores.set(page, (scores.get(page) ?? 0) + Math.log(pages.length / having.length));
  }
  const lines = pages
    .toSorted((a, b) => (scores.get(b) ?? 0) - (scores.get(a) ?? 0))
    .slice(0, LISTED_PAGES)
    .map(({ file, title }) => clip(`- ${unbroken(file)}${title && `: ${title}`}`, LINE_CHARS));
  if (pages.length > lines.length) lines.push(`- and ${pages.length - lines.length} more`);
  return [`Documents in the repository, most relevant first:\n\n${lines.join('\n')}`];
}
