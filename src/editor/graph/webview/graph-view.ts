import { oneLine } from '../../../base/text';
import type { ShownJob } from '../protocol';
import { element, styled } from './dom';
import { JobList, type Scene } from './job-list';
import { CARD, layOut, type Arrow, type Layout } from './layout';
import type { Shape } from './shape';
import type { View } from './viewport';
import { SIGNS, stateOf } from './words';

const READABLE_ZOOM = 0.6;
const SVG = 'http://www.w3.org/2000/svg';

/** All arrows of one kind are one element, since there may be thousands. */
function arrowLayer(kind: string) {
  const path = document.createElementNS(SVG, 'path');
  path.classList.add(kind);
  const show = (arrows: Arrow[]) => {
    const data = arrows.map((it) => it.path).join('');
    if (path.getAttribute('d') !== data) path.setAttribute('d', data);
  };
  return { path, show };
}

const cardOf = (job: ShownJob) => [
  element(
    'div',
    { class: 'line' },
    element('span', { class: 'sign' }, SIGNS[job.status]),
    element('span', { class: 'name' }, job.title),
  ),
  element('div', { class: 'line quiet' }, element('span', { class: 'name' }, oneLine(job.id))),
  element('div', { class: 'line quiet' }, element('span', { class: 'name' }, stateOf(job))),
];

export class GraphView implements View {
  readonly list = new JobList();
  readonly canvas = styled(element('div', { class: 'dag' }), {
    'card-width': CARD.width,
    'card-height': CARD.height,
  });
  readonly legend = [
    element('span', {}, element('i', { class: 'stroke' }), 'must land first'),
    element('span', {}, element('i', { class: 'stroke uses' }), 'may start before it lands'),
    element('span', {}, element('i', { class: 'stroke critical' }), '◆ critical path'),
  ];
  readonly fixedWidth = 0;
  readonly zoomsDown = true;
  private readonly layers = {
    needs: arrowLayer('needs'),
    parents: arrowLayer('parents'),
    uses: arrowLayer('uses'),
    critical: arrowLayer('critical'),
    chosen: arrowLayer('chosen'),
  };
  private shape?: Shape;
  private layout: Layout = { width: 1, height: 1, places: new Map(), arrows: [] };

  constructor() {
    const svg = document.createElementNS(SVG, 'svg');
    svg.ariaHidden = 'true';
    svg.append(...Object.values(this.layers).map((it) => it.path));
    this.canvas.append(element('div', { class: 'sheet' }, svg, this.list.root));
  }

  draw(scene: Scene): void {
    this.list.draw(scene, cardOf);
    if (scene.shape !== this.shape) this.arrange(scene);
    const before = new Map(scene.critical.map((id, at) => [id, scene.critical[at - 1]]));
    const kindOf = ({ from, to }: Arrow) => {
      const { parent, onlyUses } = scene.jobs.get(to) ?? {};
      return onlyUses?.includes(from) ? 'uses' : parent === from ? 'parents' : 'needs';
    };
    const { arrows } = this.layout;
    for (const kind of ['needs', 'parents', 'uses'] as const)
      this.layers[kind].show(arrows.filter((it) => kindOf(it) === kind));
    this.layers.critical.show(arrows.filter(({ from, to }) => before.get(to) === from));
  }

  zooms(width: number, height: number) {
    const whole = Math.min(1, (width - 2) / this.layout.width, (height - 2) / this.layout.height);
    return { whole, first: Math.max(whole, READABLE_ZOOM), most: 2.5 };
  }

  chosen(id: string | undefined): void {
    this.layers.chosen.show(this.layout.arrows.filter(({ from, to }) => from === id || to === id));
  }

  /** Up and down go through every job, column by column. Left and right follow an arrow if there is one. */
  neighbour(id: string, key: string): string | undefined {
    const { places, arrows } = this.layout;
    const all = [...places].map(([job, place]) => ({ job, ...place })).sort((a, b) => a.x - b.x || a.y - b.y);
    const at = all.findIndex((it) => it.job === id);
    if (key === 'ArrowUp' || key === 'ArrowDown') return all[at + (key === 'ArrowUp' ? -1 : 1)]?.job;
    const { x = 0, y = 0 } = all[at] ?? {};
    const [near, far] = key === 'ArrowLeft' ? (['to', 'from'] as const) : (['from', 'to'] as const);
    const linked = new Set(arrows.filter((it) => it[near] === id).map((it) => it[far]));
    const beside = all.filter((it) => (key === 'ArrowLeft' ? it.x < x : it.x > x));
    const distance = (it: { x: number; y: number }) => Math.hypot(it.x - x, it.y - y);
    const choices = linked.size > 0 ? beside.filter((it) => linked.has(it.job)) : beside;
    return choices.sort((a, b) => distance(a) - distance(b))[0]?.job;
  }

  private arrange({ shape }: Scene): void {
    this.shape = shape;
    this.layout = layOut(shape);
    const { width, height, places } = this.layout;
    styled(this.canvas, { width, height });
    for (const [id, { x, y }] of places) {
      const option = this.list.optionOf(id);
      if (option) styled(option, { x, y });
    }
  }
}
