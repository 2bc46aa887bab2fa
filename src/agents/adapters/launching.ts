import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import type { PreparedCall } from '../adapter';

/** Joined with "=", a value from a manifest can never be read as an option of its own. */
export const options = (values: Record<string, string | number | false | undefined>): string[] =>
  Object.entries(values).flatMap(([name, value]) => (value ? `--${name}=${value}` : []));

/** A path in the home folder that the agent will see. */
export const inHome = ({ environment }: PreparedCall, ...parts: string[]): string =>
  path.join(environment.HOME || homedir(), ...parts);

export function callFile({ folder }: PreparedCall, name: string, text: string): string {
  const file = path.join(folder, name);
  writeFileSync(file, text);
  return file;
}

export const instructionsFile = (call: PreparedCall): string | undefined =>
  call.rules?.instructions ? callFile(call, 'instructions.md', call.rules.instructions) : undefined;
