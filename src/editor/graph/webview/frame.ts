import { element } from './dom';

export const TABS = ['graph', 'timeline'] as const;
export type Tab = (typeof TABS)[number];

const tab = (name: Tab, label: string) =>
  element('button', { id: `${name}-tab`, role: 'tab', 'aria-controls': name }, label);

const tool = (text: string, label: string, key: string) =>
  element('button', { 'aria-label': label, title: `${label} (${key})`, 'aria-keyshortcuts': key }, text);

/** Fills the page with what surrounds the views. */
export function buildFrame() {
  const parts = {
    phase: element('h1', { 'aria-live': 'polite' }),
    title: element('span', { class: 'subject quiet' }),
    reason: element('p', { class: 'reason' }),
    progress: element('p', { class: 'summary' }),
    fault: element('p', { role: 'alert' }),
    stage: element('main'),
    name: element('strong'),
    facts: element('span'),
    legend: element('div', { class: 'legend quiet', 'aria-hidden': 'true' }),
    tabs: { graph: tab('graph', 'Graph'), timeline: tab('timeline', 'Timeline') },
    zoomOut: tool('−', 'Zoom out', '-'),
    zoomIn: tool('+', 'Zoom in', '='),
    fit: tool('Fit', 'Fit', '0'),
  };
  document.body.append(
    element(
      'header',
      {},
      element('div', { class: 'heading' }, parts.phase, parts.title),
      element(
        'div',
        { class: 'tools' },
        element('div', { role: 'tablist', 'aria-label': 'View' }, parts.tabs.graph, parts.tabs.timeline),
        element('div', { role: 'group', 'aria-label': 'Zoom' }, parts.zoomOut, parts.zoomIn, parts.fit),
      ),
    ),
    parts.reason,
    parts.progress,
    parts.fault,
    parts.stage,
    element('footer', {}, element('p', { class: 'details' }, parts.name, parts.facts), parts.legend),
  );
  return parts;
}
