import { cardWithin, type Card, type Content } from './card';
import type { Cell, Grid } from './grid';

const MARGIN = 12;
/** Between ranks there is room for arrows to turn. */
const GAP = { across: 34, down: 26, beside: 12 };
const LANE = 11;
/** More arrows side by side than this could not be told apart. */
const MAX_LANES = 8;

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface Arrow {
  from: string;
  to: string;
  /** SVG path data, head included. */
  path: string;
}

export interface Layout extends Size {
  /** Where the arrows lead: to the right, downwards, or down the side of one column. */
  flow: 'across' | 'down' | 'stacked';
  card: Card;
  /** The top left corner of each job's card. */
  places: Map<string, Point>;
  arrows: Arrow[];
}

/** Text is never shrunk to fit. The graph turns instead, and scrolls downwards sooner than sideways. */
export function layOut(grid: Grid, room: Size, content: Content): Layout {
  const across = ranked('across', grid, room, content);
  if (across.width <= room.width && across.height <= room.height) return across;
  const fitting = [across, ranked('down', grid, room, content)].filter((it) => it.width <= room.width);
  const [best] = fitting.sort((a, b) => a.height - b.height);
  // A second line of detail is not worth scrolling for.
  if (content.detailLines > 1 && (best?.height ?? Infinity) > room.height)
    return layOut(grid, room, { ...content, detailLines: 1 });
  return best ?? stacked(grid, room, content) ?? across;
}

function ranked(flow: 'across' | 'down', grid: Grid, room: Size, content: Content): Layout {
  const isAcross = flow === 'across';
  const gap = isAcross ? { x: GAP.across, y: GAP.beside } : { x: GAP.beside, y: GAP.down };
  const inner = room.width - 2 * MARGIN + gap.x;
  const columns = (isAcross ? grid.ranks : grid.breadth) || tileColumns(grid, inner, gap.x, content);
  const card = cardWithin(inner / columns - gap.x, content);
  const pitch = { x: card.width + gap.x, y: card.height + gap.y };
  const corner = ({ rank, offset }: Cell) => ({
    x: Math.round(MARGIN + (isAcross ? rank : offset - 0.5) * pitch.x),
    y: Math.round(MARGIN + (isAcross ? offset - 0.5 : rank) * pitch.y),
  });
  const places = new Map([...grid.cells].map(([id, cell]) => [id, corner(cell)]));

  const rows = isAcross ? grid.breadth : grid.ranks;
  const tiles = Math.min(grid.lone.length, Math.max(1, Math.floor(Math.max(columns, inner / pitch.x))));
  for (const [at, id] of grid.lone.entries())
    places.set(id, {
      x: MARGIN + (at % tiles) * pitch.x,
      y: Math.round(MARGIN + (rows + Math.floor(at / tiles)) * pitch.y),
    });

  const arrows = [...grid.shape].flatMap(([to, sources]) =>
    sources.map((from) => ({
      from,
      to,
      path: pathThrough(grid.route(from, to).map(corner), card, isAcross),
    })),
  );
  const allRows = rows + (tiles && Math.ceil(grid.lone.length / tiles));
  const width = Math.round(2 * MARGIN + Math.max(columns, tiles) * pitch.x - gap.x);
  return { flow, card, places, arrows, width, height: Math.round(2 * MARGIN + allRows * pitch.y - gap.y) };
}

/** For jobs that have no arrows at all. */
function tileColumns({ lone }: Grid, inner: number, gap: number, content: Content): number {
  const roomy = cardWithin(Infinity, { ...content, titleWidth: 0 }).width + gap;
  return Math.max(1, Math.min(lone.length, Math.floor(inner / roomy)));
}

/** Straight through each rank and curved between them, so that an arrow keeps clear of the cards. */
function pathThrough(corners: Point[], card: Card, isAcross: boolean): string {
  const point = (along: number, side: number) => (isAcross ? `${along} ${side}` : `${side} ${along}`);
  let path = '';
  let last: { along: number; side: number } | undefined;
  for (const [at, { x, y }] of corners.entries()) {
    const [start, end, side] = isAcross
      ? [x, x + card.width, y + card.height / 2]
      : [y, y + card.height, x + card.width / 2];
    if (last) {
      const middle = (last.along + start - 7) / 2;
      path += `C${point(middle, last.side)} ${point(middle, side)} ${point(start - 7, side)}`;
      path +=
        at < corners.length - 1
          ? `L${point(end, side)}`
          : `L${point(start - 1, side)}m${point(-5, -4)}l${point(5, 4)}l${point(-5, 4)}`;
    } else path = `M${point(end, side)}`;
    last = { along: end, side };
  }
  return path;
}

/** One column, for a narrow editor. The arrows that leave a job share a lane to the left of the cards. */
function stacked({ shape }: Grid, room: Size, content: Content): Layout | undefined {
  const rows = new Map([...shape.keys()].map((id, row) => [id, row]));
  const lastUse = new Map(
    [...shape].flatMap(([, sources], row) => sources.map((from) => [from, row] as const)),
  );
  const lanes = new Map<string, number>();
  const busyUntil: number[] = [];
  for (const [id, row] of rows) {
    const until = lastUse.get(id);
    if (until === undefined) continue;
    const free = busyUntil.findIndex((it) => it <= row);
    const lane = free < 0 ? busyUntil.length : free;
    if (lane === MAX_LANES) return undefined;
    busyUntil[lane] = until;
    lanes.set(id, lane);
  }
  const x = MARGIN + (busyUntil.length && (busyUntil.length + 1) * LANE);
  const card = cardWithin(room.width - x - MARGIN, content);
  const topOf = (row = 0) => MARGIN + row * (card.height + GAP.beside);
  const arrows = [...shape].flatMap(([to, sources]) =>
    sources.map((from) => {
      const lane = x - ((lanes.get(from) ?? 0) + 2) * LANE;
      const [out, into] = [topOf(rows.get(from)) + card.height - 14, topOf(rows.get(to)) + 14];
      const path = `M${x} ${out}H${lane + 8}q-8 0 -8 8V${into - 8}q0 8 8 8H${x - 1}m-5 -4l5 4l-5 4`;
      return { from, to, path };
    }),
  );
  const places = new Map([...rows].map(([id, row]) => [id, { x, y: topOf(row) }]));
  return { flow: 'stacked', card, places, arrows, width: x + card.width + MARGIN, height: topOf(rows.size) };
}
