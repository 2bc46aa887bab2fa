import { createInterface } from 'node:readline/promises';
import { styleText } from 'node:util';
import { toJson } from '../base/files';
import { printable } from '../base/text';

export type Tone = 'red' | 'green' | 'yellow' | 'cyan' | 'dim' | 'bold';

/** Plain text, or text with a tone. All of it is escaped on its way out. */
export type Span = string | { text: string; tone: Tone };
export type Line = Span | Span[];

export const toned = (tone: Tone, text: string): Span => ({ text, tone });

/** Lines that stay below all other output, and are drawn anew. */
interface Footer {
  draw(): void;
  clear(): void;
}

/** All of the CLI's output and questions. With `--json`, stdout holds one object and all else goes to stderr. */
export class Terminal {
  private held?: Line[];
  private footer?: Footer;

  constructor(readonly json: boolean) {}

  private get stream(): NodeJS.WriteStream {
    return this.json ? process.stderr : process.stdout;
  }

  get interactive(): boolean {
    return process.stdin.isTTY && this.stream.isTTY;
  }

  /** Whether lines can be drawn over. A terminal with no size is a program's, which records what it gets. */
  get canRedraw(): boolean {
    const { isTTY, columns, rows } = this.stream;
    return isTTY && columns > 0 && rows > 0 && process.env.TERM !== 'dumb' && !process.env.CI;
  }

  say(lines: readonly Line[], stream = this.stream): void {
    if (lines.length === 0) return;
    this.footer?.clear();
    stream.write(lines.map((line) => `${this.render(line, stream)}\n`).join(''));
  }

  private render(line: Line, stream: NodeJS.WriteStream): string {
    const coloured = stream.isTTY && stream.hasColors();
    const render = (span: Span) => {
      if (typeof span === 'string') return printable(span);
      return coloured
        ? styleText(span.tone, printable(span.text), { validateStream: false })
        : printable(span.text);
    };
    return [line].flat().map(render).join('').trimEnd();
  }

  /** While `work` lasts, `redraw` keeps what `linesFor` gives at the bottom. It makes way for questions. */
  async withFooter<T>(linesFor: (height: number) => Line[], work: () => Promise<T>): Promise<T> {
    if (!this.canRedraw) return work();
    const { stream } = this;
    const [{ createLogUpdate }, { default: truncate }] = await Promise.all([
      import('log-update'),
      import('cli-truncate'),
    ]);
    // Hiding the cursor would add signal handlers that kill the process before agents' work is saved.
    const update = createLogUpdate(stream, { showCursor: true });
    const fitted = (line: Line) => truncate(this.render(line, stream), stream.columns - 1);
    let height = 0;
    const draw = () => {
      const lines = linesFor(stream.rows - 2);
      // log-update does not move the lines below one that comes or goes.
      if (lines.length !== height) update.clear();
      height = lines.length;
      update(lines.map(fitted).join('\n'));
    };
    this.footer = { draw, clear: () => update.clear() };
    try {
      return await work();
    } finally {
      update.clear();
      this.footer = undefined;
    }
  }

  redraw(): void {
    if (!this.held) this.footer?.draw();
  }

  /** Like `say`, but waits while the user is being asked something. */
  progress(lines: readonly Line[]): void {
    if (this.held) this.held.push(...lines);
    else this.say(lines);
  }

  async holdingProgress<T>(work: () => Promise<T>): Promise<T> {
    const held: Line[] = (this.held = []);
    this.footer?.clear();
    try {
      return await work();
    } finally {
      this.held = undefined;
      this.say(held);
    }
  }

  /** The answer of a command: `value` for programs, `lines` for people. */
  result(value: object, lines: readonly Line[]): void {
    // JSON leaves C1 controls raw, and a terminal would act on them.
    if (this.json) process.stdout.write(printable(toJson(value)));
    else this.say(lines);
  }

  async agrees(question: string): Promise<boolean> {
    return /^y(es)?$/i.test((await this.ask(`${question} [y]es, [N]o: `)) ?? '');
  }

  /** Undefined when the user ends the input, or `signal` withdraws the question. */
  async ask(question: string, signal?: AbortSignal): Promise<string | undefined> {
    const reader = createInterface({ input: process.stdin, output: this.stream });
    reader.once('SIGINT', () => {
      reader.close();
      // On Windows a signal that is sent kills at once, before any agent's work is saved.
      if (!process.emit('SIGINT')) process.kill(process.pid, 'SIGINT');
    });
    const closed = new Promise<undefined>((resolve) => reader.once('close', () => resolve(undefined)));
    try {
      const answer = reader.question(printable(question), { signal }).catch(() => undefined);
      return (await Promise.race([answer, closed]))?.trim();
    } finally {
      reader.close();
    }
  }
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Turns Ctrl-C and other stop signals into an abort, so that agents are ended and their work saved. A second one kills. */
export async function untilInterrupted<T>(work: (stop: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = () => controller.abort();
  for (const signal of STOP_SIGNALS) process.once(signal, abort);
  try {
    return await work(controller.signal);
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, abort);
  }
}
