import { clip, fenceUntrusted } from '../../base/text';
import type { Job, Manifest } from '../manifest';

/** About 60,000 tokens, which leaves an agent room to read files. */
const MAX_LENGTH = 240_000;
const MAX_BACKGROUND = 8000;

/** How much of each job is shown: characters of its text, and entries of each list. The first that fits is used. */
const DETAILS = [
  { text: 12_000, items: 100 },
  { text: 4000, items: 50 },
  { text: 1000, items: 30 },
  { text: 200, items: 15 },
  { text: 0, items: 8 },
  { text: 0, items: 3 },
];

function describeJob(job: Job, { text, items }: (typeof DETAILS)[number]): string {
  const some = (list: readonly string[]) => {
    const rest = list.length > items ? [`… ${list.length - items} more`] : [];
    return list.length > 0 ? [...list.slice(0, items).map((item) => clip(item, 200)), ...rest] : undefined;
  };
  const { id, type, tier, routing_reason, check } = job;
  const title = clip(job.title, text > 0 ? 200 : 40);
  if (job.done) return JSON.stringify({ id, title, done: true });
  const scope = {
    write_allowed: some(job.write_allowed) ?? [],
    deny: some(job.deny),
    locks: some(job.locks ?? []),
  };
  const brief = { id, title, depends_on: some(job.depends_on), ...scope };
  if (text === 0) return JSON.stringify(brief);
  const reasons = some(Object.entries(job.reasons).map(([other, reason]) => `${other}: ${reason}`));
  const body = job.body && clip(job.body, text);
  return JSON.stringify({
    ...brief,
    reasons,
    type,
    tier,
    routing_reason,
    check,
    acceptance: some(job.acceptance),
    body,
  });
}

/** The plan as paragraphs of a prompt, of a bounded length. `omitted` counts the jobs that did not fit. */
export function outlinePlan(manifest: Manifest): { paragraphs: string[]; omitted: number } {
  const { feature, plan_path, spec_path, global_constraints, context, jobs } = manifest;
  let lines: string[] = [];
  for (const detail of DETAILS) {
    let room = MAX_LENGTH;
    lines = [];
    for (const job of jobs) {
      const line = describeJob(job, detail);
      room -= line.length + 1;
      if (room < 0) break;
      lines.push(line);
    }
    if (lines.length === jobs.length) break;
  }
  const omitted = jobs.length - lines.length;
  const background = JSON.stringify({ feature, plan_path, spec_path, global_constraints, context });
  const paragraphs = [
    '## The plan',
    fenceUntrusted(clip(background, MAX_BACKGROUND)),
    '## Its jobs',
    'Each job runs in its own worktree as soon as all of its depends_on have landed, and sees only work that has landed. It may write only what write_allowed matches and deny does not; with an empty write_allowed it is read-only. Jobs that share a lock never run together, and a done job does not run. In globs, * stays in one folder, ** crosses folders, and dir/ is everything below dir.',
    `One job to a line. Long texts and lists are cut at "…", and a large plan is shown without its texts, which is no fault of the plan.${omitted > 0 ? ` The last ${omitted} jobs did not fit.` : ''}`,
    fenceUntrusted(lines.join('\n')),
  ];
  return { paragraphs, omitted };
}
