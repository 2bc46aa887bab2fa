import { existsSync } from 'node:fs';
import { readPlanFile } from '../../run';
import { table } from '../output/lines';
import { toned, type Terminal } from '../terminal';

/** Asks which tag or epic of a file is meant. With no answer the name stays, and reading it lists the choices. */
export async function withChosenPart(terminal: Terminal, name?: string): Promise<string | undefined> {
  if (!terminal.interactive || !name || !/\.jsonl?$/i.test(name) || !existsSync(name)) return name;
  const choices = readPlanFile(undefined, name, []).problems.find((it) => it.choices)?.choices;
  if (!choices) return name;
  terminal.say([
    toned('bold', `${name} holds several plans:`),
    ...table(choices.map((it, at) => [String(at + 1), it.name, toned('dim', it.label)])),
  ]);
  const answer = await terminal.ask('Which one? Type its number or name: ');
  if (!answer) return name;
  const chosen = choices.find((it) => it.name === answer) ?? choices[Number(answer) - 1];
  return `${name}#${chosen?.name ?? answer}`;
}
