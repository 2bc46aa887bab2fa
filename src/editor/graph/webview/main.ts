import * as z from 'zod/mini';
import { updateSchema, type ShownJob, type Update } from '../protocol';
import { element, setContent, setText } from './dom';
import { buildFrame, TABS, type Tab } from './frame';
import { GraphView } from './graph-view';
import type { Scene } from './job-list';
import { criticalPath } from './measures';
import { badge } from './parts';
import { shapeOf } from './shape';
import { TimelineView } from './timeline-view';
import { Viewport } from './viewport';
import { describeSaving, factsOf, nameOf, tallyOf } from './words';

declare function acquireVsCodeApi(): {
  postMessage(message: { type: 'ready' } | { type: 'select'; job: string }): void;
  getState(): unknown;
  setState(state: Saved): void;
};

const cameraSchema = z.object({ zoom: z.optional(z.number()), left: z.number(), top: z.number() });
const savedSchema = z.object({
  address: z.optional(updateSchema.shape.address),
  tab: z.enum(TABS),
  chosen: z.optional(z.string()),
  cameras: z.partialRecord(z.enum(TABS), cameraSchema),
});
type Saved = z.infer<typeof savedSchema>;

const ZOOM_STEP = 1.25;
const PAN_PIXELS = 80;
const HINT = 'Arrow keys move between jobs. Enter or a click selects one.';
const DIRECTIONS = new Map<string, [number, number]>([
  ['ArrowLeft', [-1, 0]],
  ['ArrowRight', [1, 0]],
  ['ArrowUp', [0, -1]],
  ['ArrowDown', [0, 1]],
]);

const editor = acquireVsCodeApi();
const frame = buildFrame();
const viewports = {
  graph: new Viewport(new GraphView(), 'graph'),
  timeline: new Viewport(new TimelineView(), 'timeline'),
};
let saved: Saved = savedSchema.safeParse(editor.getState()).data ?? { tab: 'graph', cameras: {} };
let scene: Scene = { jobs: new Map(), shape: new Map(), path: { ids: [], basis: 'count', length: 0 } };
let outline: string | undefined;

const viewport = () => viewports[saved.tab];

function save(): void {
  // An empty view cannot be scrolled to where the user left it.
  if (scene.jobs.size > 0) saved.cameras[saved.tab] = viewport().camera;
  editor.setState(saved);
}

function receive(update: Update): void {
  const { address, ids, changed } = update;
  const isOther = JSON.stringify(address) !== JSON.stringify(saved.address);
  if (isOther) saved = { address, tab: address.kind === 'plan' ? 'graph' : saved.tab, cameras: {} };
  const wasEmpty = scene.jobs.size === 0;
  const known = new Map([...scene.jobs, ...changed.map((job): [string, ShownJob] => [job.id, job])]);
  const listed = ids.flatMap((id) => known.get(id) ?? []);
  const jobs = new Map(listed.map((job) => [job.id, job]));
  const earlier = outline;
  outline = JSON.stringify(listed.map(({ id, needs, parent }) => [id, needs, parent]));
  const shape = outline === earlier ? scene.shape : shapeOf(listed);
  scene = { jobs, shape, path: criticalPath(shape, jobs) };
  showHeading(update, listed);
  if (isOther || wasEmpty) open(saved.tab);
  else draw();
}

function showHeading({ title, phase, tone, reason = '', fault = '' }: Update, jobs: ShownJob[]): void {
  document.body.dataset.tone = tone;
  setContent(frame.phase, [badge(tone, phase.charAt(0).toUpperCase() + phase.slice(1))]);
  setText(frame.title, title);
  setText(frame.reason, reason);
  setText(frame.fault, fault);
  // Time is saved only by a run that has a result.
  const note = jobs.length === 0 ? 'No jobs' : tone === 'done' ? describeSaving(jobs) : '';
  setContent(frame.progress, [
    ...tallyOf(jobs).map(({ status, text }) => badge(status, text)),
    element('span', { class: 'quiet' }, note),
  ]);
}

function draw(): void {
  viewport().view.draw(scene);
  setContent(frame.legend, viewport().view.legend(scene));
  showChoice();
  viewport().refit();
}

