import type { Repository } from '../git/repository';
import { diagnose, type Checkup } from '../run/engine';
import { EXIT } from './exit-codes';
import { table } from './lines';
import { toned, type Terminal, type Tone } from './terminal';

const TONES: Record<Checkup['status'], Tone> = {
  ok: 'green',
  warning: 'yellow',
  error: 'red',
  absent: 'dim',
};

export async function doctor(terminal: Terminal, repo: Repository): Promise<number> {
  const checks = await diagnose(repo, { startAgents: true });
  const ok = checks.every((check) => check.status !== 'error');
  const rows = checks.map(({ status, name, path, detail }) => [
    toned(TONES[status], status),
    name,
    path ? `${path}: ${detail}` : detail,
  ]);
  terminal.result({ ok, checks }, table(rows, ''));
  return ok ? EXIT.done : EXIT.badInput;
}
