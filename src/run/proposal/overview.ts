import { modelFor } from '../../agents/backends';
import { CHOOSE_COMMAND } from '../../agents/editor-models/choice';
import { formatAmount } from '../../base/amounts';
import { formatProblem } from '../../base/errors';
import { formatCommand, type Command } from '../../base/process';
import { count, listSome } from '../../base/text';
import { mayStartEarly } from '../../plan/early-starts';
import { declaredCommands } from '../../plan/verification';
import { agentFor, isReadOnly, judgesOf, testCommands } from '../model/spec';
import { describeOwnScripts } from '../model/own-scripts';
import { callsOf, describeCalls, type Calls } from './calls';
import { describeEstimate, estimateOf, type Estimate } from './estimate';
import type { Proposal } from './proposal';
import { describeSplit } from './split-review';

/** What the user confirms. Every string may hold a plan's text, so each front escapes it for its own medium. */
export interface Overview {
  headline: string;
  jobs: { id: string; title: string; agent: string; after: string[]; scope: string[]; routing?: string }[];
  calls: string;
  /** Cost, time and speed-up, as far as they are known. */
  estimate: string[];
  figures: { calls: Calls; estimate: Estimate };
  /** The partition review's edits, which `jobs` have. */
  changes: string[];
  review: string;
  /** The budget, fallbacks and sandbox, where there are any. */
  limits: string[];
  /** Each is one line that a front must show as it is, with every space. */
  commands: { purpose: string; command: string }[];
  /** Steps of the plan that only a person can take. */
  checklist: string[];
  warnings: string[];
}

/** Characters that are invisible, or look like a space. */
const UNSEEN = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

const escaped = (char: string) =>
  char.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Quoting keeps a line break, which starts another command, apart from the two characters `\n`. */
function exactly(purpose: string, text: string): Overview['commands'][number] {
  const command = text.replace(/(?<!\\)\n$/, '');
  return command === command.trim() && command.search(UNSEEN) < 0
    ? { purpose, command }
    : { purpose: `${purpose}, as a JSON string`, command: JSON.stringify(command).replace(UNSEEN, escaped) };
}

