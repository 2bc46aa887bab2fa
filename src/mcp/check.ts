import type { McpServer } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { isError } from '../base/errors';
import { declaredCommands } from '../plan/verification';
import { readPlanFile, requirePlanFile, trackedFiles } from '../run';
import { answer, answerSchema, offsetSchema, orError, page, pageShape, short, some } from './answers';
import { fileIn, type Runners } from './runners';

const MAX_PROBLEMS = 20;

const outputSchema = answerSchema({
  valid: z.boolean(),
  problems: z
    .array(
      z.object({ severity: z.enum(['error', 'warning']), message: z.string(), line: z.int().nullable() }),
    )
    .describe(`The first ${MAX_PROBLEMS}, errors first.`),
  total_problems: z.int(),
  commands: z.array(z.string()).describe("The plan's own commands, which the user must confirm at dispatch."),
  jobs: z.array(
    z.object({
      id: z.string(),
      title: z.string(),
      line: z.int().nullable(),
      done: z.boolean(),
      depends_on: z.array(z.string()),
      write_allowed: z.array(z.string()),
    }),
  ),
  ...pageShape,
});

export function addCheckTool(server: McpServer, runners: Runners): void {
  server.registerTool(
    'check',
    {
      title: 'Check a plan',
      description:
        'Reads an implementation plan or a manifest, and gives its jobs and what is wrong with it, such as a cycle or ' +
        'two parallel jobs that can write one file. It is free, and writes and runs nothing. A plan is Markdown with a ' +
        'heading for each task, such as "### Task 1: Title", and a "**Files:**" list under each. A manifest is YAML: ' +
        '"jobs", each with id, title, body, write_allowed (globs) and depends_on.',
      inputSchema: z.strictObject({
        plan: z.string().min(1).max(1000).describe("The file's path from the repository's root."),
        offset: offsetSchema,
      }),
      outputSchema,
      annotations: { readOnlyHint: true, openWorldHint: false },
    },
    ({ plan, offset }) =>
      orError(async () => {
        const repo = await runners.repo();
        const file = fileIn(repo, plan);
        requirePlanFile(repo, repo.workTree, file);
        const { manifest, problems } = readPlanFile(repo, file, await trackedFiles(repo));
        const valid = !problems.some(isError);
        const { items: jobs, ...paging } = page(manifest.jobs, offset, (job) => ({
          id: short(job.id),
          title: short(job.title),
          line: job.line ?? null,
          done: job.done,
          depends_on: some(job.depends_on),
          write_allowed: some(job.write_allowed),
        }));
        return answer(
          valid ? 'The plan is valid, and can be dispatched.' : 'Correct the errors, and check again.',
          {
            valid,
            problems: problems
              .toSorted((a, b) => Number(isError(b)) - Number(isError(a)))
              .slice(0, MAX_PROBLEMS)
              .map(({ severity, message, line }) => ({
                severity,
                message: short(message, 600),
                line: line ?? null,
              })),
            total_problems: problems.length,
            commands: some(declaredCommands(manifest, manifest.jobs)),
            jobs,
            ...paging,
          },
        );
      }),
  );
}
