import type { AskAgent } from '../../base/agent-call';
import { isError } from '../../base/errors';
import { codeSpan } from '../../base/markdown';
import { oneLine, paragraphs } from '../../base/text';
import { checkPlan, type PlanContext } from '../check';
import { formatManifest, newJob, newManifest } from '../manifest';
import { consult, type Outcome } from '../planner/consult';
import { answerSchema, readAnswer, type Draft, type Question } from './answer';
import { quoted } from './layout';
import { draftingPrompt, type Brief } from './prompt';
import { carrySteps } from './steps';
import { writePlan, type Answer, type Preamble } from './write-plan';

type Drafted = { questions: Question[] } | { title: string; text: string };

function preambleOf(brief: Brief): Omit<Preamble, 'answers'> {
  switch (brief.kind) {
    case 'goal':
      return { context: paragraphs('**Goal:**', quoted(brief.goal)) };
    case 'issue':
      // The context goes to agents that can write, so it has none of the issue's text.
      return {
        context: `Drafted from issue ${brief.number}.`,
        closes: brief.closes ? brief.number : undefined,
      };
    case 'file':
      return {
        context: paragraphs(
          `Converted from ${codeSpan(brief.file)}.`,
          brief.background && quoted(brief.background),
        ),
      };
    case 'revision':
      return {
        context: paragraphs(brief.plan.context, `**Revised:** ${oneLine(brief.request)}`),
        closes: brief.plan.closes_issue,
      };
  }
}

/** Adds what the agent is not trusted to repeat. */
function complete(draft: Draft, brief: Brief): Outcome<Draft> {
  if (brief.kind === 'file') return carrySteps(draft, brief.steps);
  if (brief.kind !== 'revision') return { value: draft };
  const done = new Set(brief.plan.jobs.flatMap((job) => (job.done ? job.title : [])));
  const tasks = draft.tasks.map((task) => ({ ...task, done: done.has(task.title) }));
  return { value: { ...draft, tasks, constraints: brief.plan.global_constraints } };
}

const errorsIn = (text: string, file: string, context: PlanContext) =>
  checkPlan(text, file, context).problems.flatMap((it) => (isError(it) ? it.message : []));

/** Checked as a manifest, so that each error names the agent's own ids and fields. */
function faultsOf({ tasks }: Draft, context: PlanContext): string[] {
  const jobs = tasks.map(({ id, title, write_allowed, depends_on, done }) =>
    newJob({ id, title, write_allowed, depends_on, done }),
  );
  return errorsIn(formatManifest(newManifest('draft', { jobs })), 'manifest.yaml', context);
}

/**
 * Has a read-only agent ask its questions or draft the plan. With `answers` it must draft.
 * The text has passed the check of any plan.
 */
export function draftText(
  brief: Brief,
  answers: Answer[] | undefined,
  context: PlanContext,
  ask: AskAgent,
): Promise<Drafted | { error: string }> {
  const read = (answer: string): Outcome<Drafted> => {
    const said = readAnswer(answer, !answers);
    if ('problems' in said) return said;
    if ('questions' in said.value) return { value: said.value };
    const draft = complete(said.value, brief);
    if ('problems' in draft) return { problems: [...draft.problems, ...faultsOf(said.value, context)] };
    const text = writePlan(draft.value, { ...preambleOf(brief), answers: answers ?? [] });
    const faults = faultsOf(draft.value, context);
    const problems = faults.length > 0 ? faults : errorsIn(text, 'plan.md', context);
    return problems.length > 0 ? { problems } : { value: { title: draft.value.title, text } };
  };
  const prompt = draftingPrompt(brief, answers);
  return consult({ role: 'draft', agent: 'The agent', paragraphs: prompt, schema: answerSchema, read }, ask);
}
