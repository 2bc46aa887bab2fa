import * as z from 'zod';
import { flag, optionalSection, patterns, section } from '../schemas';

const forbiddenImport = section({
  import: patterns('lodash').describe('Module names as they are imported, or globs of project files.'),
  files: patterns('src/ui/**').default(['**']).describe('The files that may not import them.'),
  reason: z.string('Write the reason as text').optional().describe('Told to the agent.'),
});

const ID_ADVICE = 'Write an id that ends in a number, such as REQ-1';
const requirementId = z.string(ID_ADVICE).regex(/^[a-z]+([-_][a-z]+)*[-_]?\d+(\.\d+)*$/i, ID_ADVICE);

export const contractsSchema = optionalSection({
  imports: flag.default(true).describe('A project name that a job imports must exist or be promised.'),
  interfaces: flag.default(true).describe('A job must define what it promised, and leave no stub.'),
  forbidden: z
    .array(forbiddenImport, 'Write a list, with a "- " before each rule')
    .default([])
    .describe('Imports that no job may add.'),
  traces: z
    .union([flag, patterns('src/**')], 'Write true, false, or patterns of files such as "src/**"')
    .default(false)
    .describe('New public functions and classes need a @traces marker: everywhere, or in these files.'),
  requirements: z
    .array(requirementId, 'Write a list of ids, such as [REQ-1, REQ-2]')
    .default([])
    .describe('Ids that a @traces marker must cite before Apply.'),
  requirementsFile: z
    .string('Write the path of a file in the repository')
    .min(1)
    .optional()
    .describe('A document that lists more such ids.'),
});

export type ContractsConfig = z.infer<typeof contractsSchema>;
