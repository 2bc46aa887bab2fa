import type { Command } from 'commander';
import { diagnose, writeStarterConfig, type Checkup } from '../../run/engine';
import { here } from '../arguments';
import { EXIT } from '../exit-codes';
import { table } from '../output/lines';
import { toned, type Terminal, type Tone } from '../terminal';

const TONES: Record<Checkup['status'], Tone> = {
  ok: 'green',
  warning: 'yellow',
  error: 'red',
  absent: 'dim',
};

export function addSetupCommands(program: Command, terminal: Terminal): void {
  program
    .command('doctor')
    .description('show which agents and linters were found, and what is wrong')
    .action(async () => {
      const checks = await diagnose(await here(), { startAgents: true });
      const ok = checks.every((check) => check.status !== 'error');
      const rows = checks.map(({ status, name, path, detail }) => [
        toned(TONES[status], status),
        name,
        path ? `${path}: ${detail}` : detail,
      ]);
      terminal.result({ ok, checks }, table(rows, ''));
      if (!ok) process.exitCode = EXIT.badInput;
    });

  program
    .command('init')
    .description('write a commented .shardyard.yaml for this repository')
    .action(async () => {
      const file = await writeStarterConfig(await here());
      terminal.result({ file }, [`Wrote ${file}.`]);
    });
}
