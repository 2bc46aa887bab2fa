import { mkdirSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import type { Failure, Usage } from '../../base/agent-call';
import { readOwnJson, toJson, unlessMissing, writeAtomically } from '../../base/files';
import type { Repository } from '../../git/repository';
import type { Job } from '../../plan/manifest';
import type { Proposal } from '../../plan/planner/proposal';
import type { Judgement } from '../model/events';
import { splitReviewsFolder } from './drafts';
import { digestOf } from './plan-files';
import type { Run } from './run';

const VERSION = 1;

export interface PaidCall {
  backend: string;
  /** When it ended, and how long it took. */
  at: number;
  ms: number;
  usage?: Usage;
  failure?: Failure & { message: string };
}

export interface SavedReview {
  /** Absent when the call failed. */
  judgement?: Judgement;
  repair?: { edits: Proposal; isWhole: boolean };
  /** Those that no run has been charged for. */
  calls: PaidCall[];
}

/** Keeps the partition review of some jobs at a commit until a dispatch takes it up, so that it is paid for once. */
export class SplitReviewFile {
  readonly transcript: string;
  private readonly file: string;

  constructor(repo: Repository, base: string, jobs: readonly Job[]) {
    const judged = jobs.map((job) => [
      [job.id, job.title, job.body?.trim(), job.done, job.tier],
      [job.depends_on, job.write_allowed, job.deny, job.locks ?? []].map((list) => list.toSorted()),
    ]);
    const digest = digestOf(JSON.stringify([base, judged]));
    const stem = path.join(splitReviewsFolder(repo), digest.slice(0, 32));
    this.file = `${stem}.json`;
    this.transcript = `${stem}.log`;
  }

  /** One that cannot be read is asked for again. */
  read(): SavedReview | undefined {
    const saved = readOwnJson(this.file) as (SavedReview & { version: unknown }) | undefined;
    return saved?.version === VERSION ? saved : undefined;
  }

  write(review: SavedReview): void {
    writeAtomically(this.file, toJson({ version: VERSION, ...review }));
  }

  /** For when the run's journal has it. */
  handOver(run: Run, reviewer: string): void {
    const transcript = run.transcriptFile('partition', `partition-${reviewer}`);
    mkdirSync(path.dirname(transcript), { recursive: true });
    unlessMissing(() => renameSync(this.transcript, transcript));
    rmSync(this.file, { force: true });
  }
}
