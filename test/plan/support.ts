import assert from 'node:assert/strict';
import { isError } from '../../src/base/errors';
import { checkPlan } from '../../src/plan/check';
import { formatManifest } from '../../src/plan/manifest';

export const checkYaml = (text, trackedFiles = []) => checkPlan(text, 'manifest.yaml', { trackedFiles });

/** Job n stands on line n + 1, counting from 1. */
export const checkJobs = (jobs, trackedFiles = []) =>
  checkYaml(`jobs:\n${jobs.map((job) => `  - ${JSON.stringify(job)}\n`).join('')}`, trackedFiles);

export const checkMarkdown = (text, trackedFiles = []) =>
  checkPlan(text, 'docs/plans/plan.md', { trackedFiles });

export const fence = (language, ...lines) => ['```' + language, ...lines, '```'].join('\n');

export const task = (heading, files, ...steps) =>
  [
    `### Task ${heading}`,
    ...(files.length > 0 ? [['**Files:**', ...files.map((file) => `- Modify: \`${file}\``)].join('\n')] : []),
    ...steps,
    '',
  ].join('\n\n');

export const edges = ({ manifest }) =>
  Object.fromEntries(manifest.jobs.map((job) => [job.id, job.depends_on]));

export const withoutLines = (manifest) => ({
  ...manifest,
  jobs: manifest.jobs.map((job) => ({ ...job, line: 0 })),
});

export function assertOneError({ problems }, line, message) {
  const errors = problems.filter(isError);
  assert.deepEqual(
    errors.map((error) => error.line),
    [line],
    JSON.stringify(errors),
  );
  assert.match(errors[0].message, message);
}

export function assertRoundTrip({ manifest }, trackedFiles = []) {
  const again = checkYaml(formatManifest(manifest), trackedFiles);
  assert.deepEqual(again.problems.filter(isError), []);
  assert.deepEqual(withoutLines(again.manifest), withoutLines(manifest));
}
