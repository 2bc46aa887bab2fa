import { appendFileSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { delegatedTaskSchema, type DelegatedTask, type DelegationOffer } from '../../base/delegation';
import { messageOf } from '../../base/errors';
import { readInput, unlessMissing } from '../../base/files';
import { oneLine } from '../../base/text';

/** The tasks of one call, as JSON lines in its folder, with the offer in a file beside them. */
export class TaskFile {
  private readonly offerFile: string;

  constructor(readonly file: string) {
    this.offerFile = path.join(path.dirname(file), 'delegation-offer.json');
  }

  static create(folder: string, offer: DelegationOffer): TaskFile {
    const tasks = new TaskFile(path.join(folder, 'delegated.jsonl'));
    writeFileSync(tasks.offerFile, JSON.stringify(offer));
    writeFileSync(tasks.file, '');
    return tasks;
  }

  offer(): DelegationOffer {
    return JSON.parse(readFileSync(this.offerFile, 'utf8')) as DelegationOffer;
  }

  isEmpty(): boolean {
    return !unlessMissing(() => statSync(this.file).size);
  }

  add(task: DelegatedTask): void {
    appendFileSync(this.file, `${JSON.stringify(task)}\n`);
  }

  /** Throws at a line that is no task. */
  read(): DelegatedTask[] {
    return readInput(this.file)
      .split('\n')
      .flatMap((line, at) => {
        try {
          return line.trim() ? [delegatedTaskSchema.parse(JSON.parse(line))] : [];
        } catch (error) {
          const cause = oneLine(error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error));
          throw new Error(`line ${at + 1} of SHARDYARD_DELEGATE is not a task in JSON: ${cause}`, {
            cause: error,
          });
        }
      });
  }
}
