import * as z from 'zod';

/* What the graph's page sends, and what it saves for a reload. */

export const requestSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.literal('select'), job: z.string() }),
]);
export const savedSchema = z.object({
  address: z.object({ root: z.string(), kind: z.string(), name: z.string() }),
});
