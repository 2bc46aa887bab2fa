/** Lets a number of holders in at a time, in the order in which they asked. */
export class Places {
  private readonly waiting = new Set<() => void>();

  constructor(private free: number) {}

  /** Gives the function that frees the place, or undefined if the signal comes first. */
  take(signal: AbortSignal): Promise<(() => void) | undefined> {
    if (signal.aborted) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const enter = () => {
        this.free--;
        this.waiting.delete(enter);
        resolve(() => {
          this.free++;
          const [next] = this.waiting;
          next?.();
        });
      };
      signal.addEventListener('abort', () => this.waiting.delete(enter) && resolve(undefined), {
        once: true,
      });
      if (this.free > 0) enter();
      else this.waiting.add(enter);
    });
  }
}
