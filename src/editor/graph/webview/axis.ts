import type { Span } from '../protocol';
import { lengthOf, union, type Interval } from './measures';

const SECOND = 1000;
const STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 86_400];
const MIN_PAUSE = 30 * SECOND;
/** What a shortened pause gets, as a share of the time at work. */
const PAUSE_SHARE = 0.06;

/** The time axis. A night spent waiting for a decision would squeeze the work out of sight, so pauses are shortened. */
export class Axis {
  readonly pauses: Interval[] = [];
  readonly length: number;
  private readonly end: number;
  private readonly pauseLength: number;

  constructor(spans: readonly Span[]) {
    const busy = union(spans.filter(({ kind }) => kind !== 'queued' && kind !== 'decision'));
    const worked = Math.max(1, lengthOf(busy));
    this.end = spans.reduce((most, { end }) => Math.max(most, end), 1);
    this.pauseLength = worked * PAUSE_SHARE;
    let start = 0;
    for (const next of [...busy, { start: this.end, end: this.end }]) {
      if (next.start - start > Math.max(MIN_PAUSE, worked / 4)) this.pauses.push({ start, end: next.start });
      start = next.end;
    }
    this.length = this.place(this.end);
  }

  /** From 0 to `length`. */
  place(time: number): number {
    return this.pauses.reduce((place, { start, end }) => {
      const within = Math.min(Math.max(time - start, 0), end - start);
      return place - within * (1 - this.pauseLength / (end - start));
    }, time);
  }

  /** At most `most` round times, outside the pauses and with room for a label each. */
  ticks(most: number): number[] {
    const room = this.length / most;
    const step = STEPS.map((it) => it * SECOND).find((it) => it >= room) ?? room;
    const ticks = [];
    let start = 0;
    let free = 0;
    for (const pause of [...this.pauses, { start: this.end, end: this.end }]) {
      for (let time = Math.ceil(start / step) * step; time <= pause.start; time += step) {
        if (this.place(time) < free || this.place(time) > this.length - room / 2) continue;
        ticks.push(time);
        free = this.place(time) + room * 0.99;
      }
      start = pause.end;
    }
    return ticks;
  }
}