export function overviewOf(proposal: Proposal): Overview {
  const { target, spec, jobs, warnings, uncommitted, overlaps } = proposal;
  const { reviewers, maxParallel } = spec;
  const judges = judgesOf(spec);
  const figures = { calls: callsOf(proposal), estimate: estimateOf(proposal) };
  const split = describeSplit(proposal);
  const withModel = (name: string, kind: string, model?: string) =>
    model || kind !== 'command' ? `${name} (${model ?? 'its default model'})` : name;
  const agents = new Map([...spec.backends, ...reviewers].map((backend) => [backend.name, backend]));
  const each = (purpose: string, commands: Command[]) => commands.map((command) => ({ purpose, command }));
  const commands = [
    ...[...agents.values()]
      .filter((it) => !it.editorModel)
      .map(({ name, command }) => ({ purpose: `agent ${name}`, command })),
    ...spec.setup.map(({ command, cwd }) => ({ purpose: cwd ? `set-up in ${cwd}` : 'set-up', command })),
    ...(spec.formatters ?? []).map(({ command }) => ({ purpose: 'format', command })),
    ...spec.linters.map(({ command }) => ({ purpose: 'lint', command })),
    ...each('from the plan', declaredCommands({ ...spec.manifest, provision_command: undefined }, jobs)),
    ...each(spec.test ? 'tests' : "the repository's tests", testCommands(spec)),
    { purpose: 'to notify you', command: spec.notify },
  ];
  const early = jobs.flatMap((job) =>
    spec.startEarly && maxParallel > 1 && mayStartEarly(job) ? job.id : [],
  );
  const inEditor = reviewers.flatMap((it) => it.editorModel?.name ?? []);
  const work =
    jobs.length > 0
      ? `${count(jobs.length, 'job')}, up to ${maxParallel} at a time`
      : 'no job is left, so only tests and reviews that are still due will run';
  const unseen = `Agents start from HEAD and will not see your uncommitted changes to ${listSome(uncommitted)}.`;
  return {
    headline:
      spec.change && jobs.length === 0
        ? `${spec.manifest.jobs[0]?.title ?? ''}: review ${count(spec.change.files.length, 'file')}`
        : `${target.state ? 'Resume' : 'Dispatch'} ${target.run.id}: ${work}`,
    jobs: jobs.map((job) => {
      const { backend, model, tier, reason } = agentFor(spec, job);
      const agent =
        job.check && isReadOnly(job)
          ? 'no agent'
          : withModel(backend.name, backend.kind, model) + (job.check ? ', if its commands fail' : '');
      const routing = model && reason && `tier ${tier}: ${reason}`;
      return {
        id: job.id,
        title: job.title,
        agent,
        after: job.depends_on,
        scope: job.write_allowed,
        routing,
      };
    }),
    calls: describeCalls(figures.calls),
    estimate: [...split.remarks, ...describeEstimate(proposal, figures.estimate)],
    figures,
    changes: split.changes,
    limits: [
      spec.workers &&
        `Jobs run on the workers of queue ${spec.workers.queue} at ${spec.workers.temporal}. Your code, with its history, and the prompts will be pushed to ${spec.workers.remote}.`,
      spec.budget.run && `The run may spend ${formatAmount(spec.budget.run)}.`,
      spec.budget.job && `Each job and each review may spend ${formatAmount(spec.budget.job)}.`,
      ...spec.fallbacks.map(
        ({ from, to, onlyOn }) =>
          `${to} takes over if ${from} ${onlyOn ? 'runs out of credit' : 'is unavailable'}.`,
      ),
      !!spec.review?.fixRounds &&
        `Confirmed findings and failing tests are fixed without asking, for up to ${count(spec.review.fixRounds, 'round')}.`,
      spec.ci?.holdsReview && `The final review waits up to ${spec.ci.maxWaitMinutes} minutes for CI.`,
      early.length > 0 &&
        `May start early: ${listSome(early, 5)}. Each is checked once its needs have landed. startEarly: false turns that off.`,
      spec.options.unattended &&
        'Unattended: the run keeps going, and asks about out-of-scope changes at the end.',
      jobs.length > 0 &&
        testCommands(spec).length === 0 &&
        !spec.ownScripts?.tests &&
        'No tests will run on the result.',
      describeOwnScripts(spec),
      spec.review?.runResult &&
        !spec.change &&
        judges.length > 0 &&
        'One reviewer gets a shell to run the final result.',
      inEditor.length > 0 &&
        `Review by ${listSome(inEditor)} needs this repository open in VS Code, and waits until it is.`,
      spec.supervision.sandbox && 'Agents run in a sandbox.',
    ].filter((line) => typeof line === 'string'),
    checklist: spec.manifest.checklist ?? [],
    review:
      reviewers.length > 0
        ? `Reviewers: ${reviewers.map((it) => withModel(it.name, it.kind, modelFor(it, { tier: 'deep' }))).join(', ')}.` +
          (new Set(judges.map((it) => it.vendor)).size === 1
            ? ` With one vendor, a fresh conversation checks each serious finding. For a second, run ${CHOOSE_COMMAND} in VS Code.`
            : '')
        : 'No reviewer will read the result.',
    commands: commands.flatMap(({ purpose, command }) =>
      command ? [exactly(purpose, formatCommand(command))] : [],
    ),
    warnings: [
      ...warnings.map(formatProblem),
      ...split.warnings,
      uncommitted.length > 0 && unseen,
      overlaps &&
        `Run ${overlaps} is still open and can write the same files. You can continue that run with this plan instead.`,
    ].filter((line) => typeof line === 'string'),
  };
}
