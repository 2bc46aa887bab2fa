/* The sizes here are those of `.dag .job` in graph.css. */

export const MIN_CARD_WIDTH = 180;
const MAX_CARD_WIDTH = 480;
/** Enough for a state and an id on one line. */
const ROOMY_CARD_WIDTH = 260;
const PADDING = { x: 22, y: 12 };
const LINE = 17;
const MAX_TITLE_LINES = 4;
/** What a line may lose to a word that does not fit at its end. */
const RAGGED_EDGE = 20;

/** What the cards have to hold. */
export interface Content {
  /** Of the longest title, on one line. */
  titleWidth: number;
  /** For a job's time, and what it does or waits for. A plan has none. */
  detailLines: number;
}

export interface Card {
  width: number;
  height: number;
  titleLines: number;
  detailLines: number;
}

/** The card for this much width: no wider than its text needs, and as high as that text then is. */
export function cardWithin(room: number, { titleWidth, detailLines }: Content): Card {
  const wanted = Math.min(MAX_CARD_WIDTH, Math.max(ROOMY_CARD_WIDTH, titleWidth + PADDING.x));
  const width = Math.floor(Math.max(MIN_CARD_WIDTH, Math.min(room, wanted + 1)));
  const inner = width - PADDING.x;
  const titleLines =
    titleWidth <= inner ? 1 : Math.min(MAX_TITLE_LINES, Math.ceil(titleWidth / (inner - RAGGED_EDGE)));
  return { width, titleLines, detailLines, height: PADDING.y + LINE * (1 + titleLines + detailLines) };
}
