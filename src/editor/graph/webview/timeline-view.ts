import type { ShownJob } from '../protocol';
import { Axis } from './axis';
import { element, styled } from './dom';
import { JobList, type Scene } from './job-list';
import { savingOf, type Interval } from './measures';
import type { View } from './viewport';
import { ACTIVITIES, describeSpan, duration, nameOf, SIGNS, stateOf } from './words';

const LABEL_PIXELS = 300;
const TICK_PIXELS = 80;

export class TimelineView implements View {
  readonly list = new JobList();
  readonly legend = [
    ...[...ACTIVITIES].map(([kind, name]) =>
      element('span', {}, element('i', { class: `bar ${kind}` }), name),
    ),
    element('span', {}, '✕ failed'),
    element('span', {}, '◆ critical path'),
  ];
  readonly fixedWidth = LABEL_PIXELS;
  readonly zoomsDown = false;
  private readonly ruler = element('div', { class: 'track' });
  private readonly comparison = element('div', { class: 'comparison', 'aria-hidden': 'true' });
  readonly canvas = styled(
    element(
      'div',
      { class: 'chart' },
      this.comparison,
      element(
        'div',
        { class: 'ruler', 'aria-hidden': 'true' },
        element('div', { class: 'label' }),
        this.ruler,
      ),
      this.list.root,
    ),
    { label: LABEL_PIXELS },
  );
  private axis = new Axis([]);
  private scale = '';
  private ids: string[] = [];

  draw(scene: Scene): void {
    const jobs = [...scene.jobs.values()];
    const earlier = this.scale;
    this.ids = [...scene.jobs.keys()];
    this.axis = new Axis(jobs.flatMap((job) => job.spans));
    // Bars keep their places as the axis grows, unless there is a pause to move them.
    this.scale = String(this.axis.pauses.map(({ end }) => this.axis.place(end)));
    styled(this.canvas, { total: this.axis.length });
    this.list.draw(scene, (job) => this.rowOf(job), this.scale !== earlier);
    this.compare(jobs);
  }

  zooms() {
    return { whole: 1, first: 1, most: 64 };
  }

  zoomed(zoom: number, width: number): void {
    const { axis } = this;
    const ticks =
      axis.length > 1 ? axis.ticks(Math.max(2, ((width - LABEL_PIXELS) * zoom) / TICK_PIXELS)) : [];
    this.ruler.replaceChildren(
      ...axis.pauses.map((pause) => {
        const title = `No job worked for ${duration(pause.end - pause.start)}`;
        return this.placed(element('span', { class: 'pause', title }, '⋯'), pause);
      }),
      ...ticks.map((at) =>
        this.placed(element('span', { class: 'tick' }, duration(at)), { start: at, end: at }),
      ),
    );
  }

  neighbour(id: string, key: string): string | undefined {
    if (key !== 'ArrowUp' && key !== 'ArrowDown') return undefined;
    return this.ids[this.ids.indexOf(id) + (key === 'ArrowUp' ? -1 : 1)];
  }

  private placed(target: HTMLElement, { start, end }: Interval): HTMLElement {
    return styled(target, { from: this.axis.place(start), to: this.axis.place(end) });
  }

  private rowOf(job: ShownJob): Node[] {
    const bars = job.spans.map((span) => {
      const text = span.failed ? '✕' : span.kind === 'agent' ? String(span.attempt) : '';
      const attributes = {
        class: `bar ${span.kind}${span.failed ? ' failed' : ''}`,
        title: describeSpan(span),
      };
      return this.placed(element('span', attributes, text), span);
    });
    return [
      element(
        'div',
        { class: 'label line' },
        element('span', { class: 'sign' }, SIGNS[job.status]),
        element('span', { class: 'name' }, nameOf(job)),
        element('span', { class: 'quiet' }, stateOf(job)),
      ),
      element('div', { class: 'track' }, ...bars),
    ];
  }

  private compare(jobs: ShownJob[]): void {
    const { inSequence, taken } = savingOf(jobs);
    if (taken === 0) {
      this.comparison.replaceChildren('No job has worked yet.');
      return;
    }
    const row = (name: string, time: number) => [
      element('span', {}, name),
      element('span', {}, duration(time)),
      styled(element('span', { class: 'total' }), { share: time / inSequence }),
    ];
    this.comparison.replaceChildren(...row('Work in this run', taken), ...row('In sequence', inSequence));
  }
}
