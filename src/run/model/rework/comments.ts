import * as z from 'zod';

/** The user's words on lines of the run's result. */
export const commentSchema = z.object({
  text: z.string().trim().min(1),
  lines: z.object({
    path: z.string(),
    /** Where they are now or, when they are `gone`, where they were. */
    start: z.int().min(1),
    end: z.int().min(1),
    quote: z.string(),
    gone: z.boolean().optional(),
  }),
  /** Whose lines they are. Absent for a file that is no job's. */
  job: z.string().optional(),
});

export type Comment = z.infer<typeof commentSchema>;

export const describeLines = ({ path, start, end }: { path: string; start: number; end: number }): string =>
  `${path}:${start}${end > start ? `-${end}` : ''}`;
