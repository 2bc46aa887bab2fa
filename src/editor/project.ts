import path from 'node:path';
import { CONFIG_FILE, DEFAULT_RECORD_FOLDER, loadConfig } from '../base/config';
import { stampOf } from '../base/files';
import type { Repository } from '../git/repository';
import { listPlans, listRuns } from '../run/catalog';
import type { Run } from '../run/run';
import { FollowedRun } from './followed-run';

/** Older runs are not read, but the CLI still reaches them. */
const MAX_RUNS = 30;

/** The plans and runs of one repository. */
export class Project {
  plans: string[] = [];
  /** Newest first. */
  runs: FollowedRun[] = [];
  private plansStamp = '';
  private configStamp = '';
  private recordFolder = DEFAULT_RECORD_FOLDER;

  constructor(readonly repo: Repository) {}

  get name(): string {
    return path.basename(this.repo.workTree);
  }

  fileOf(relative: string): string {
    return path.resolve(this.repo.workTree, relative);
  }

  /** This and `refreshRuns` say whether anything changed. */
  refreshPlans(): boolean {
    const earlier = this.plansStamp;
    this.plans = listPlans(this.repo);
    this.plansStamp = JSON.stringify(this.plans.map((plan) => [plan, stampOf(this.fileOf(plan))]));
    return this.plansStamp !== earlier;
  }

  refreshRuns(): boolean {
    this.refreshConfig();
    const listed = listRuns(this.repo, this.recordFolder).slice(0, MAX_RUNS);
    const kept = this.runs.filter(({ run }) => listed.some((it) => it.id === run.id));
    const added = listed.filter((run) => !kept.some((it) => it.run.id === run.id));
    const changed = added.length > 0 || kept.length < this.runs.length;
    // Runs keep their places, or two live ones would swap with every event.
    this.runs = [...added.map((run) => new FollowedRun(run)), ...kept];
    return this.runs.map((run) => run.refresh(this.recordFolder)).includes(true) || changed;
  }

  follow(run: Run): FollowedRun {
    const known = this.runs.find((it) => it.run.id === run.id);
    const followed = known ?? new FollowedRun(run);
    if (!known) this.runs.unshift(followed);
    return followed;
  }

  private refreshConfig(): void {
    const stamp = stampOf(this.fileOf(CONFIG_FILE));
    if (stamp === this.configStamp) return;
    this.configStamp = stamp;
    try {
      this.recordFolder = loadConfig(this.repo.workTree).config.recordFolder;
    } catch {
      // A file that is being typed is often broken. Dispatch reports it; until then the last folder stands.
    }
  }
}
