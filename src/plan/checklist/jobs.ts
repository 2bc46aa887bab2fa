import { clip } from '../../base/text';
import { newJob, unusedId, type Job } from '../manifest';
import { sourceOf, type MarkdownDocument } from '../markdown/blocks';
import { toGlob } from '../markdown/file-list';
import type { TrackedFiles } from '../tracked-files';
import { allSteps, type Group } from './groups';
import type { Item } from './items';

const MAX_TITLE = 100;

/** Makes the jobs of one task list, each with an id of its own. */
export class JobMaker {
  private readonly ids = new Set<string>();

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
    return newJob({
      ...this.start(lead.item, clip(lead.item.title, MAX_TITLE - more.length) + more, writes),
      line: first.item.line,
      read_allowed: this.globs([...new Set(reads)]),
      body: body.filter(Boolean).join('\n\n'),
      check: isCheck,
      verify: isCheck ? steps[0].verify : undefined,
      task_lines: members.map(({ item }) => item.line),
    });
  }

  private globs(paths: string[]): string[] {
    return paths.map((path) => toGlob(path, this.tracked));
  }

  private start({ label, line }: Item, title: string, writes: string[]): Job {
    const name = label.startsWith('t') ? label : `task-${label || 'unnumbered'}`;
    const id = unusedId(name, this.ids);
    return newJob({ id, title: clip(title, MAX_TITLE) || name, line, write_allowed: this.globs(writes) });
  }
}
