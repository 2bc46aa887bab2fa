import path from 'node:path';
import type { Repository } from '../../git/repository';

export const runsFolder = (repo: Repository): string => path.join(repo.commonDir, 'shardyard');

/** Names everything that one run keeps in git and in git's folder. */
export class Run {
  readonly folder: string;
  readonly journal: string;
  readonly lock: string;
  readonly inbox: string;
  readonly outbox: string;
  readonly branch: string;
  readonly branchRef: string;

  constructor(
    readonly repo: Repository,
    readonly id: string,
  ) {
    this.folder = path.join(runsFolder(repo), id);
    this.journal = path.join(this.folder, 'journal.jsonl');
    this.lock = path.join(this.folder, 'lock');
    this.inbox = path.join(this.folder, 'decisions');
    this.outbox = path.join(this.folder, 'notifications');
    this.branch = `shardyard/${id}`;
    this.branchRef = `refs/heads/${this.branch}`;
  }

  /** Outside refs/heads, where no checkout or commit of an agent's can move it. */
  ref(name: string): string {
    return `refs/shardyard/${this.id}/${name}`;
  }

  /** A job id may hold dots where a ref may not. */
  attemptRef(job: string, attempt: number | 'merged' | 'shared' | `moved-${number}`): string {
    return this.ref(`jobs/${job.replaceAll('.', '%2e')}/${attempt}`);
  }

  promptFile(job: string, call: string): string {
    return path.join(this.folder, 'prompts', job, `${call}.md`);
  }

  transcriptFile(job: string, call: string): string {
    return path.join(this.folder, 'transcripts', job, `${call}.log`);
  }

  recordFolder(parent: string): string {
    return path.join(this.repo.workTree, parent, this.id);
  }
}

export const attemptCall = (attempt: number): string => `attempt-${attempt}`;
export const reviewCall = (reviewer: string): string => `review-${reviewer}`;

/** Stands for a job's id when an agent refines a manifest. */
export const PLANNER = 'planner';
