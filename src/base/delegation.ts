import * as z from 'zod';

/** A part of a job that its implementer hands to a child job. */
export type DelegatedTask = z.infer<typeof delegatedTaskSchema>;

/** What a job may hand out. Its children inherit `deny`. */
export interface DelegationOffer {
  allow: string[];
  deny: string[];
  /** How many more children the job may have. */
  children: number;
}

/** The descriptions are what a model reads of the tool's arguments. */
export const delegatedTaskSchema = z.strictObject({
  title: z.string().trim().min(1).max(200).describe('A few words that name the task.'),
  task: z
    .string()
    .trim()
    .min(1)
    .max(50_000)
    .describe('Complete instructions. The child sees your files as they are now, but not your conversation.'),
  write_allowed: z
    .array(z.string().min(1).max(500))
    .min(1)
    .max(100)
    .describe('The paths or globs that the child may write, from the root of the repository.'),
  share: z
    .number()
    .gt(0)
    .max(1)
    .optional()
    .describe("The part of what is left of this job's budget that the child may spend, such as 0.5."),
});
