import { appendFileSync, mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { Usage } from '../../base/agent-call';
import { unlessMissing, writeAtomically } from '../../base/files';
import { redact } from '../../base/secrets';
import type { Channels } from '../attempt/executor';
import type { Heartbeat, History } from './protocol';

const GAP = '\n[Some output is missing here until the attempt ends.]\n';

/** Turns what a worker reports, again and again, into progress that is told once, and into the transcript. */
export class Relay {
  private startedAt = Date.now();
  private lastActivity = '';
  private lastConversation = '';
  /** How much of the worker's transcript is in the file. After attaching, that is not known. */
  private written?: number;

  constructor(
    private readonly progress: Channels['progress'],
    /** `start` is the size that earlier calls left the file at. */
    private readonly transcript: { file: string; start: number },
    /** How many starts and ends of calls have been told. */
    private told = 0,
    /** Of the call under way. */
    private usage?: Usage,
  ) {
    if (told === 0) this.written = 0;
  }

  get hasStarted(): boolean {
    return this.told > 0;
  }

  heartbeat(heartbeat: Heartbeat, worker: string | undefined): void {
    this.history(heartbeat, worker);
    const { activity, transcript } = heartbeat;
    const now = JSON.stringify(activity ?? '');
    if (activity && this.told % 2 === 1 && now !== this.lastActivity) {
      this.usage = activity.usage;
      this.progress({ type: 'activity', ...activity });
    }
    this.lastActivity = now;
    const end = transcript.from + transcript.text.length;
    const written = this.written ?? -1;
    if (end <= Math.max(0, written)) return;
    const fresh =
      written < transcript.from ? GAP + transcript.text : transcript.text.slice(written - transcript.from);
    mkdirSync(path.dirname(this.transcript.file), { recursive: true });
    appendFileSync(this.transcript.file, redact(fresh));
    this.written = end;
  }

  history({ calls, conversation }: History, worker: string | undefined): void {
    for (const [at, { ms, report }] of calls.entries()) {
      if (this.told === 2 * at) this.start();
      if (this.told !== 2 * at + 1 || ms === undefined) continue;
      this.told++;
      this.progress({ type: 'finished', ms, report });
    }
    const now = JSON.stringify(conversation ?? '');
    if (conversation && this.hasStarted && now !== this.lastConversation)
      this.progress({ type: 'conversation', ...conversation, worker });
    this.lastConversation = now;
  }

  start(): void {
    this.told++;
    this.startedAt = Date.now();
    this.usage = undefined;
    this.progress({ type: 'started' });
  }

  /** Ends a call whose end the worker did not report, with what it was last known to have used. */
  close(error: string): void {
    if (this.told % 2 === 0) return;
    this.told++;
    const report = { answer: '', error, usage: this.usage };
    this.progress({ type: 'finished', ms: Date.now() - this.startedAt, report });
  }

  replaceTranscript(whole: string): void {
    const { file, start } = this.transcript;
    const earlier = start > 0 ? unlessMissing(() => readFileSync(file).toString('utf8', 0, start)) : '';
    writeAtomically(file, (earlier ?? '') + redact(whole));
  }
}
