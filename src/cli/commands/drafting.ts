import type { Command } from 'commander';
import path from 'node:path';
import { isFreeForm, Refusal, SetupError } from '../../base/errors';
import { count, listSome, shellLine } from '../../base/text';
import type { Repository } from '../../git/repository';
import {
  draftPlan,
  namesFile,
  type DraftedPlan,
  type DraftRequest,
  type PlanSource,
  type Question,
} from '../../run/engine';
import { here, positive } from '../arguments';
import { EXIT } from '../exit-codes';
import { problemLine, table } from '../output/lines';
import { toned, untilInterrupted, type Line, type Terminal } from '../terminal';

interface Options {
  issue?: number;
  close?: boolean;
  revise?: string;
  answer?: string[];
  yes?: boolean;
  backend?: string;
}

export function addDraftCommand(program: Command, terminal: Terminal): void {
  program
    .command('plan [goal|file...]')
    .description('have an agent write a plan from a sentence, an issue or a free-form file')
    .option('--issue <number>', 'plan this GitHub issue', (text) => positive(text.replace(/^#/, '')))
    .option('--close', "with --issue: have the run's pull request close it")
    .option('--revise <request>', 'with a drafted plan: have it changed as you say')
    .option(
      '--answer <text>',
      'answer a question that the same command printed; once for each, in order',
      (text, earlier?: string[]) => [...(earlier ?? []), text],
    )
    .option('-y, --yes', 'take the suggested answers')
    .option('--backend <name>', 'the agent to ask')
    .action(async (words: string[], options: Options) => {
      const { answer: answers, yes, backend, close } = options;
      const source = sourceOf(words.join(' '), options);
      const repo = await here();
      if ('issue' in source && !close && !yes && terminal.interactive)
        source.close = await terminal.agrees(`Should the pull request close issue ${source.issue}?`);
      const plan = await draftWithUser(terminal, repo, { source, answers, yes, backend });
      if (!plan) return;
      const file = shellLine([path.relative('', path.resolve(repo.workTree, plan.plan))]);
      const jobs = plan.jobs.map((job) => ({ ...job, body: undefined }));
      terminal.result({ ...plan, questions: [], jobs }, [
        `To change it, edit it or: shardyard plan ${file} --revise "what to change"`,
        `To run it: shardyard dispatch ${file}`,
      ]);
    });
}

function sourceOf(text: string, { issue, close, revise }: Options): PlanSource {
  if (close && issue === undefined) throw new SetupError('--close goes with --issue NUMBER.');
  const isFile = namesFile(text, process.cwd());
  if (revise !== undefined && !isFile)
    throw new SetupError('Name the plan to revise: shardyard plan FILE --revise "what to change"');
  if ((issue === undefined) === (text === ''))
    throw new SetupError('Give one of these: shardyard plan "GOAL", plan FILE or plan --issue NUMBER');
  if (issue !== undefined) return { issue, close };
  return isFile ? { file: path.resolve(text), revise } : { goal: text };
}

/** Letters, since an answer may well be a number. */
const letter = (at: number) => String.fromCharCode('a'.charCodeAt(0) + at);

/** An option's own words come first: "C" may be the language, and not the third option. */
const expand = (typed: string, options: string[]): string =>
  options.find((option) => option.toLowerCase() === typed.toLowerCase()) ??
  options.find((_, at) => letter(at) === typed.toLowerCase()) ??
  typed;

const questionLines = ({ question, options }: Question, at: number): Line[] => [
  '',
  toned('bold', `${at + 1}. ${question}`),
  ...options.map((option, n): Line => [
    `   ${letter(n)}) ${option}`,
    toned('dim', n === 0 ? ' (suggested)' : ''),
  ]),
];

async function askAll(terminal: Terminal, questions: Question[]): Promise<string[]> {
  const answers: string[] = [];
  for (const [at, question] of questions.entries()) {
    terminal.say(questionLines(question, at));
    const typed = await terminal.ask('A letter, your own answer, or Enter for the suggestion: ');
    if (typed === undefined) throw new Refusal('No plan was written, since a question was not answered.');
    answers.push(typed);
  }
  return answers;
}

/** Drafts a plan and shows it. Undefined, with the result printed, when it stops at questions or is interrupted. */
async function draftWithUser(
  terminal: Terminal,
  repo: Repository,
  request: DraftRequest,
): Promise<DraftedPlan | undefined> {
  const onStart = () => {
    terminal.say([
      request.answers ? 'The agent is writing the plan.' : 'An agent is reading the repository.',
    ]);
  };
  // JSON shows no letters.
  const shown = { ...request, onStart, expand: terminal.json ? undefined : expand };
  const drafting = await untilInterrupted((stop) =>
    draftPlan(repo, shown, stop).catch((error: unknown) => {
      if (!stop.aborted) throw error;
    }),
  );
  if (!drafting) {
    terminal.result({ plan: null, questions: [] }, ['Stopped. No plan was written.']);
    process.exitCode = EXIT.interrupted;
    return undefined;
  }
  if (drafting.spent) terminal.say([toned('dim', `It used ${drafting.spent}.`)]);
  if ('questions' in drafting) {
    const { questions } = drafting;
    if (terminal.interactive && !terminal.json)
      return draftWithUser(terminal, repo, { ...request, answers: await askAll(terminal, questions) });
    terminal.result({ plan: null, questions }, [
      ...questions.flatMap(questionLines),
      '',
      'Repeat the command with --answer and a letter or "your own words" for each question, in order, or with --yes to take the suggestions.',
    ]);
    process.exitCode = EXIT.waiting;
    return undefined;
  }
  const { plan, title, jobs, answers, warnings, previous } = drafting;
  const rows = jobs.map(({ id, title, depends_on: after, write_allowed: files }) => [
    id,
    title,
    toned('dim', listSome(files, 3) + (after.length > 0 ? `, after ${listSome(after)}` : '')),
  ]);
  terminal.say([
    '',
    toned('bold', title),
    ...(request.yes ? answers.map(({ question, answer }) => `${question} ${answer}`) : []),
    ...table(rows),
    '',
    toned('green', `Wrote ${plan}, with ${count(jobs.length, 'task')}.`),
    ...(previous ? [`The version before is kept as ${previous}`] : []),
  ]);
  terminal.say(warnings.map(problemLine), process.stderr);
  return drafting;
}

/** For a file that `dispatch` could not read. Gives the converted plan, and throws `error` again if none is wanted. */
export async function offerToConvert(
  terminal: Terminal,
  repo: Repository,
  error: unknown,
  { file, backend }: { file: string; backend?: string },
): Promise<string | undefined> {
  const offer = `${file} has no tasks that Shardyard can read. Have an agent convert it into a new plan?`;
  if (!isFreeForm(error) || !terminal.interactive || terminal.json || !(await terminal.agrees(offer)))
    throw error;
  const drafted = await draftWithUser(terminal, repo, { source: { file: path.resolve(file) }, backend });
  return drafted && path.resolve(repo.workTree, drafted.plan);
}
