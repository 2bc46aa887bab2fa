import { element, styled } from './dom';
import type { JobList, Scene } from './job-list';
import type { Size } from './layout';

/** With no zoom, text has the editor's size. */
export interface Camera {
  zoom?: number;
  left: number;
  top: number;
}

/** One way to draw the jobs. */
export interface View {
  canvas: HTMLElement;
  list: JobList;
  /** Of the left edge, how many pixels do not grow with the zoom. */
  fixedWidth: number;
  zoomsDown: boolean;
  draw(scene: Scene): void;
  /** Explains the marks that the scene has, once it is drawn. */
  legend(scene: Scene): HTMLElement[];
  /** Arranges what is drawn for this much room. */
  resized(room: Size): void;
  /** `whole` shows everything. */
  zooms(room: Size): { whole: number; most: number };
  zoomed?(zoom: number, width: number): void;
  chosen?(id: string | undefined): void;
  /** The job that an arrow key leads to. */
  neighbour(id: string, key: string): string | undefined;
}

const DRAG_PIXELS = 4;

/** Scrolls, zooms and drags a view. */
export class Viewport {
  readonly root: HTMLElement;
  private zoom = 1;
  private chosenZoom?: number;

  constructor(
    readonly view: View,
    name: string,
  ) {
    this.root = element(
      'div',
      { id: name, class: 'viewport', role: 'tabpanel', 'aria-labelledby': `${name}-tab`, tabindex: '-1' },
      view.canvas,
    );
    new ResizeObserver(() => this.refit()).observe(this.root);
    this.root.addEventListener('wheel', (event) => this.onWheel(event), { passive: false });
    this.root.addEventListener('pointerdown', (event) => this.drag(event));
  }

  get camera(): Camera {
    return { zoom: this.chosenZoom, left: this.root.scrollLeft, top: this.root.scrollTop };
  }

  set camera({ zoom, left, top }: Camera) {
    this.chosenZoom = zoom;
    this.refit();
    this.root.scrollTo(left, top);
  }

  refit(): void {
    if (!this.root.isConnected) return;
    this.view.resized(this.room);
    this.zoom = this.chosenZoom ?? 1;
    styled(this.view.canvas, { zoom: this.zoom });
    this.view.zoomed?.(this.zoom, this.root.clientWidth);
  }

  fit(): void {
    const { whole } = this.view.zooms(this.room);
    this.camera = { zoom: whole < 1 ? whole : undefined, left: 0, top: 0 };
  }

  /** What is at `x` and `y` of the viewport stays there. */
  zoomBy(factor: number, x = this.root.clientWidth / 2, y = this.root.clientHeight / 2): void {
    const { whole, most } = this.view.zooms(this.room);
    const { left, top } = this.camera;
    const { fixedWidth, zoomsDown } = this.view;
    const zoom = Math.min(most, Math.max(zoomsDown ? whole / 2 : whole, this.zoom * factor));
    const growth = zoom / this.zoom - 1;
    this.camera = {
      zoom,
      left: left + (left + x - fixedWidth) * growth,
      top: zoomsDown ? top + (top + y) * growth : top,
    };
  }

  private get room(): Size {
    return { width: this.root.offsetWidth, height: this.root.offsetHeight };
  }

  /** A pinch arrives as the wheel with Ctrl. */
  private onWheel(event: WheelEvent): void {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { left, top } = this.root.getBoundingClientRect();
    this.zoomBy(Math.exp(-event.deltaY / 300), event.clientX - left, event.clientY - top);
  }

  private drag(down: PointerEvent): void {
    const { root } = this;
    const onScrollbar =
      down.target === root && (down.offsetX >= root.clientWidth || down.offsetY >= root.clientHeight);
    if (down.button !== 0 || down.pointerType === 'touch' || onScrollbar) return;
    const { left, top } = this.camera;
    const move = ({ clientX, clientY, pointerId, buttons }: PointerEvent) => {
      if (buttons === 0) {
        root.removeEventListener('pointermove', move);
        return;
      }
      const [x, y] = [clientX - down.clientX, clientY - down.clientY];
      if (!root.hasPointerCapture(pointerId) && Math.hypot(x, y) < DRAG_PIXELS) return;
      // The click that ends the drag then goes to the viewport, and not to a job.
      root.setPointerCapture(pointerId);
      root.scrollTo(left - x, top - y);
    };
    root.addEventListener('pointermove', move);
    root.addEventListener('pointerup', () => root.removeEventListener('pointermove', move), { once: true });
  }
}
