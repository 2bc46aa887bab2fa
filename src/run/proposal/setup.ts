import type { ConfigFile } from '../../base/config';
import { formatCommand } from '../../base/process';
import type { Repository } from '../../git/repository';
import type { Manifest } from '../../plan/manifest';
import { detectSetup } from './detect/setup';
import type { SetupStep } from '../model/spec';

/** A manifest's own command comes first, then the configured one, then what the lockfiles ask for. */
export async function setupOf(
  repo: Repository,
  tracked: readonly string[],
  { config }: ConfigFile,
  manifest?: Manifest,
): Promise<{ steps: SetupStep[]; warnings: string[] }> {
  const command = manifest?.provision_command ?? config.setup;
  if (command === undefined) return detectSetup(repo, tracked);
  return { steps: command ? [{ command, timeout_sec: manifest?.provision_timeout_s }] : [], warnings: [] };
}

/** The configuration as the gates should see it: whatever prepares a worktree may install their programs. */
export function withSetup(configFile: ConfigFile, steps: readonly SetupStep[]): ConfigFile {
  const setup = steps[0] && formatCommand(steps[0].command);
  return { ...configFile, config: { ...configFile.config, setup } };
}
