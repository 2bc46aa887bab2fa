import { coordGreedy, decrossDfs, decrossTwoLayer, graph, sugiyama, type Layering } from 'd3-dag';
import type { Shape } from './shape';

/** The cost of a layout grows with the ranks that its arrows cross. Past these sums it gets plainer. */
const MAX_TO_UNTANGLE = 600;
const MAX_TO_ROUTE = 4000;
/** More jobs with no arrow than this are tiled after the rest, so that they do not stretch the first rank. */
const MAX_LONE_IN_RANK = 2;
/** The room for an arrow that passes a rank, where a job takes 1. */
const ARROW_ROOM = 0.12;

/** `rank` counts along the arrows. `offset` is the middle of the cell across them, with a job 1 wide. */
export interface Cell {
  rank: number;
  offset: number;
}

/** Where the jobs lie among each other, whatever the size of a card and the direction of the arrows. */
export interface Grid {
  shape: Shape;
  ranks: number;
  breadth: number;
  cells: Map<string, Cell>;
  /** The jobs that have no cell. */
  lone: string[];
  /** The cells of an arrow, from end to end. */
  route(from: string, to: string): Cell[];
}

const keyOf = (from: string, to: string) => JSON.stringify([from, to]);

/** Each job gets the first rank that its dependencies allow. */
export function gridOf(shape: Shape): Grid {
  const awaited = new Set([...shape.values()].flat());
  const unlinked = [...shape].flatMap(([id, sources]) => (sources.length > 0 || awaited.has(id) ? [] : id));
  const lone = new Set(unlinked.length > MAX_LONE_IN_RANK ? unlinked : []);
  const linked = [...shape].filter(([id]) => !lone.has(id));

  const ranks = new Map<string, number>();
  const rankOf = (id: string) => ranks.get(id) ?? 0;
  let crossed = 0;
  for (const [id, sources] of linked) {
    const rank = sources.reduce((most, from) => Math.max(most, rankOf(from) + 1), 0);
    ranks.set(id, rank);
    for (const from of sources) crossed += rank - rankOf(from);
  }

  const dag = graph<string, undefined>();
  const nodes = new Map(linked.map(([id]) => [id, dag.node(id)]));
  for (const [id, sources] of linked) {
    // One arrow from the rank before is enough to place a job. The others then take the direct way.
    const routed =
      crossed > MAX_TO_ROUTE ? sources.filter((it) => rankOf(it) === rankOf(id) - 1).slice(0, 1) : sources;
    for (const from of routed) {
      const [source, target] = [nodes.get(from), nodes.get(id)];
      if (source && target) dag.link(source, target, undefined);
    }
  }
  const last = Math.max(0, ...ranks.values());
  const byRank: Layering<string, undefined> = (unplaced) => {
    for (const node of unplaced.nodes()) node.y = rankOf(node.data);
    return last;
  };
  const { width } = sugiyama()
    .layering(byRank)
    .decross(crossed > MAX_TO_UNTANGLE ? decrossDfs() : decrossTwoLayer())
    .coord(coordGreedy())
    .nodeSize([1 - ARROW_ROOM, 1])
    .gap([ARROW_ROOM, 0])(dag);

  const cellAt = ([x, y]: [number, number]) => ({ rank: Math.floor(y), offset: x + ARROW_ROOM / 2 });
  const cells = new Map([...nodes].map(([id, { x, y }]) => [id, cellAt([x, y])]));
  const routes = new Map(
    [...dag.links()].map(({ source, target, points }) => [
      keyOf(source.data, target.data),
      points.map(cellAt),
    ]),
  );
  return {
    shape,
    ranks: cells.size > 0 ? last + 1 : 0,
    breadth: cells.size > 0 ? width + ARROW_ROOM : 0,
    cells,
    lone: [...lone],
    route: (from, to) => routes.get(keyOf(from, to)) ?? [from, to].flatMap((id) => cells.get(id) ?? []),
  };
}
