import type { Problem } from '../../../base/errors';
import { clip, listSome, oneLine } from '../../../base/text';
import { addToList } from '../../../base/values';
import { newJob, type Job, type Manifest } from '../../manifest';
import { parseMarkdown } from '../../markdown/blocks';
import { toGlob } from '../../markdown/file-list';
import { namedPathsOfEach } from '../../markdown/named-paths';
import { describeClash } from '../../partition';
import { addDependency, Precedence } from '../../precedence';
import { ScopeIndex } from '../../scope-index';
import type { TrackedFiles } from '../../tracked-files';
import { faultOfSyntax, quote } from '../../validate';
import { readingOf, refusal, refuseTooMany, warning, type Mention, type Reading, type Tick } from '../reader';

/** A task, story, issue or todo, as another tool keeps it. It becomes one job. */
export interface Item {
  id: string;
  title: string;
  line: number;
  /** Where a plan is a folder, the file that `line` is in. */
  file?: string;
  /** In the tool's own word. */
  status: string;
  body: string;
  acceptance?: string[];
  needs?: string[];
  mentionOf?: (need: string) => Mention | undefined;
  /** The line of its id or status, or of a path that it declares, where that is not `line`. */
  lineOf?: (field: 'id' | 'status' | 'write_allowed', path?: string) => number | undefined;
  /** The paths that it declares. Without any, those that `prose`, or else its whole text, names are its scope. */
  writes?: string[];
  prose?: string;
  tick: Tick;
}

interface Backlog extends Partial<Omit<Manifest, 'jobs'>> {
  items: Item[];
  /** Each item waits for the one before it, since the tool works down the list. */
  inOrder?: boolean;
  notes?: Problem[];
}

const MAX_TITLE = 100;
const EVERYWHERE = '**';

/** `dropped` work holds nothing back. `held` work, which any unknown status means too, holds back what needs it. */
export function stateOf(status: string): 'open' | 'done' | 'dropped' | 'held' {
  const word = status
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\d]/gu, '');
  if (/^(|pending|open|todo|inprogress|false)$/.test(word)) return 'open';
  if (/^(done|completed?|closed|true)$/.test(word)) return 'done';
  return /^(cancell?ed|review|manual)$/.test(word) ? 'dropped' : 'held';
}

export const section = (title: string, text: string): string =>
  text.trim() && `**${title}**\n\n${text.trim()}`;

/** The one of a file's plans that `part` names, or its only one. `kind` is the tool's word for them. */
export function choose<T extends { name: string; label: string }>(
  parts: T[],
  part: string | undefined,
  file: string,
  kind: string,
): T {
  const found =
    part === undefined
      ? parts.length === 1 && parts[0]
      : (parts.find(({ name }) => name === part) ??
        parts.find(({ name }) => name.toLowerCase() === part.toLowerCase()));
  if (found) return found;
  const choices = parts.map(({ name, label }) => ({ name, label: oneLine(label) }));
  const cause = part === undefined ? `This file has several ${kind}s` : `There is no ${kind} ${quote(part)}`;
  const listed = listSome(
    choices.map(({ name, label }) => `${name} (${clip(label, 60)})`),
    20,
  );
  const message = `${cause}. Add one to the file's name, as in "${file}#${choices[0]?.name ?? ''}": ${listed}.`;
  throw refusal(file, 1, message, { choices });
}

