import type { ShownJob } from '../protocol';
import { element } from './dom';
import type { CriticalPath } from './measures';
import { describePath, STATES } from './words';

/* The small pieces that the frame and both views share. */

export const badge = (status: ShownJob['status'], text = STATES[status].word): HTMLElement =>
  element('span', { class: `badge ${status}` }, element('b', {}, STATES[status].sign), text);

/** A job of a plan has no state yet. */
export const stateBadge = ({ status }: ShownJob): HTMLElement[] =>
  status === 'planned' ? [] : [badge(status)];

/** One entry of a legend, with a sample that has the classes of the real thing. */
export const key = (sample: string, text: string): HTMLElement =>
  element('span', {}, element('i', { class: sample }), text);

export const pathKey = (path: CriticalPath, sample: string): HTMLElement[] =>
  path.ids.length > 0 ? [key(sample, describePath(path))] : [];
