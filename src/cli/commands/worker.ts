import { InvalidArgumentError, type Command } from 'commander';
import type * as z from 'zod';
import { oneLine } from '../../base/text';
import { plainName, serverAddress } from '../../base/config-sections/workers';
import { serve, type WorkerOptions } from '../../run/engine';
import { positive } from '../arguments';
import { toned, untilInterrupted, type Terminal } from '../terminal';

const DEFAULT_PLACES = 4;

const valid = (schema: z.ZodType<string>) => (value: string) => {
  const { error } = schema.safeParse(value);
  if (error) throw new InvalidArgumentError(`${error.issues[0]?.message ?? ''}.`);
  return value;
};

export function addWorkerCommand(program: Command, terminal: Terminal): void {
  program
    .command('worker')
    .description("do jobs for other machines' runs; whoever can submit to the queue can run commands here")
    .requiredOption('--temporal <host:port>', 'the Temporal server', valid(serverAddress))
    .requiredOption('--queue <name>', 'the task queue to serve', valid(plainName))
    .option('--max-parallel <n>', 'how many jobs it works on at a time', positive, DEFAULT_PLACES)
    .option('--name <name>', "what runs call this worker; by default, the machine's name", valid(plainName))
    .option('--sandbox', 'run every agent in the sandbox, whatever its repository says')
    .action(async (options: WorkerOptions) => {
      const log = (line: string) =>
        terminal.say([[toned('dim', `${new Date().toISOString()} `), oneLine(line)]]);
      await untilInterrupted((stop) => serve(options, log, stop));
      terminal.result({ stopped: true }, []);
      // Temporal's core keeps retrying a server that is down, and the process with it.
      process.exit();
    });
}