export function readBacklog(
  { items, inOrder, notes = [], feature, ...background }: Backlog,
  file: string,
  tracked: TrackedFiles,
): Reading {
  if (items.length === 0) throw refusal(file, 1, 'This file lists no work. Add a task to it.');
  refuseTooMany(items.length, file);
  const ids = new Set(items.map(({ id }) => id));
  const held = heldBack(items);
  const problems = [...notes];
  const sources = new Map<Job | undefined, Item>();
  let previous: Job | undefined;
  const texts = items.map((item) => ({
    blocks: item.writes?.length ? [] : parseMarkdown(proseOf(item)).blocks,
  }));
  const named = [...namedPathsOfEach(texts, '.', tracked).values()];
  const jobs = items.map((item, at) => {
    const warn = (what: string, line = item.line) =>
      problems.push({ ...warning(line, `${item.id} ${what}.`), file: item.file });
    const job = jobOf(item, item.writes?.length ? item.writes : (named[at]?.writes ?? []), tracked);
    const blocker = held.get(item.id);
    job.done = blocker !== undefined || stateOf(item.status) !== 'open';
    if (blocker) {
      const through = item.needs?.find((id) => id === blocker.id || held.get(id) === blocker) ?? '';
      warn(
        `needs ${blocker.id}, which is ${quote(blocker.status)}, so it is not run`,
        item.mentionOf?.(through)?.line,
      );
    } else if (job.done && stateOf(item.status) !== 'done')
      warn(`is ${quote(item.status)}, so it is not run`, item.lineOf?.('status'));
    for (const id of new Set(item.needs)) {
      if (ids.has(id)) job.depends_on.push(id);
      else if (!job.done)
        warn(
          `depends on ${id}, which this plan does not have, so nothing waits for it`,
          item.mentionOf?.(id)?.line,
        );
    }
    sources.set(job, item);
    if (job.done) return job;
    if (job.write_allowed.length === 0) {
      job.write_allowed = [EVERYWHERE];
      warn(
        `does not name the files it will write. It runs alone, and may write anywhere in the repository (${EVERYWHERE}). To change that, name its files in its text`,
      );
    }
    if (inOrder && previous) addDependency(job, previous.id, 'the list is worked through in order');
    return (previous = job);
  });
  orderOverlaps(jobs);
  const fields = {
    ...background,
    feature: oneLine(feature ?? ''),
    context: background.context?.trim(),
    jobs,
  };
  return {
    // A folder of plans has no one file to point to.
    ...readingOf(file, items[0]?.file ? { ...fields, plan_path: undefined } : fields, problems),
    lineOf([field, n], job) {
      const item = sources.get(job);
      const path = [...new Set(item?.writes)][Number(n)];
      return field === 'id' || field === 'write_allowed' ? item?.lineOf?.(field, path) : undefined;
    },
    mentionOf: (job, need) => sources.get(job)?.mentionOf?.(need),
    fileOf: (job) => sources.get(job)?.file,
    ticks: new Map(items.map(({ id, tick }) => [id, tick])),
  };
}

/** A title may be the start of the text, cut off in the middle of a path. */
const proseOf = ({ prose, title, body, acceptance = [] }: Item) =>
  prose ?? [body.startsWith(title) ? '' : title, body, ...acceptance].join('\n\n');

function jobOf(item: Item, writes: string[], tracked: TrackedFiles): Job {
  const { id, line, acceptance } = item;
  const title = clip(oneLine(item.title), MAX_TITLE) || id;
  const write_allowed = [...new Set(writes)].map((path) => toGlob(path, tracked));
  const body = item.body.trim() || item.title.trim() || id;
  return newJob({ id, title, line, write_allowed, acceptance, body });
}

/** The open items that cannot start, each with the item that holds it back. */
function heldBack(items: Item[]): Map<string, Item> {
  const dependents = new Map<string, Item[]>();
  for (const item of items.filter(({ status }) => stateOf(status) === 'open'))
    for (const id of item.needs ?? []) addToList(dependents, id, item);
  const roots = items.filter(({ status }) => stateOf(status) === 'held');
  const held = new Map(roots.map((item) => [item.id, item]));
  for (const [id, root] of held)
    for (const item of dependents.get(id) ?? []) if (!held.has(item.id)) held.set(item.id, root);
  for (const { id } of roots) held.delete(id);
  return held;
}

/** These tools run one item at a time, so they leave unordered two that write the same file. */
function orderOverlaps(jobs: Job[]): void {
  // The check reports a faulty pattern, which cannot be compared.
  if (jobs.some((job) => job.write_allowed.some(faultOfSyntax))) return;
  const precedence = new Precedence(jobs);
  const scopes = new ScopeIndex();
  for (const job of precedence.walk()) {
    if (job.done) continue;
    for (const other of precedence.unordered(job, scopes.add(job, precedence.only(job)))) {
      const wide = [job, other].find((it) => it.write_allowed.includes(EVERYWHERE));
      const clash = wide ? undefined : describeClash(scopes, other, job);
      if (wide) precedence.order(job, other, `${wide.id} names no files, so it runs alone`);
      else if (clash) precedence.order(job, other, `they ${clash}`);
    }
  }
}
