import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { unlessMissing } from '../../../base/files';
import type { Heartbeat } from '../protocol';
import { withoutSecrets } from '../secrets';

/** In characters. It is sent with every heartbeat. */
const WINDOW = 24_000;
const NEWLINE = 10;

/** A transcript's file, as it may be sent. It is read in whole lines, so that no secret is cut in two. */
export class OutgoingTranscript {
  private text = '';
  private offset = 0;
  private reading: Promise<unknown> = Promise.resolve();

  constructor(private readonly file: string) {}

  async window(): Promise<Heartbeat['transcript']> {
    await this.read(false);
    const { text } = this;
    const from = text.length > WINDOW ? text.indexOf('\n', text.length - WINDOW) + 1 || text.length : 0;
    return { from, text: text.slice(from) };
  }

  async whole(): Promise<string> {
    await this.read(true);
    return this.text;
  }

  private read(toEnd: boolean): Promise<unknown> {
    return (this.reading = this.reading.then(async () => {
      const fresh = this.unread();
      const length = toEnd ? fresh.length : fresh.lastIndexOf(NEWLINE) + 1;
      this.offset += length;
      if (length > 0) this.text += await withoutSecrets(fresh.toString('utf8', 0, length));
    }));
  }

  private unread(): Buffer {
    const descriptor = unlessMissing(() => openSync(this.file, 'r'));
    if (descriptor === undefined) return Buffer.alloc(0);
    try {
      const bytes = Buffer.alloc(Math.max(0, fstatSync(descriptor).size - this.offset));
      return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, this.offset));
    } finally {
      closeSync(descriptor);
    }
  }
}
