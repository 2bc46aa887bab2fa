import { InvalidArgumentError } from 'commander';
import { AMOUNT_ADVICE, parseAmount, type Amount } from '../base/amounts';
import { openRepository } from '../git/repository';
import { findRun } from '../run/catalog';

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

export const here = () => openRepository(process.cwd());
export const runNamed = async (name: string) => findRun(await here(), name);