function open(tab: Tab): void {
  saved.tab = tab;
  for (const name of TABS)
    Object.assign(frame.tabs[name], { ariaSelected: String(name === tab), tabIndex: name === tab ? 0 : -1 });
  frame.stage.replaceChildren(viewport().root);
  draw();
  const camera = saved.cameras[tab];
  viewport().camera = camera ?? { left: 0, top: 0 };
  if (!camera) viewport().view.list.optionOf(mostPressing())?.scrollIntoView({ block: 'nearest' });
  save();
}

/** The job that a view too large for the window opens at. */
function mostPressing(): string | undefined {
  const jobs = [...scene.jobs.values()];
  const status = tallyOf(jobs)[0]?.status;
  return jobs.find((job) => job.status === status)?.id;
}

function showChoice(): void {
  const { view } = viewport();
  const job = saved.chosen === undefined ? undefined : scene.jobs.get(saved.chosen);
  view.list.mark(job?.id);
  view.chosen?.(job?.id);
  setText(frame.name, job ? nameOf(job) : '');
  setText(frame.facts, job ? factsOf(job, scene.path.ids.includes(job.id)) : HINT);
}

function moveTo(id: string | undefined): void {
  const option = viewport().view.list.optionOf(id);
  option?.focus({ preventScroll: true });
  option?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}

const jobAt = ({ target }: Event) =>
  target instanceof Element ? target.closest<HTMLElement>('[data-job]')?.dataset.job : undefined;

/** Says whether the key means anything. */
function press(event: KeyboardEvent): boolean {
  const { key, target, shiftKey } = event;
  const job = jobAt(event);
  const direction = DIRECTIONS.get(key);
  if (key === '+' || key === '=') frame.zoomIn.click();
  else if (key === '-') frame.zoomOut.click();
  else if (key === '0') frame.fit.click();
  else if (direction && target === frame.tabs[saved.tab] && !shiftKey) {
    const other = frame.tabs[saved.tab === 'graph' ? 'timeline' : 'graph'];
    other.click();
    other.focus();
  } else if (direction && (shiftKey || (saved.tab === 'timeline' && direction[0] !== 0)))
    viewport().root.scrollBy(direction[0] * PAN_PIXELS, direction[1] * PAN_PIXELS);
  else if (direction && job !== undefined) moveTo(viewport().view.neighbour(job, key));
  else if (direction) moveTo([saved.chosen, ...scene.jobs.keys()].find((id) => id && scene.jobs.has(id)));
  else if (key === 'Home' || key === 'End') moveTo([...scene.jobs.keys()].at(key === 'Home' ? 0 : -1));
  else if ((key === 'Enter' || key === ' ') && job !== undefined) editor.postMessage({ type: 'select', job });
  else return false;
  return true;
}

function onClick(button: HTMLElement, act: () => void): void {
  button.addEventListener('click', () => {
    act();
    save();
  });
}

for (const tab of TABS) onClick(frame.tabs[tab], () => open(tab));
onClick(frame.zoomIn, () => viewport().zoomBy(ZOOM_STEP));
onClick(frame.zoomOut, () => viewport().zoomBy(1 / ZOOM_STEP));
onClick(frame.fit, () => viewport().fit());
frame.stage.addEventListener('scroll', save, { capture: true });
frame.stage.addEventListener('wheel', save, { passive: true });
frame.stage.addEventListener('focusin', (event) => {
  saved.chosen = jobAt(event) ?? saved.chosen;
  showChoice();
  save();
});
frame.stage.addEventListener('click', (event) => {
  const job = jobAt(event);
  if (job !== undefined) editor.postMessage({ type: 'select', job });
});
document.addEventListener('keydown', (event) => {
  if (!event.ctrlKey && !event.metaKey && !event.altKey && press(event)) event.preventDefault();
});
window.addEventListener('message', ({ data, origin }) => {
  const update = origin === window.origin ? updateSchema.safeParse(data).data : undefined;
  if (update) receive(update);
});
editor.postMessage({ type: 'ready' });
