import { element, setText } from '../../graph/webview/dom';
import type { Page, Request, ShownButton, ShownCard, ShownFile, Tone } from '../protocol';

declare function acquireVsCodeApi(): { postMessage(request: Request): void };

const SIGNS: Record<Tone, string> = { ask: '?', failed: '!', ready: '✓', quiet: '' };

const editor = acquireVsCodeApi();
const list = element('main');
const footer = element('p', { class: 'footer', role: 'status' });
document.body.append(list, footer);

function button({ id, title, hint }: ShownButton, kind: string): HTMLElement {
  const made = element('button', { class: kind, ...(hint && { title: hint }) }, title);
  made.addEventListener('click', () => editor.postMessage({ type: 'press', id }));
  return made;
}

const fileItem = ({ name, note, open, buttons }: ShownFile) =>
  element(
    'li',
    {},
    open ? button({ ...open, title: name }, 'link name') : element('b', { class: 'name' }, name),
    element('span', { class: 'note' }, note),
    ...buttons.map((it) => button(it, 'small')),
  );

/** Each part of a card, with what it is drawn from. */
function partsOf({ tone, files, heading, reasons, about, buttons, links }: ShownCard) {
  const sign = element('span', { class: 'sign', 'aria-hidden': 'true' }, SIGNS[tone]);
  const actions = buttons.map((it, at) => button(it, at === 0 ? 'primary' : 'secondary'));
  return [
    [files, element('ul', {}, ...files.map(fileItem))],
    [[tone, heading], element('h2', {}, sign, heading)],
    [about, element('p', { class: 'about', title: about }, about)],
    [reasons, element('div', { class: 'reasons' }, ...reasons.map((it) => element('p', {}, it)))],
    [buttons, element('div', { class: 'buttons' }, ...actions)],
    [links, element('div', { class: 'links' }, ...links.map((it) => button(it, 'link')))],
  ] as const;
}

const articles = new Map<string, HTMLElement>();
const sources = new WeakMap<Element, string>();

/** Only what changed is replaced, so that a button keeps the focus and a click that has begun. */
function draw(card: ShownCard): HTMLElement {
  const article = articles.get(card.key) ?? element('article');
  articles.set(card.key, article);
  article.className = card.tone;
  article.ariaLabel = card.heading;
  for (const [at, [source, part]] of partsOf(card).entries()) {
    const [earlier, text] = [article.children[at], JSON.stringify(source)];
    sources.set(part, text);
    if (!earlier) article.append(part);
    else if (sources.get(earlier) !== text) earlier.replaceWith(part);
  }
  return article;
}

window.addEventListener('message', ({ data: page }: MessageEvent<Page>) => {
  const wanted = page.cards.map(draw);
  for (const [key, article] of articles)
    if (!wanted.includes(article) && articles.delete(key)) article.remove();
  for (const [at, article] of wanted.entries())
    if (list.children[at] !== article) list.insertBefore(article, list.children[at] ?? null);
  setText(footer, page.footer);
});
editor.postMessage({ type: 'ready' });
