import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { listFolder, readOwnJson, toJson, writeAtomically } from '../../base/files';
import { withLock } from '../../base/lock';
import { messageOf } from '../../base/errors';
import { describeExit, runProcess, type Command } from '../../base/process';
import { redact } from '../../base/secrets';
import { tail } from '../../base/text';

/* Events for the `notify` command. Each is a file, NUMBER-ID.json, and NUMBER-ID.json.sent says that its turn has come. */

const TIMEOUT_MS = 60_000;
const FAILURE_FILE = 'failure';

interface Letter {
  command: Command;
  cwd: string;
  event: { id: string };
}

export class Outbox {
  constructor(readonly folder: string) {}

  private get letters(): string[] {
    return listFolder(this.folder).filter((name) => name.endsWith('.json'));
  }

  get unsent(): string[] {
    return this.letters.map((name) => path.join(this.folder, name)).filter((it) => !existsSync(`${it}.sent`));
  }

  /** Why the command failed, the last time that it ran. */
  get failure(): string | undefined {
    return (readOwnJson(path.join(this.folder, FAILURE_FILE)) as string | null | undefined) ?? undefined;
  }

  /** For the holder of the run's lock. Says whether the event is new. */
  add(letter: Letter): boolean {
    const { letters } = this;
    const ending = `-${letter.event.id}.json`;
    if (letters.some((name) => name.endsWith(ending))) return false;
    const name = String(letters.length + 1).padStart(6, '0') + ending;
    writeAtomically(path.join(this.folder, name), toJson({ version: 1, ...letter }));
    return true;
  }

  /** Runs the command for each unsent event in turn. It is marked first, so that no crash has one sent twice. */
  send(): Promise<void> {
    return withLock(path.join(this.folder, 'lock'), async () => {
      for (let file; (file = this.unsent[0]);) {
        writeFileSync(`${file}.sent`, '');
        const failure = await deliver(readOwnJson(file) as Letter).catch(messageOf);
        // The run may have been cleaned meanwhile.
        if (existsSync(file))
          writeAtomically(path.join(this.folder, FAILURE_FILE), toJson(failure ? redact(failure) : null));
      }
    });
  }
}

async function deliver({ command, cwd, event }: Letter): Promise<string | undefined> {
  const input = `${JSON.stringify(event)}\n`;
  const result = await runProcess(command, { cwd, input, timeoutMs: TIMEOUT_MS, keep: 10_000 });
  if (result.exitCode === 0 && !result.timedOut) return undefined;
  return `It ${describeExit(result)}. ${tail(result.stderr || result.stdout, 300)}`.trim();
}
