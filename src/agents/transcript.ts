import { appendFileSync, closeSync, openSync } from 'node:fs';
import { redactStream } from '../base/secrets';
import { TextTail } from '../base/text-tail';

const HEAD_CHARS = 16 * 1024 * 1024;
const TAIL_CHARS = 1024 * 1024;
/** A secret that was cut in two is no longer recognised, so this much is dropped after a cut. */
const CUT_MARGIN = 16 * 1024;

/** Appends one call's output to a file, redacted. Of a flood it keeps the start, and each stream's end. */
export class Transcript {
  private readonly descriptor: number;
  private readonly endings: (() => void)[] = [];
  private received = 0;

  constructor(
    file: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly onError: (error: unknown) => void,
  ) {
    this.descriptor = openSync(file, 'a');
  }

  /** Each stream has its own writer, so that another's output cannot split a secret. */
  writer(): (text: string) => void {
    const head = redactStream(this.env, this.append);
    const rest = new TextTail(TAIL_CHARS);
    this.endings.push(() => {
      if (rest.total > TAIL_CHARS) {
        this.appendEnd(rest.text, rest.total - TAIL_CHARS);
        return;
      }
      head.write(rest.text);
      head.end();
    });
    return (text) => {
      this.received += text.length;
      if (this.received <= HEAD_CHARS) head.write(text);
      else rest.add(text);
    };
  }

  close(): void {
    for (const end of this.endings) end();
    closeSync(this.descriptor);
  }

  private appendEnd(text: string, leftOut: number): void {
    let redacted = '';
    const stream = redactStream(this.env, (part) => (redacted += part));
    stream.write(text);
    stream.end();
    this.append(`\n[about ${Math.ceil(leftOut / 1e6)} MB of output left out]\n${redacted.slice(CUT_MARGIN)}`);
  }

  private readonly append = (text: string) => {
    try {
      appendFileSync(this.descriptor, text);
    } catch (error) {
      this.onError(error);
    }
  };
}
