import { count, listSome, paragraphs } from '../../../base/text';
import { addToList } from '../../../base/values';
import { reach } from '../../graph';
import { refuseTooMany, warning, type Mention, type Reader } from '../reader';
import { choose, readBacklog, section, stateOf, type Item } from './items';
import { readJsonLines, type Entry } from './json-entry';

const NO_EPIC = 'no-epic';

/** The issues.jsonl of beads. It is a whole backlog, so a run takes one epic of it. */
export const beads: Reader = {
  format: 'beads',
  recognizes: (text, file) =>
    /(^|\/)\.beads\/[^/]*\.jsonl$|issues\.jsonl$/i.test(file) || /^\s*\{[^\n]*"issue_type"\s*:/.test(text),
  read(text, file, tracked, _, part) {
    const entries = readJsonLines(text, file);
    refuseTooMany(entries.length, file);
    const issues = new Issues(entries);
    const parts = issues.parts(part);
    const chosen = parts.length > 0 || part !== undefined ? choose(parts, part, file, 'epic') : undefined;
    const members = chosen?.members ?? issues.work;
    const all = reach(members, (id) =>
      issues.isOpen(id) ? issues.needsOf(id).filter((it) => issues.isOpen(it)) : [],
    );
    const added = [...all].slice(members.length);
    const message = `Also in this run, because its issues are blocked by them: ${listSome(added)}.`;
    const notes = added.length > 0 ? [warning(1, message)] : [];
    const items = issues.work.filter((id) => all.has(id)).flatMap((id) => issues.itemOf(id, all) ?? []);
    const epic = chosen && issues.byId.get(chosen.name);
    const backlog = {
      feature: epic?.text('title') ?? 'open issues',
      context: epic && textOf(epic),
      items,
      notes,
    };
    return { ...readBacklog(backlog, file, tracked), part: chosen?.name };
  },
};

const textOf = (issue: Entry) =>
  paragraphs(
    issue.text('description'),
    section('Design', issue.text('design')),
    section('Notes', issue.text('notes')),
  );

const isOfType = (link: Entry, type: string) => (link.text('type').toLowerCase() || 'blocks') === type;

const linksOf = (issue: Entry | undefined, type: string) =>
  (issue?.objects('dependencies') ?? [])
    .filter((link) => isOfType(link, type))
    .map((link) => link.text('depends_on_id'));

class Issues {
  readonly byId: Map<string, Entry>;
  /** All but the epics that have issues of their own, most urgent first. */
  readonly work: string[];
  private readonly parents = new Map<string, string[]>();
  private readonly children = new Map<string, string[]>();

  constructor(entries: Entry[]) {
    // A deleted issue stays in the file as a tombstone, and lines of another `_type` are no issues.
    const live = entries.filter(
      (it) => it.text('status') !== 'tombstone' && /^(issue)?$/.test(it.text('_type')),
    );
    this.byId = new Map(live.map((issue) => [issue.required('id'), issue]));
    const link = (type: string, isParent: (id: string) => boolean) => {
      for (const [id, issue] of this.byId)
        for (const parent of linksOf(issue, type).filter(isParent)) {
          addToList(this.parents, id, parent);
          addToList(this.children, parent, id);
        }
    };
    link('parent-child', (id) => this.byId.has(id));
    // `bd dep add ISSUE EPIC` makes a blocker, but an epic with no children holds the issues that it blocks.
    const bare = new Set([...this.byId.keys()].filter((id) => this.isEpic(id) && !this.children.has(id)));
    link('blocks', (id) => bare.has(id));
    const ranks = new Map(
      [...this.byId].map(([id, it]) => [id, Number(/\d/.exec(it.text('priority'))?.[0] ?? 2)]),
    );
    this.work = [...this.byId.keys()]
      .filter((id) => !this.isGroup(id))
      .sort((a, b) => (ranks.get(a) ?? 0) - (ranks.get(b) ?? 0));
  }

  isOpen(id: string): boolean {
    return this.byId.has(id) && stateOf(this.byId.get(id)?.text('status') ?? '') !== 'done';
  }

  /** The epics with open work, and the open issues outside them. An epic that is `named` may be finished. */
  parts(named?: string) {
    const part = (name: string, title: string, members: string[]) => {
      const open = members.filter((id) => this.isOpen(id)).length;
      return open > 0 || name === named
        ? [{ name, label: `${title}, ${count(open, 'open issue')}`, members }]
        : [];
    };
    const epics = [...this.byId].flatMap(([id, epic]) =>
      this.isGroup(id) ? part(id, epic.text('title'), this.workIn(id)) : [],
    );
    if (epics.length === 0 && named === undefined) return [];
    const taken = new Set(epics.flatMap(({ members }) => members));
    const loose = this.work.filter((id) => !taken.has(id) && this.isOpen(id));
    return [...epics, ...part(NO_EPIC, 'in no epic', loose)];
  }

  /** What blocks an issue or anything above it, and its own children. */
  needsOf(id: string): string[] {
    const above = reach([id], (it) => this.parents.get(it));
    const blockers = [...above].flatMap((it) => linksOf(this.byId.get(it), 'blocks'));
    return [...blockers.filter((it) => !above.has(it)), ...(this.children.get(id) ?? [])]
      .flatMap((it) => (this.isGroup(it) ? this.workIn(it) : it))
      .filter((it) => it !== id);
  }

  itemOf(id: string, listed: ReadonlySet<string>): Item | undefined {
    const issue = this.byId.get(id);
    return (
      issue && {
        id,
        title: issue.text('title'),
        line: issue.line,
        status: issue.text('status'),
        body: textOf(issue),
        acceptance: issue.texts('acceptance_criteria'),
        needs: this.isOpen(id) ? this.needsOf(id).filter((it) => listed.has(it) || !this.byId.has(it)) : [],
        mentionOf: (need) => this.mentionOf(id, need),
        tick: { edits: [issue.set('status', 'closed')] },
      }
    );
  }

  /** The link may belong to an issue above this one, and name an epic that holds the need. */
  private mentionOf(id: string, need: string): Mention | undefined {
    const above = reach([id], (it) => this.parents.get(it));
    const blocks = (link: Entry) => {
      const blocker = link.text('depends_on_id');
      const named = this.isGroup(blocker) ? this.workIn(blocker) : [blocker];
      return isOfType(link, 'blocks') && !above.has(blocker) && named.includes(need);
    };
    return [...above].map((it) => this.byId.get(it)?.mention('dependencies', blocks)).find(Boolean);
  }

  private isEpic(id: string): boolean {
    return this.byId.get(id)?.text('issue_type').toLowerCase() === 'epic';
  }

  private isGroup(id: string): boolean {
    return this.children.has(id) && this.isEpic(id);
  }

  private workIn(epic: string): string[] {
    return [...reach([epic], (it) => this.children.get(it))].filter((id) => !this.isGroup(id));
  }
}
