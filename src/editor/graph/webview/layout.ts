import { coordGreedy, decrossDfs, decrossTwoLayer, graph, sugiyama, type Layering } from 'd3-dag';
import type { Shape } from './shape';

export const CARD = { width: 190, height: 62 };
const GAP = { x: 48, y: 18 };
const MARGIN = 20;
const COLUMN = CARD.width + GAP.x;
const ROW = CARD.height + GAP.y;

/** The cost of a layout grows with the columns that its arrows cross. Past these sums it gets plainer. */
const MAX_TO_UNTANGLE = 600;
const MAX_TO_ROUTE = 4000;
/** More jobs with no arrow than this go in a grid below the rest, as one column of them could not be read. */
const MAX_LONE_IN_COLUMN = 8;

export interface Point {
  x: number;
  y: number;
}

export interface Arrow {
  from: string;
  to: string;
  /** SVG path data, head included. */
  path: string;
}

export interface Layout {
  width: number;
  height: number;
  /** The top left corner of each job's card. */
  places: Map<string, Point>;
  arrows: Arrow[];
}

/** Left to right, with each job in the first column that its dependencies allow. */
export function layOut(shape: Shape): Layout {
  const awaited = new Set([...shape.values()].flat());
  const lone = [...shape].flatMap(([id, sources]) => (sources.length > 0 || awaited.has(id) ? [] : id));
  const gridded = new Set(lone.length > MAX_LONE_IN_COLUMN ? lone : []);
  const { places, bends } = layers(new Map([...shape].filter(([id]) => !gridded.has(id))));

  const extent = () => {
    const corners = [...places.values()];
    const crossings = [...bends.values()].flat();
    return {
      width: corners.reduce((most, { x }) => Math.max(most, x + CARD.width), 0) + MARGIN,
      height: [...corners, ...crossings].reduce((most, { y }) => Math.max(most, y + CARD.height), 0) + MARGIN,
    };
  };
  const top = extent().height;
  const columns = Math.ceil(Math.sqrt(gridded.size / 2));
  for (const [at, id] of [...gridded].entries())
    places.set(id, { x: MARGIN + (at % columns) * COLUMN, y: top + Math.floor(at / columns) * ROW });

  const arrows = [...shape].flatMap(([to, sources]) =>
    sources.map((from) => {
      const stops = [places.get(from), ...(bends.get(keyOf(from, to)) ?? []), places.get(to)];
      return { from, to, path: pathThrough(stops.filter((it) => it !== undefined)) };
    }),
  );
  return { ...extent(), places, arrows };
}

const keyOf = (from: string, to: string) => JSON.stringify([from, to]);

/** `bends` are the places, as if of cards, where an arrow crosses a column. */
function layers(shape: Shape) {
  const ranks = new Map<string, number>();
  const rankOf = (id: string) => ranks.get(id) ?? 0;
  let crossed = 0;
  for (const [id, sources] of shape) {
    const rank = sources.reduce((most, from) => Math.max(most, rankOf(from) + 1), 0);
    ranks.set(id, rank);
    for (const from of sources) crossed += rank - rankOf(from);
  }

  const dag = graph<string, undefined>();
  const nodes = new Map([...shape.keys()].map((id) => [id, dag.node(id)]));
  for (const [id, sources] of shape) {
    // One arrow from the column before is enough to place a job. The others then take the direct way.
    const routed =
      crossed > MAX_TO_ROUTE ? sources.filter((it) => rankOf(it) === rankOf(id) - 1).slice(0, 1) : sources;
    for (const from of routed) {
      const [source, target] = [nodes.get(from), nodes.get(id)];
      if (source && target) dag.link(source, target, undefined);
    }
  }
  const byRank: Layering<string, undefined> = (unplaced) => {
    for (const node of unplaced.nodes()) node.y = rankOf(node.data);
    return Math.max(0, ...ranks.values());
  };
  // The library draws downwards, so its axes are swapped here.
  sugiyama()
    .layering(byRank)
    .decross(crossed > MAX_TO_UNTANGLE ? decrossDfs() : decrossTwoLayer())
    .coord(coordGreedy())
    .nodeSize([CARD.height, CARD.width])
    .gap([GAP.y, GAP.x])(dag);
  const corner = ([y, x]: [number, number]) => ({
    x: Math.round(MARGIN + x - CARD.width / 2),
    y: Math.round(MARGIN + y - CARD.height / 2),
  });
  return {
    places: new Map([...nodes].map(([id, { x, y }]) => [id, corner([x, y])])),
    bends: new Map(
      [...dag.links()].map(({ source, target, points }) => [
        keyOf(source.data, target.data),
        points.slice(1, -1).map(corner),
      ]),
    ),
  };
}

/** Level across each column and curved between them, so that an arrow keeps clear of the cards. */
function pathThrough(stops: Point[]): string {
  let path = '';
  let last: Point | undefined;
  for (const [at, stop] of stops.entries()) {
    const y = stop.y + CARD.height / 2;
    const right = stop.x + CARD.width;
    if (last) {
      const middle = (last.x + stop.x - 8) / 2;
      path += `C${middle} ${last.y} ${middle} ${y} ${stop.x - 8} ${y}`;
      path += at < stops.length - 1 ? `H${right}` : `H${stop.x - 1}m-6 -4l6 4l-6 4`;
    } else path = `M${right} ${y}`;
    last = { x: right, y };
  }
  return path;
}
