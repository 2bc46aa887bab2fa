import { oneLine } from '../../../base/text';
import type { ShownJob, Span } from '../protocol';
import { Axis } from './axis';
import { element, styled } from './dom';
import { JobList, type Scene } from './job-list';
import type { Size } from './layout';
import type { Interval } from './measures';
import { key, pathKey, stateBadge } from './parts';
import type { View } from './viewport';
import { ACTIVITIES, describeSpan, duration, noteOf } from './words';

/** Below this width a job's name goes above its bars, which then have the whole width. */
const NARROW = 640;
const MAX_LABEL_PIXELS = 450;
const TICK_PIXELS = 80;

/** The stylesheet hides a caption that its bar is too short for. */
function captionOf({ kind, attempt, start, end }: Span): string {
  if (kind === 'agent') return attempt > 1 ? `attempt ${attempt}` : '';
  return kind === 'decision' ? duration(end - start) : '';
}

/** "waiting" and "waits for api" read as "waiting for api". */
const noteBesideState = (job: ShownJob) => noteOf(job).replace(/^wait(s|ing) /, '');

export class TimelineView implements View {
  readonly list = new JobList();
  fixedWidth = 0;
  readonly zoomsDown = false;
  private readonly corner = element('div', { class: 'label' });
  private readonly ruler = element('div', { class: 'track' });
  /** Lines and bands behind all rows, which tie the bars to the ruler. */
  private readonly backdrop = element('div', { class: 'backdrop', 'aria-hidden': 'true' });
  readonly canvas = element(
    'div',
    { class: 'chart' },
    element('div', { class: 'ruler', 'aria-hidden': 'true' }, this.corner, this.ruler),
    this.backdrop,
    this.list.root,
  );
  private axis = new Axis([]);
  private scale = '';
  private ids: string[] = [];

  draw(scene: Scene): void {
    const spans = [...scene.jobs.values()].flatMap((job) => job.spans);
    const earlier = this.scale;
    this.ids = [...scene.jobs.keys()];
    this.axis = new Axis(spans);
    // Bars keep their places as the axis grows, unless there is a pause to move them.
    this.scale = String(this.axis.pauses.map(({ end }) => this.axis.place(end)));
    styled(this.canvas, { total: this.axis.length });
    this.canvas.classList.toggle('unstarted', spans.length === 0);
    this.corner.textContent = spans.length > 0 ? 'Time since dispatch' : 'No job has started yet.';
    this.list.draw(scene, (job) => this.rowOf(job), this.scale !== earlier);
  }

  legend({ jobs, path }: Scene): HTMLElement[] {
    const spans = [...jobs.values()].flatMap((job) => job.spans);
    const kinds = new Set(spans.map((it) => (it.failed ? 'failed' : it.kind)));
    const paused = this.axis.pauses.reduce((sum, { start, end }) => sum + end - start, 0);
    return [
      ...[...ACTIVITIES, ['failed', 'failed'] as const]
        .filter(([kind]) => kinds.has(kind))
        .map(([kind, name]) => key(`bar ${kind}`, name)),
      ...(paused > 0 ? [key('pause', `${duration(paused)} with no job at work, shortened`)] : []),
      ...pathKey(path, 'diamond'),
    ];
  }

  resized({ width }: Size): void {
    this.fixedWidth = width < NARROW ? 0 : Math.min(MAX_LABEL_PIXELS, Math.round(width * 0.48));
    this.canvas.classList.toggle('narrow', width < NARROW);
    styled(this.canvas, { label: this.fixedWidth });
  }

  zooms() {
    return { whole: 1, most: 64 };
  }

  zoomed(zoom: number, width: number): void {
    const { axis } = this;
    const most = Math.max(2, ((width - this.fixedWidth) * zoom) / TICK_PIXELS);
    const ticks = axis.length > 1 ? axis.ticks(most) : [];
    const marks = (labelOf: (time: number) => string) => [
      ...axis.pauses.map((pause) => {
        const title = `No job worked for ${duration(pause.end - pause.start)}`;
        return this.placed(element('span', { class: 'pause', title }), pause);
      }),
      ...ticks.map((at) =>
        this.placed(element('span', { class: 'tick' }, labelOf(at)), { start: at, end: at }),
      ),
    ];
    this.ruler.replaceChildren(...marks(duration));
    this.backdrop.replaceChildren(...marks(() => ''));
  }

  neighbour(id: string, pressed: string): string | undefined {
    if (pressed !== 'ArrowUp' && pressed !== 'ArrowDown') return undefined;
    return this.ids[this.ids.indexOf(id) + (pressed === 'ArrowUp' ? -1 : 1)];
  }

  private placed(target: HTMLElement, { start, end }: Interval): HTMLElement {
    return styled(target, { from: this.axis.place(start), to: this.axis.place(end) });
  }

  private rowOf(job: ShownJob): Node[] {
    const bars = job.spans.map((span) => {
      const attributes = { class: `bar ${span.failed ? 'failed' : span.kind}`, title: describeSpan(span) };
      const caption = captionOf(span);
      return this.placed(element('span', attributes, caption && element('span', {}, caption)), span);
    });
    return [
      element(
        'div',
        { class: 'label' },
        element('div', { class: 'title' }, job.title),
        element(
          'div',
          { class: 'line' },
          ...stateBadge(job),
          element('span', { class: 'detail' }, noteBesideState(job)),
          element('span', { class: 'id' }, oneLine(job.id)),
        ),
      ),
      element('div', { class: 'track' }, ...bars),
    ];
  }
}
