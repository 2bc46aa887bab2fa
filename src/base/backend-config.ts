import * as z from 'zod';
import { argv, isMap, lowerCase, section } from './schemas';

const modelName = z.string().min(1).optional();

const backendOptions = {
  model: z.string().min(1).optional().describe('The model for every tier.'),
  models: section({ light: modelName, standard: modelName, deep: modelName, frontier: modelName })
    .optional()
    .describe('The model for each tier.'),
  /** Reviewers of one vendor are one vote. The default is the kind, or the name for a command backend. */
  vendor: z.string().min(1).optional(),
};

export const backendSchema = z.preprocess(
  (value) => (isMap(value) ? { ...value, kind: lowerCase(value.kind) } : value),
  z.discriminatedUnion(
    'kind',
    [
      section({ kind: z.literal('command'), command: argv, ...backendOptions }),
      section({ kind: z.literal('claude'), command: argv.optional(), ...backendOptions }),
    ],
    'Write "kind: command" or "kind: claude"',
  ),
);

export type BackendConfig = z.infer<typeof backendSchema>;
