import { randomUUID } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import type { Failure, Usage } from '../../base/agent-call';
import { listFolder, readOwnJson, writeAtomically } from '../../base/files';
import { lockHolder, tryLock, type Lock } from '../../base/lock';
import type { EditorModel } from './choice';

/*
 * Only a window can reach the editor's models, so the runner asks through files. Each request is one turn of a
 * conversation, whole: any window can answer it, and one that closes costs no more than that turn.
 */

export interface ToolCall {
  id: string;
  name: string;
  input: object;
}

/** One answer of the model's that called tools, with what each returned. */
export interface Round {
  text: string;
  calls: (ToolCall & { result: string })[];
}

export interface ModelRequest {
  model: EditorModel;
  prompt: string;
  tools: { name: string; description: string; inputSchema: object }[];
  rounds: Round[];
  /** How long the model may send nothing. */
  idleMs?: number;
}

export type ModelReply = { usage?: Usage } & (
  { text: string; calls: ToolCall[] } | { error: string; failure: Failure }
);

/** In the folder's name, since a runner and a window may be of different releases. */
const FOLDER = 'model-requests-1';

/** One request and its reply, in a folder whose name starts with the pid of the runner that asks. */
export class Exchange {
  private readonly requestFile: string;
  private readonly replyFile: string;
  private readonly lock: string;

  private constructor(readonly folder: string) {
    this.requestFile = path.join(folder, 'request.json');
    this.replyFile = path.join(folder, 'reply.json');
    this.lock = path.join(folder, 'lock');
  }

  private static allIn(runFolder: string): Exchange[] {
    const folder = path.join(runFolder, FOLDER);
    return listFolder(folder).map((name) => new Exchange(path.join(folder, name)));
  }

  /** Also clears away what killed runners left. */
  static post(runFolder: string, request: ModelRequest): Exchange {
    for (const old of Exchange.allIn(runFolder)) if (old.runner !== process.pid) old.withdraw();
    const exchange = new Exchange(path.join(runFolder, FOLDER, `${process.pid}-${randomUUID()}`));
    writeAtomically(exchange.requestFile, JSON.stringify(request));
    return exchange;
  }

  /** What this runner waits for, and no window has taken. */
  static offeredBy(runner: number, runFolder: string): Exchange[] {
    return Exchange.allIn(runFolder).filter((it) => it.runner === runner && it.isOpen && !it.window);
  }

  get runner(): number {
    return parseInt(path.basename(this.folder));
  }

  /** The pid of the window that is answering. */
  get window(): number | undefined {
    return lockHolder(this.lock);
  }

  get isOpen(): boolean {
    return existsSync(this.requestFile) && !existsSync(this.replyFile);
  }

  readRequest(): ModelRequest | undefined {
    return readOwnJson(this.requestFile) as ModelRequest | undefined;
  }

  readReply(): ModelReply | undefined {
    return readOwnJson(this.replyFile) as ModelReply | undefined;
  }

  /** Only one window gets it. If that one dies, it is free again. */
  take(): Lock | undefined {
    const lock = this.isOpen ? tryLock(this.lock) : undefined;
    // Another window may have answered and let go since.
    if (this.isOpen) return lock;
    lock?.release();
    return undefined;
  }

  reply(reply: ModelReply): void {
    if (this.isOpen) writeAtomically(this.replyFile, JSON.stringify(reply));
  }

  /** The request goes first, so that it never looks unanswered on the way. */
  withdraw(): void {
    rmSync(this.requestFile, { force: true });
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
