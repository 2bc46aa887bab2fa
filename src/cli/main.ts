import { CommanderError } from 'commander';
import { setFlagsFromString } from 'node:v8';
import { messageOf, Refusal, SetupError } from '../base/errors';
import { NotReady } from '../run/engine';
import { defineCommands } from './commands';
import { EXIT } from './exit-codes';
import { problemLine } from './output/lines';
import { Terminal } from './terminal';

const terminal = new Terminal(process.argv.includes('--json'));

// V8 would let garbage grow to three times the live heap, and starting a process costs in step with memory.
setFlagsFromString('--heap-growing-percent=20');
setFlagsFromString('--semi-space-growth-factor=1');
// Node 20 would optimize code that soon ends, at a tenth of a short run's CPU time. Later ones have no such flag.
if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=1000000');

// On the desktop, the editor's Node is Electron, which would show each .asar file in a worktree as a folder.
Object.assign(process, { noAsar: true });

// A closed pipe or terminal must not end a run that is being paid for.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

function report(error: unknown): number {
  if (error instanceof CommanderError && error.exitCode === 0) return EXIT.done;
  const hint = error instanceof NotReady ? ' To apply it anyway, add --override "your reason".' : '';
  const message = messageOf(error) + hint;
  const { problems } = error instanceof SetupError ? error : new SetupError(message);
  // Commander has printed its own message.
  if (!(error instanceof CommanderError)) terminal.say(problems.map(problemLine), process.stderr);
  terminal.result({ error: message, problems }, []);
  return error instanceof Refusal ? EXIT.failed : EXIT.badInput;
}

// Left to find the arguments itself under Electron, Commander would take this script's path for the command.
defineCommands(terminal)
  .parseAsync(process.argv)
  .catch((error: unknown) => (process.exitCode = report(error)));
