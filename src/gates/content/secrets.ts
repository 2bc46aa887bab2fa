import { runGit, type GitPlace } from '../../git/plumbing';
import { lintSecrets, type Secret } from './secretlint';

/** A large file is read a window at a time. The overlap holds the longest private key that a rule matches. */
const [WINDOW, OVERLAP] = [1024 * 1024, 16 * 1024];
const MASK = '[secret hidden]';

export const isBinary = (bytes: Buffer): boolean => bytes.subarray(0, 8000).includes(0);

/** The secrets in a file: what secretlint finds, and any of `own`. Each value comes once. */
export async function findSecrets(file: string, bytes: Buffer, own: readonly Secret[]): Promise<Secret[]> {
  const found = own.filter(({ value }) => bytes.includes(value));
  for (let at = 0; at < bytes.length && !isBinary(bytes); at += WINDOW)
    found.push(...(await lintSecrets(file, bytes.toString('utf8', at, at + WINDOW + OVERLAP))));
  return [...new Map(found.map((it) => [it.value, it])).values()];
}

/** Leaves out what a commit holds already, since a change that repeats it gives nothing away. */
export async function notIn<T extends Secret>(place: GitPlace, commit: string, secrets: T[]): Promise<T[]> {
  if (secrets.length === 0) return [];
  // Git searches by line, and a key's longest one is its own.
  const lineOf = ({ value }: Secret) => value.split(/\r?\n/).reduce((a, b) => (b.length >= a.length ? b : a));
  const args = [
    'grep',
    '-h',
    '-o',
    '-I',
    '-F',
    '--no-color',
    '--no-line-number',
    '--no-column',
    '-f',
    '-',
    commit,
    '--',
  ];
  const { stdout } = await runGit(place, args, { input: secrets.map(lineOf).join('\n'), accept: [1] });
  return secrets.filter((it) => !stdout.includes(lineOf(it)));
}

/** Every line keeps its number, so that a finding on the masked file is in the right place in the real one. */
export function masked(bytes: Buffer, secrets: readonly Secret[]): Buffer {
  const longestFirst = secrets.map((it) => it.value).sort((a, b) => b.length - a.length);
  return longestFirst.reduce((rest, value) => {
    const mask = Buffer.from(value.replace(/[^\r\n]+/g, MASK));
    const parts: Buffer[] = [];
    let from = 0;
    for (let at; (at = rest.indexOf(value, from)) >= 0; from = at + Buffer.byteLength(value))
      parts.push(rest.subarray(from, at), mask);
    return from === 0 ? rest : Buffer.concat([...parts, rest.subarray(from)]);
  }, bytes);
}

export async function maskedText(text: string, own: readonly Secret[]): Promise<string> {
  const bytes = Buffer.from(text);
  return masked(bytes, await findSecrets('text', bytes, own)).toString();
}
