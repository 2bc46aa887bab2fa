import type { Command } from 'commander';
import path from 'node:path';
import { SetupError } from '../base/errors';
import type { PlanName, Skeleton } from '../run/engine';

export type SwarmOptions = Omit<Skeleton, 'folder'> & { swarm?: string };

export function withSwarmOptions(command: Command): Command {
  return command
    .option('--swarm <folder>', 'in place of a plan: one job for each source file of a skeleton')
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
