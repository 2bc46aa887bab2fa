import type { Entry } from '../model/events';
import type { RunState } from '../model/state';

/** How long each job has been running. Time spent waiting for a person, or with no runner, does not count. */
export class JobClocks {
  private readonly spent = new Map<string, number>();
  private readonly since = new Map<string, number>();
  private lastEvent = 0;
  /** The time in which anything of the run was at work, up to the last event. */
  worked = 0;
  private isWorking = false;

  note(entry: Entry, { jobs, ledger, running }: RunState): void {
    const at = Date.parse(entry.at);
    // A killed runner wrote no event when it stopped.
    const end = entry.type === 'runner-started' ? this.lastEvent : at;
    for (const [id, since] of this.since) {
      if (jobs.get(id)?.status === 'running') continue;
      this.spent.set(id, (this.spent.get(id) ?? 0) + end - since);
      this.since.delete(id);
    }
    if (entry.type === 'job-started' && !this.since.has(entry.job)) this.since.set(entry.job, at);
    if (this.isWorking && entry.type !== 'resumed') this.worked += end - this.lastEvent;
    this.isWorking = this.since.size + ledger.holds.size + running.size > 0;
    this.lastEvent = at;
  }

  /** Empty for a job that has not started. */
  describe(id: string, live: boolean): string {
    const [spent, since] = [this.spent.get(id), this.since.get(id)];
    if (spent === undefined && since === undefined) return '';
    const now = live ? Date.now() : this.lastEvent;
    return inWords((spent ?? 0) + now - (since ?? now));
  }

  /** The same as `4s`, `12m` or `1h5m`. */
  brief(id: string, live: boolean): string {
    return this.describe(id, live).replace('min', 'm').replaceAll(' ', '');
  }

  describeRun(live: boolean): string {
    return inWords(this.worked + (live && this.isWorking ? Date.now() - this.lastEvent : 0));
  }
}

function inWords(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
