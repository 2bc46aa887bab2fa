/** Strings among the children become text nodes, so no text is ever read as markup. */
export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: Record<string, string> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** The policy forbids `style` attributes, but not properties set by script. */
export function styled<T extends HTMLElement>(target: T, variables: Record<string, number>): T {
  for (const [name, value] of Object.entries(variables)) target.style.setProperty(`--${name}`, String(value));
  return target;
}

/** Writing the same text again would end a selection, and have a screen reader repeat it. */
export function setText(target: HTMLElement, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}

/** Like `setText`, for content with markup. */
export function setContent(target: HTMLElement, children: HTMLElement[]): void {
  const isSame = (child: HTMLElement, at: number) => child.isEqualNode(target.children.item(at));
  if (children.length !== target.children.length || !children.every(isSame))
    target.replaceChildren(...children);
}

let pen: CanvasRenderingContext2D | null | undefined;
const widths = new Map<string, number>();

/** In pixels, on one line in the page's font. It costs no layout. */
export function textWidth(text: string): number {
  if (pen === undefined) {
    pen = element('canvas').getContext('2d');
    const { fontSize, fontFamily } = getComputedStyle(document.body);
    if (pen) pen.font = `${fontSize} ${fontFamily}`;
  }
  const width = widths.get(text) ?? Math.ceil(pen?.measureText(text).width ?? 0);
  widths.set(text, width);
  return width;
}
