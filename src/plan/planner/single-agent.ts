import { paragraphs } from '../../base/text';
import { dependencyClosure, sortByDependencies } from '../graph';
import { newJob, unusedId, type Job, type Manifest } from '../manifest';
import { mergeScopes } from '../merged-scope';

/** The jobs that one agent would take, in order: those that write, and all between them. Empty if none can be joined. */
export function joinableJobs({ jobs }: Manifest): Job[] {
  const open = jobs.filter((job) => !job.done);
  const writers = open.filter((job) => !job.check && job.write_allowed.length > 0).map((job) => job.id);
  const needed = dependencyClosure(open, writers);
  const members = sortByDependencies(open).filter((job) => needed.has(job.id));
  // A job has one skeleton, and a read-only job's verdict is a gate for those after it.
  const standsAlone = (job: Job) => !!job.skeleton || (!job.check && job.write_allowed.length === 0);
  return writers.length > 1 && !members.some(standsAlone) ? members : [];
}

const distinct = <T>(items: T[]) => [...new Map(items.map((it) => [JSON.stringify(it), it])).values()];

/** The manifest with one job in place of `members`, which has their tasks, scopes, commands and limits together. */
export function joinJobs(
  manifest: Manifest,
  members: readonly Job[],
  usual: { seconds: number; turns?: number },
): { manifest: Manifest; id: string } {
  const ids = new Set(members.map((job) => job.id));
  const id = unusedId('all-tasks', new Set(manifest.jobs.map((job) => job.id.toLowerCase())));
  const all = <T>(list: (job: Job) => T[] | undefined) => distinct(members.flatMap((job) => list(job) ?? []));
  const shared = (key: 'backend' | 'model') =>
    members.every((job) => job[key] === members[0]?.[key]) ? members[0]?.[key] : undefined;
  const total = (each: (job: Job) => number) => members.reduce((sum, job) => sum + each(job), 0);
  const inPlan = manifest.plan_path && `Its steps are in ${manifest.plan_path}.`;
  const turns = total((job) => job.max_turns ?? usual.turns ?? Infinity);
  const joined = newJob({
    id,
    title: manifest.feature,
    depends_on: all((job) => job.depends_on).filter((it) => !ids.has(it)),
    ...mergeScopes(members),
    read_allowed: all((job) => job.read_allowed),
    acceptance: all((job) => job.acceptance),
    body: paragraphs(
      'Carry out each of these tasks, in this order.',
      ...members.map((job) => paragraphs(`## ${job.id}: ${job.title}`, job.body?.trim() ?? inPlan)),
    ),
    produces: all((job) => job.produces),
    verify: all((job) => job.verify),
    test_scope: (['full', 'impacted'] as const).find((it) => members.some((job) => job.test_scope === it)),
    backend: shared('backend'),
    model: shared('backend') && shared('model'),
    timeout_sec: total((job) => job.timeout_sec ?? usual.seconds),
    max_turns: Number.isFinite(turns) ? turns : undefined,
  });
  const afterJoined = (job: Job): Job => ({
    ...job,
    depends_on: distinct(job.depends_on.flatMap((it) => (!ids.has(it) ? it : job.done ? [] : id))),
    reasons: Object.fromEntries(Object.entries(job.reasons).filter(([other]) => !ids.has(other))),
  });
  const jobs = manifest.jobs.flatMap((job) =>
    job.id === members[0]?.id ? joined : ids.has(job.id) ? [] : afterJoined(job),
  );
  return { manifest: { ...manifest, jobs }, id };
}
