import { clip } from '../../base/text';
import { withoutUndefined } from '../../base/values';
import type { Job } from '../manifest';
import { sourceOf, type MarkdownDocument } from '../markdown/blocks';
import { toGlob } from '../markdown/task-scope';
import type { TrackedFiles } from '../tracked-files';
import { allSteps, type Group } from './groups';
import type { Item } from './items';

const MAX_TITLE = 100;

/** Makes the jobs of one task list, each with an id of its own. */
export class JobMaker {
  private readonly repeats = new Map<string, number>();

  constructor(
    private readonly document: MarkdownDocument,
    private readonly tracked: TrackedFiles,
  ) {}

  finished(item: Item, writes: string[]): Job {
    return { ...this.start(item, item.title, writes), done: true };
  }

  open(group: Group, writes: string[]): Job {
    const { phase, steps } = group;
    const members = allSteps(group);
    const [first = steps[0]] = members;
    const leadsPhase = first.kind === 'parent' && members.length > first.item.children.length;
    const more = steps.length > 1 && !leadsPhase ? ` (and ${steps.length - 1} more)` : '';
    const lead = leadsPhase ? first : steps[0];
    const reads = members.flatMap((step) => step.reads).filter((path) => !writes.includes(path));
    const isCheck = steps[0].kind === 'check';
    const body = [
      phase.title && `Part of: ${phase.title}`,
      sourceOf(this.document, phase.notes),
      members.map(({ item }) => sourceOf(this.document, item.blocks)).join('\n'),
    ];
    return withoutUndefined({
      ...this.start(lead.item, clip(lead.item.title, MAX_TITLE - more.length) + more, writes),
      line: first.item.line,
      read_allowed: this.globs([...new Set(reads)]),
      body: body.filter(Boolean).join('\n\n'),
      check: isCheck || undefined,
      verify: isCheck ? steps[0].verify : undefined,
      task_lines: members.map(({ item }) => item.line),
    });
  }

  private globs(paths: string[]): string[] {
    return paths.map((path) => toGlob(path, this.tracked));
  }

  private start({ label, line }: Item, title: string, writes: string[]): Job {
    const name = label.startsWith('t') ? label : `task-${label || 'unnumbered'}`;
    const nth = (this.repeats.get(name) ?? 0) + 1;
    this.repeats.set(name, nth);
    return {
      id: nth === 1 ? name : `${name}-${nth}`,
      title: clip(title, MAX_TITLE) || name,
      line,
      done: false,
      depends_on: [],
      reasons: {},
      write_allowed: this.globs(writes),
      deny: [],
      read_allowed: [],
      acceptance: [],
    };
  }
}
