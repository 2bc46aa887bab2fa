import { stampOf } from '../../base/files';
import type { TaskFile } from './task-file';

/** One to correct a refused task, and one to say that it is done. */
const TURNS_AFTER_A_TASK = 2;

/** Sees an agent out once it has delegated. Each further task starts its grace again. */
export class DelegationExit {
  private stamp: string;
  private timer?: NodeJS.Timeout;
  private turns = 0;

  constructor(
    private readonly tasks: TaskFile,
    private readonly graceMs: number,
    private readonly agent: { windDown: () => void; end: () => void },
  ) {
    this.stamp = stampOf(tasks.file);
  }

  poll(): void {
    const before = this.stamp;
    this.stamp = stampOf(this.tasks.file);
    if (this.stamp === before || this.tasks.isEmpty()) return;
    this.turns = 0;
    this.close();
    this.timer = setTimeout(this.agent.end, this.graceMs);
  }

  turn(): void {
    this.poll();
    if (this.timer && ++this.turns > TURNS_AFTER_A_TASK) this.agent.windDown();
  }

  close(): void {
    clearTimeout(this.timer);
  }
}
