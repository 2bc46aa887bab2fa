import type { Command } from 'commander';
import { structuredPatch } from 'diff';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { isError, SetupError } from '../../base/errors';
import { count, listSome, oneLine } from '../../base/text';
import { openRepository } from '../../git/repository';
import { nameOf, readPlanFile, refuseInsideJob, requirePlanFile, trackedFiles, type Run } from '../../run';
import { materialize, proposeRefinement, type PlanName, type Skeleton } from '../../run/engine';
import { here } from '../arguments';
import { EXIT } from '../exit-codes';
import { checklistLines, diffLines, problemLine, table } from '../output/lines';
import { toned, untilInterrupted, type Terminal } from '../terminal';

type MaterializeOptions = SwarmOptions & { refine?: boolean; backend?: string; yes?: boolean };

export function addPlanCommands(program: Command, terminal: Terminal): void {
  program
    .command('check <file>')
    .description('show the jobs and mistakes in a plan or manifest; writes nothing')
    .action(async (file: string) => {
      process.exitCode = await check(terminal, (await withChosenPart(terminal, file)) ?? file);
    });

  withSwarmOptions(program.command('materialize [plan]'))
    .description('turn a plan into a manifest.yaml that you can edit before you dispatch it')
    .optionsGroup('Have an agent improve it:')
    .option('--refine', 'have a read-only agent propose missing scopes and dependencies')
    .option('--backend <name>', 'with --refine: the agent to ask')
    .option('-y, --yes', 'with --refine: take its proposal without asking')
    .action(async (name: string | undefined, options: MaterializeOptions) => {
      const plan = planNamed(await withChosenPart(terminal, name), options);
      if (plan === undefined) throw new SetupError('Name a plan: shardyard materialize PLAN');
      const { run, manifestFile, warnings } = await materialize(await here(), process.cwd(), plan);
      const manifest = nameOf(run.repo, manifestFile);
      terminal.say(warnings.map(problemLine), process.stderr);
      const refinement = options.refine ? await refine(terminal, run, options) : undefined;
      terminal.result({ run_id: run.id, manifest, refinement }, [
        `Wrote ${manifest}. To run it: shardyard dispatch ${run.id}`,
      ]);
    });
}

export type SwarmOptions = Omit<Skeleton, 'folder'> & { swarm?: string };

export function withSwarmOptions(command: Command): Command {
  return command
    .optionsGroup('Build a skeleton instead of a plan:')
    .option('--swarm <folder>', 'make one job for each source file in this folder of stubs')
    .option('--summary <file>', 'with --swarm: what is being built')
    .option('--api-spec <file>', 'with --swarm: the API specification')
    .option('--standards <file>', 'with --swarm: the code standards')
    .option('--requirements <file>', 'with --swarm: the requirements; each job gets those that concern it');
}

/** The plan, run or skeleton that the arguments name, if any. */
export function planNamed(name: string | undefined, options: SwarmOptions): PlanName | undefined {
  const { swarm, summary, apiSpec, standards, requirements } = options;
  if (swarm === undefined) {
    if (summary ?? apiSpec ?? standards ?? requirements) {
      throw new SetupError('--summary, --api-spec, --standards and --requirements go with --swarm FOLDER.');
    }
    return name;
  }
  if (name !== undefined) throw new SetupError(`Give either ${name} or --swarm ${swarm}, not both.`);
  const absolute = (file: string | undefined) => file && path.resolve(file);
  return {
    folder: path.resolve(swarm),
    summary: absolute(summary),
    apiSpec: absolute(apiSpec),
    standards: absolute(standards),
    requirements: absolute(requirements),
  };
}

async function read(file: string) {
  // Outside a repository a plan can still be checked, only with no knowledge of its files.
  const repo = await openRepository(process.cwd()).catch(() => undefined);
  try {
    requirePlanFile(repo, process.cwd(), file);
    const { manifest, problems } = readPlanFile(repo, file, await trackedFiles(repo));
    return { jobs: manifest.jobs, checklist: manifest.checklist ?? [], problems };
  } catch (error) {
    if (error instanceof SetupError) return { jobs: [], checklist: [], problems: error.problems };
    throw error;
  }
}

async function check(terminal: Terminal, file: string): Promise<number> {
  const { jobs, checklist, problems } = await read(file);
  const valid = !problems.some(isError);
  const report = {
    valid,
    problems: problems.map((problem) => ({ ...problem, line: problem.line ?? null })),
    jobs: jobs.map((job) => ({ ...job, line: job.line ?? null, body: undefined })),
    checklist,
  };
  const rows = jobs.map(({ id, title, done, depends_on: after }) => {
    return [id, title, toned('dim', done ? 'done' : after.length > 0 ? `after ${listSome(after)}` : '')];
  });
  const open = jobs.filter((job) => !job.done).length;
  const verdict =
    open > 0 ? `Valid, with ${count(open, 'job')} to run.` : 'Valid, and nothing is left to run.';
  terminal.result(report, [
    ...table(rows),
    ...checklistLines(checklist),
    ...(valid ? [toned('green', verdict)] : []),
  ]);
  terminal.say(problems.map(problemLine), process.stderr);
  return valid ? EXIT.done : EXIT.badInput;
}

async function refine(terminal: Terminal, run: Run, { backend, yes }: MaterializeOptions) {
  refuseInsideJob('materialize --refine');
  terminal.say(['An agent is reading the repository and the manifest.']);
  const { before, after, notes, accept } = await untilInterrupted((stop) =>
    proposeRefinement(run, stop, backend),
  );
  const { hunks } = structuredPatch('', '', before, after);
  const diff = hunks.flatMap((hunk) => [`@@ line ${hunk.newStart}`, ...hunk.lines]);
  const proposed = [
    toned('bold', 'It proposes:'),
    ...diffLines(diff),
    '',
    ...notes.map((it) => `- ${oneLine(it)}`),
  ];
  terminal.say(diff.length > 0 ? proposed : ['It proposes no change.']);
  const asks = diff.length > 0 && terminal.interactive && !yes;
  const accepted = diff.length > 0 && (!asks || (await terminal.agrees('Take these changes?')));
  if (accepted) accept();
  return { accepted, notes, diff: diff.join('\n') };
}

/** Asks which tag or epic of a file is meant. With no answer the name stays, and reading it lists the choices. */
export async function withChosenPart(terminal: Terminal, name?: string): Promise<string | undefined> {
  if (!terminal.interactive || !name || !/\.jsonl?$/i.test(name) || !existsSync(name)) return name;
  const choices = readPlanFile(undefined, name, []).problems.find((it) => it.choices)?.choices;
  if (!choices) return name;
  terminal.say([
    toned('bold', `${name} holds several plans:`),
    ...table(choices.map((it, at) => [String(at + 1), it.name, toned('dim', it.label)])),
  ]);
  const answer = await terminal.ask('Which one? Type its number or name: ');
  if (!answer) return name;
  const chosen = choices.find((it) => it.name === answer) ?? choices[Number(answer) - 1];
  return `${name}#${chosen?.name ?? answer}`;
}
