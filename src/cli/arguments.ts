import { InvalidArgumentError } from 'commander';
import { AMOUNT_ADVICE, parseAmount, type Amount } from '../base/amounts';
import { printable } from '../base/text';
import { openRepository, type Repository } from '../git/repository';
import { catchUpWithGit } from '../run/engine';
import { findRun } from '../run';

export function amount(value: string): Amount {
  const parsed = parseAmount(value);
  if (parsed) return parsed;
  throw new InvalidArgumentError(`${AMOUNT_ADVICE}.`);
}

const wholeNumberFrom = (least: number) => (value: string) => {
  if (/^\d+$/.test(value) && Number(value) >= least) return Number(value);
  throw new InvalidArgumentError(`Give a whole number from ${least}.`);
};

export const positive = wholeNumberFrom(1);
export const wholeNumber = wholeNumberFrom(0);

/** The repository of the current folder, with no Apply left half done. */
export async function here(): Promise<Repository> {
  const repo = await openRepository(process.cwd());
  for (const note of await catchUpWithGit(repo)) process.stderr.write(`${printable(note)}\n`);
  return repo;
}

export const runNamed = async (name: string) => findRun(await here(), name);
