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
    title: element('h1'),
    phase: element('span', { role: 'status', class: 'quiet' }),
    progress: element('span'),
    path: element('span'),
    saving: element('strong'),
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
      element('div', { class: 'heading' }, parts.title, parts.phase),
      element('div', { role: 'tablist', 'aria-label': 'View' }, parts.tabs.graph, parts.tabs.timeline),
      element('div', { role: 'group', 'aria-label': 'Zoom' }, parts.zoomOut, parts.zoomIn, parts.fit),
    ),
    element('p', { class: 'summary' }, parts.progress, parts.path, parts.saving),
    parts.fault,
    parts.stage,
    element('footer', {}, element('p', { class: 'details' }, parts.name, parts.facts), parts.legend),
  );
  return parts;
}
