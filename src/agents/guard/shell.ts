/** The first words of a command. A list stands for any one of its words. */
export type CommandPrefix = (string | string[])[];

const HERE_DOCUMENT = /<<-?\s*(['"])(\w+)\1(.*)\n[^]*?^\t*\2$/gm;
const TOKEN = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()<>'"`])+|[;&|()`\n]/g;
const SHELL = /^(.*\/)?(ba|z|da)?sh$/;

/** The words of each command in a shell line, as far as they show without running it. */
export function commandsIn(line: string): string[][] {
  const commands: string[][] = [[]];
  for (const [token] of line.replace(HERE_DOCUMENT, '$3').matchAll(TOKEN)) {
    if (/^[;&|()`\n]$/.test(token)) commands.push([]);
    else commands.at(-1)?.push(token.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'));
  }
  return commands.flatMap((all) => {
    const words = all.slice(all.findIndex((word) => !/^\w+=/.test(word)));
    const [program, option = '', script = ''] = words;
    if (program === undefined) return [];
    return SHELL.test(program) && /^-\w*c$/.test(option) ? commandsIn(script) : [words];
  });
}

export const startsWith = (words: string[], prefix: CommandPrefix): boolean =>
  prefix.every((wanted, at) => {
    const word = words[at] ?? '';
    return [wanted].flat().some((it) => it === word || (at === 0 && word.endsWith(`/${it}`)));
  });

/** A line that can do more than its words show. */
export const hasExpansion = (line: string): boolean =>
  /[$`~]/.test(
    line
      .replace(HERE_DOCUMENT, '$3')
      .replace(/"(?:\\.|[^"\\])*"|'[^']*'/g, (it) => (it.startsWith('"') ? it : '')),
  );
