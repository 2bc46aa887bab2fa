import { formatProblem } from '../base/errors';
import { formatCommand } from '../base/process';
import { count, listSome } from '../base/text';
import type { Proposal } from './dispatch';
import { hasReviewed } from './job-state';
import { agentFor, isReadOnly } from './spec';
import { quorumFor } from './verdict';

/** What the user confirms. Every string may hold a plan's text, so each front escapes it for its own medium. */
export interface Overview {
  headline: string;
  jobs: { id: string; title: string; agent: string; after: string[]; scope: string[] }[];
  calls: string;
  review: string;
  commands: { purpose: string; command: string }[];
  warnings: string[];
}

export function overviewOf({ target, spec, jobs, warnings, uncommitted }: Proposal): Overview {
  const { reviewers, retries, maxParallel } = spec;
  const writers = jobs.filter((job) => !isReadOnly(job)).length;
  const landed = [...(target.state?.jobs.values() ?? [])].filter((job) => job.landed);
  const owed = landed.flatMap((job) => reviewers.filter(({ name }) => !hasReviewed(job, name))).length;
  const reviews = writers * reviewers.length + owed;
  const withModel = (name: string, kind: string, model?: string) =>
    model || kind !== 'command' ? `${name} (${model ?? 'its default model'})` : name;
  const agents = new Map([...spec.backends, ...reviewers].map((backend) => [backend.name, backend]));
  const commands = [
    ...[...agents.values()].map(({ name, command }) => ({ purpose: `agent ${name}`, command })),
    { purpose: 'set-up', command: spec.setup },
    ...spec.linters.map(({ command }) => ({ purpose: 'lint', command })),
    { purpose: 'tests', command: spec.test },
  ];
  const unseen = `Agents start from HEAD and will not see your uncommitted changes to ${listSome(uncommitted)}.`;
  return {
    headline: `${target.state ? 'Resume' : 'Dispatch'} ${target.run.id}: ${count(jobs.length, 'job')}, up to ${maxParallel} at a time`,
    jobs: jobs.map((job) => {
      const { backend, model } = agentFor(spec, job);
      const agent = withModel(backend.name, backend.kind, model);
      return { id: job.id, title: job.title, agent, after: job.depends_on, scope: job.write_allowed };
    }),
    calls:
      `${count(jobs.length + reviews, 'agent call')}: ${jobs.length} to implement and ${reviews} to review` +
      (retries * writers > 0 ? `, and up to ${retries * writers} more if gates fail.` : '.'),
    review:
      reviewers.length > 0
        ? `Reviewers: ${reviewers.map((it) => withModel(it.name, it.kind, it.model)).join(', ')}.` +
          (quorumFor(reviewers) === 1
            ? ' With one vendor no finding is confirmed, so none blocks Apply.'
            : '')
        : 'No reviewer will read the result.',
    commands: commands.flatMap(({ purpose, command }) =>
      command ? [{ purpose, command: formatCommand(command) }] : [],
    ),
    warnings: [...warnings.map(formatProblem), ...(uncommitted.length > 0 ? [unseen] : [])],
  };
}
