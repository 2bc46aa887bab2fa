import type { ShownJob } from '../protocol';
import { element } from './dom';
import type { CriticalPath } from './measures';
import type { Shape } from './shape';
import { detailOf, factsOf, joined, nameOf } from './words';

export interface Scene {
  /** In the manifest's order. A job that has not changed is the same object as before. */
  jobs: ReadonlyMap<string, ShownJob>;
  /** The same object until a job or dependency comes or goes. */
  shape: Shape;
  path: CriticalPath;
}

/** The jobs of one view, as a list box with one tab stop. Only those that changed are drawn again. */
export class JobList {
  readonly root = element('div', { role: 'listbox', 'aria-label': 'Jobs', class: 'jobs' });
  private readonly items = new Map<string, { option: HTMLElement; job?: ShownJob; critical?: boolean }>();
  private marked?: HTMLElement;

  optionOf(id: string | undefined): HTMLElement | undefined {
    return id === undefined ? undefined : this.items.get(id)?.option;
  }

  draw(scene: Scene, contentOf: (job: ShownJob) => Node[], all = false): void {
    for (const [id, { option }] of this.items) {
      if (scene.jobs.has(id)) continue;
      option.remove();
      this.items.delete(id);
    }
    const path = new Set(scene.path.ids);
    let next = this.root.firstElementChild;
    for (const [id, job] of scene.jobs) {
      const item = this.items.get(id) ?? {
        option: element('div', { role: 'option', tabindex: '-1', 'aria-selected': 'false', 'data-job': id }),
      };
      const { option } = item;
      if (option === next) next = option.nextElementSibling;
      else this.root.insertBefore(option, next);
      const critical = path.has(id);
      if (!all && item.job === job && item.critical === critical) continue;
      this.items.set(id, { option, job, critical });
      option.className = `job ${job.status}${critical ? ' critical' : ''}`;
      option.title = joined('\n', nameOf(job), detailOf(job));
      option.ariaLabel = `${nameOf(job)}, ${factsOf(job, critical).replaceAll(' · ', ', ')}`;
      option.replaceChildren(...contentOf(job));
    }
  }

  /** With no job chosen, Tab stops at the first. */
  mark(id: string | undefined): void {
    if (this.marked) Object.assign(this.marked, { tabIndex: -1, ariaSelected: 'false' });
    const chosen = this.optionOf(id);
    this.marked = chosen ?? (this.root.firstElementChild as HTMLElement | null) ?? undefined;
    if (this.marked) Object.assign(this.marked, { tabIndex: 0, ariaSelected: String(!!chosen) });
  }
}
