import { oneLine } from '../../../base/text';
import type { ShownJob } from '../protocol';
import { MIN_CARD_WIDTH, type Content } from './card';
import { element, styled, textWidth } from './dom';
import { gridOf } from './grid';
import { JobList, type Scene } from './job-list';
import { layOut, type Arrow, type Point, type Size } from './layout';
import { key, pathKey, stateBadge } from './parts';
import type { View } from './viewport';
import { noteOf } from './words';

const SVG = 'http://www.w3.org/2000/svg';
const SCROLLBAR = 12;
const ARROW_KINDS = [
  ['needs', 'must land first'],
  ['uses', 'may start before it lands'],
  ['parents', 'delegated a part'],
] as const;
/** What a key means in a graph that flows downwards, said of one that flows across. */
const TURNED: Record<string, string> = {
  ArrowUp: 'ArrowLeft',
  ArrowDown: 'ArrowRight',
  ArrowLeft: 'ArrowUp',
  ArrowRight: 'ArrowDown',
};

/** All arrows of one kind are one element, since there may be thousands. */
function arrowLayer(...kinds: string[]) {
  const path = document.createElementNS(SVG, 'path');
  path.classList.add(...kinds);
  const show = (arrows: Arrow[]) => {
    const data = arrows.map((it) => it.path).join('');
    if (path.getAttribute('d') !== data) path.setAttribute('d', data);
  };
  return { path, show };
}

const cardOf = (job: ShownJob) => [
  element('div', { class: 'line' }, ...stateBadge(job), element('span', { class: 'id' }, oneLine(job.id))),
  element('div', { class: 'title' }, job.title),
  element('div', { class: 'detail' }, noteOf(job)),
];

/** What a running job says changes too often to size the cards by. */
function detailLinesOf(job: ShownJob): number {
  const note = noteOf(job);
  if (job.status === 'planned' || (note === '' && !job.open)) return 0;
  return job.status !== 'running' && textWidth(note) > MIN_CARD_WIDTH ? 2 : 1;
}

export class GraphView implements View {
  readonly list = new JobList();
  readonly canvas = element('div', { class: 'dag' });
  readonly fixedWidth = 0;
  readonly zoomsDown = true;
  private readonly layers = {
    critical: arrowLayer('critical'),
    needs: arrowLayer('needs'),
    parents: arrowLayer('parents'),
    uses: arrowLayer('uses'),
    chosen: arrowLayer('chosen'),
  };
  private scene?: Scene;
  private choice?: string;
  private grid = gridOf(new Map());
  private content: Content = { titleWidth: 0, detailLines: 0 };
  private layout = layOut(this.grid, { width: 1, height: 1 }, this.content);
  /** What the layout was made for, but for the grid. */
  private fitted?: string;

  constructor() {
    const svg = document.createElementNS(SVG, 'svg');
    svg.ariaHidden = 'true';
    svg.append(...Object.values(this.layers).map((it) => it.path));
    this.canvas.append(element('div', { class: 'sheet' }, svg, this.list.root));
  }

  draw(scene: Scene): void {
    this.scene = scene;
    this.list.draw(scene, cardOf);
    if (scene.shape !== this.grid.shape) [this.grid, this.fitted] = [gridOf(scene.shape), undefined];
    const jobs = [...scene.jobs.values()];
    this.content = {
      titleWidth: jobs.reduce((most, { title }) => Math.max(most, textWidth(title)), 0),
      detailLines: jobs.reduce((most, job) => Math.max(most, detailLinesOf(job)), 0),
    };
    this.drawArrows();
  }

  legend({ shape, path }: Scene): HTMLElement[] {
    const kinds = new Set([...shape].flatMap(([to, all]) => all.map((from) => this.kindOf({ from, to }))));
    const used = ARROW_KINDS.filter(([kind]) => kinds.has(kind));
    return [...used.map(([kind, text]) => key(`stroke ${kind}`, text)), ...pathKey(path, 'stroke critical')];
  }

  resized({ width, height }: Size): void {
    const fitted = JSON.stringify([width, height, this.content]);
    if (fitted === this.fitted) return;
    this.fitted = fitted;
    this.layout = layOut(this.grid, { width: width - SCROLLBAR, height }, this.content);
    const { card, places, flow } = this.layout;
    this.canvas.dataset.flow = flow;
    styled(this.canvas, {
      width: this.layout.width,
      height: this.layout.height,
      'card-width': card.width,
      'card-height': card.height,
      'detail-lines': card.detailLines,
      'title-lines': card.titleLines,
    });
    for (const [id, { x, y }] of places) {
      const option = this.list.optionOf(id);
      if (option) styled(option, { x, y });
    }
    this.drawArrows();
    this.chosen(this.choice);
  }

  zooms({ width, height }: Size) {
    return { whole: Math.min(1, width / this.layout.width, height / this.layout.height), most: 2.5 };
  }

  chosen(id: string | undefined): void {
    this.choice = id;
    this.layers.chosen.show(this.layout.arrows.filter(({ from, to }) => from === id || to === id));
  }

  /** The keys along the flow follow an arrow if there is one. The others go through every job, rank by rank. */
  neighbour(id: string, pressed: string): string | undefined {
    const { places, arrows, flow } = this.layout;
    const way = flow === 'down' ? TURNED[pressed] : pressed;
    const all = [...places]
      .map(([job, { x, y }]) => (flow === 'down' ? { job, x: y, y: x } : { job, x, y }))
      .sort((a, b) => a.x - b.x || a.y - b.y);
    const at = all.findIndex((it) => it.job === id);
    if (way === 'ArrowUp' || way === 'ArrowDown') return all[at + (way === 'ArrowUp' ? -1 : 1)]?.job;
    const { x = 0, y = 0 } = all[at] ?? {};
    const [near, far] = way === 'ArrowLeft' ? (['to', 'from'] as const) : (['from', 'to'] as const);
    const linked = new Set(arrows.filter((it) => it[near] === id).map((it) => it[far]));
    const choices = all.filter((it) =>
      linked.size > 0 ? linked.has(it.job) : way === 'ArrowLeft' ? it.x < x : it.x > x,
    );
    const distance = (it: Point) => Math.hypot(it.x - x, it.y - y);
    return choices.sort((a, b) => distance(a) - distance(b))[0]?.job;
  }

  private kindOf({ from, to }: Pick<Arrow, 'from' | 'to'>) {
    const { parent, onlyUses } = this.scene?.jobs.get(to) ?? {};
    return onlyUses?.includes(from) ? 'uses' : parent === from ? 'parents' : 'needs';
  }

  private drawArrows(): void {
    const { arrows } = this.layout;
    const critical = this.scene?.path.ids ?? [];
    const before = new Map(critical.map((id, at) => [id, critical[at - 1]]));
    for (const [kind] of ARROW_KINDS) this.layers[kind].show(arrows.filter((it) => this.kindOf(it) === kind));
    this.layers.critical.show(arrows.filter(({ from, to }) => before.get(to) === from));
  }
}
