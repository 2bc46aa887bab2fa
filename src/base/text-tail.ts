/** The last `size` characters of a stream. A flood goes round in one buffer, and leaves no garbage to pile up. */
export class TextTail {
  /** How many characters have been added. */
  total = 0;
  private start = '';
  private ring?: Buffer;

  constructor(private readonly size: number) {}

  add(text: string): void {
    this.total += text.length;
    if (this.total <= this.size) {
      this.start += text;
      return;
    }
    const ring = (this.ring ??= Buffer.alloc(2 * this.size));
    const kept = (this.start + text).slice(-this.size);
    const at = (this.total - kept.length) % this.size;
    ring.write(kept, 2 * at, 'utf16le');
    ring.write(kept.slice(this.size - at), 0, 'utf16le');
    this.start = '';
  }

  get text(): string {
    if (!this.ring) return this.start;
    const oldest = 2 * (this.total % this.size);
    return this.ring.toString('utf16le', oldest) + this.ring.toString('utf16le', 0, oldest);
  }
}
