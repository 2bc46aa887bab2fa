import type { Choice, Escalation } from './events';
import type { Comment } from './rework/comments';

/* What the user has said and decided about a job. All of it stays in the job's prompts, and reaches its reviewers. */

export interface Remark {
  /** `unanswered` is a question that an unattended run left to the agent. */
  kind: 'message' | 'unanswered' | Choice;
  /** How many attempts the job had made by then. */
  after: number;
  /** The user's own words. */
  text?: string;
  /** Those that the words are a comment on. */
  lines?: Comment['lines'];
  /** What the agent had raised, if this is the reply. */
  replyTo?: Escalation;
  /** Those that were approved or dropped. */
  paths?: string[];
}

export interface Remarks {
  /** Oldest first. */
  remarks: Remark[];
  /** How many of them were in the prompt of the job's latest attempt. */
  heard: number;
}

export const QUESTION = 'QUESTION';

export const isQuestion = (escalation: Escalation | undefined): boolean => escalation?.type === QUESTION;

/** The messages that are not among the first `heard` remarks. A job that has one does not land. */
export const unheardMessages = (job: Remarks, heard = job.heard): Remark[] =>
  job.remarks.slice(heard).filter((it) => it.kind === 'message');

export const hasMessage = (job: Remarks, heard?: number): boolean => unheardMessages(job, heard).length > 0;

export function addRemark(job: Remarks & { attempts: unknown[] }, remark: Omit<Remark, 'after'>): void {
  job.remarks.push({ ...remark, after: job.attempts.length });
}
