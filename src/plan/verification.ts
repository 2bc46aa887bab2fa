import { posix } from 'node:path';
import { SetupError } from '../base/errors';
import { globMatcher } from '../base/glob';
import type { Job, Manifest, TestContract, Verification } from './manifest';
import { faultOfPath } from './patterns';
import { faultOfSyntax, quote, type Fault } from './validate';

const PLACEHOLDER = '{path}';

/**
 * `{path}` may stand bare, in quotes or inside `bash -c '…'`, and no one way of quoting is right for all of
 * those. So only a path that no shell reads as syntax, and no program as an option, is put in.
 */
const INERT_PATH = /^[\p{L}\p{N}_.][\p{L}\p{M}\p{N}_./@+-]*$/u;

function scopeOf(contract: TestContract, job: Job): NonNullable<Job['test_scope']> {
  return job.test_scope ?? (contract.impacted_map.length > 0 ? 'impacted' : 'full');
}

const named = (name: string, command?: string): Verification[] => (command ? [{ name, command }] : []);

function impactedCommands(contract: TestContract, changedPaths: readonly string[]): Verification[] {
  const rules = contract.impacted_map.map(({ when, run }) => ({ when, run, matches: globMatcher([when]) }));
  const full = named('full tests', contract.full_command);
  return changedPaths.flatMap((path) => {
    const matching = rules.filter((rule) => rule.matches(path));
    // Nothing says what this file affects, so it may affect anything.
    if (matching.length === 0) return full;
    return matching.flatMap(({ when, run }) => {
      if (!run.includes(PLACEHOLDER) || INERT_PATH.test(path)) {
        return named(`tests for ${when}`, run.split(PLACEHOLDER).join(path));
      }
      if (full.length > 0) return full;
      throw new SetupError(
        `The changed file ${quote(path)} cannot be used for {path} in test_contract, because a shell or ` +
          'program could read its name as an instruction. Add a full_command to run for such files.',
      );
    });
  });
}

function contractCommands(contract: TestContract, job: Job, changedPaths: readonly string[]): Verification[] {
  const floor = named('floor tests', contract.floor_command);
  const scope = scopeOf(contract, job);
  if (scope === 'impacted') return [...floor, ...impactedCommands(contract, changedPaths)];
  return scope === 'full' ? [...floor, ...named('full tests', contract.full_command)] : floor;
}

/** What a job must pass, in order: its own commands, then those that the test contract asks for this change. */
export function commandsFor(manifest: Manifest, job: Job, changedPaths: readonly string[]): Verification[] {
  const { test_contract: contract } = manifest;
  const asked = contract ? contractCommands(contract, job, changedPaths) : [];
  const once = new Map(asked.map((step) => [step.command, step]));
  return [...(job.verify ?? []), ...once.values()];
}

/** The folder and the variables change what a command does, so the user confirms them too. */
function spellOut({ command, cwd, env = {} }: Verification): string {
  const settings = Object.entries(env).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  const notes = [cwd && cwd !== '.' && `in ${cwd}`, settings.length > 0 && `with ${settings.join(' ')}`];
  return notes.some(Boolean) ? `${command} (${notes.filter(Boolean).join(', ')})` : command;
}

/** Every command that these jobs may run, once each, for the user to confirm. `{path}` is left as it is. */
export function declaredCommands(manifest: Manifest, jobs: readonly Job[]): string[] {
  const open = jobs.filter((job) => !job.done);
  const { test_contract: contract } = manifest;
  const scopes = new Set(contract ? open.map((job) => scopeOf(contract, job)) : []);
  const commands = [
    open.length > 0 ? manifest.provision_command : undefined,
    ...open.flatMap((job) => job.verify ?? []).map(spellOut),
    scopes.size > 0 ? contract?.floor_command : undefined,
    ...(contract && scopes.has('impacted') ? contract.impacted_map.map((rule) => rule.run) : []),
    scopes.has('impacted') || scopes.has('full') ? contract?.full_command : undefined,
  ];
  return [...new Set(commands.filter((command) => command !== undefined))];
}

const COMMAND_NEEDED = {
  floor_only: 'floor_command',
  impacted: 'full_command',
  full: 'full_command',
} as const;

function checkJobCommands(job: Job, contract?: TestContract): Fault[] {
  const faults: Fault[] = [];
  const add = (at: Fault['at'], fault: string, severity?: Fault['severity']) =>
    faults.push({ job, at, message: `Job ${quote(job.id)} ${fault}.`, severity });
  if (job.check && !job.verify?.length) add(['check'], 'is a check with no commands. List them under verify');
  for (const [n, { cwd }] of (job.verify ?? []).entries()) {
    const fault = cwd && faultOfPath(posix.join(cwd.replaceAll('\\', '/'), 'file'));
    if (fault) add(['verify', n, 'cwd'], `runs a command in ${quote(cwd)}, which ${fault}`);
  }
  const needed = job.test_scope && COMMAND_NEEDED[job.test_scope];
  if (needed && !contract?.[needed]) {
    // Compound V takes `full` for granted, also where there is nothing to run.
    const severity = job.test_scope === 'full' ? 'warning' : 'error';
    const fault = `has test_scope ${job.test_scope ?? ''}. Add the test_contract.${needed} that it needs`;
    add(['test_scope'], fault, severity);
  }
  return faults;
}

/** Finds checks that could not run as they are declared. */
export function checkCommands({ jobs, test_contract: contract }: Manifest): Fault[] {
  const rules = (contract?.impacted_map ?? []).flatMap(({ when }, n) => {
    const fault = faultOfSyntax(when);
    return fault
      ? { at: ['test_contract', 'impacted_map', n, 'when'], message: `The glob ${quote(when)} ${fault}.` }
      : [];
  });
  return [...rules, ...jobs.flatMap((job) => checkJobCommands(job, contract))];
}
