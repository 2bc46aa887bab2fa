import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { unlessMissing } from '../../base/files';
import { runGit, type GitPlace } from '../../git/plumbing';
import { includedFiles } from '../../git/pool/included';
import type { Repository } from '../../git/repository';

export interface Secret {
  /** Such as "GitHub Token". It never quotes the value. */
  kind: string;
  value: string;
}

/** Stands in a file for a secret that was not sent to or from a worker. The content gate never lets it land. */
export const KEPT_BACK: Secret = { kind: 'placeholder', value: 'SECRET_NOT_SENT_BY_SHARDYARD' };

const LOCAL_LOGIN =
  /:\/\/[^:/]*:[a-z_-]+\d{0,4}@(127\.0\.0\.1|0\.0\.0\.0|[\w-]+|([\w-]+\.)*example\.\w+)(?![\w.-])/i;
const PLACEHOLDER = /^[\w-]{0,16}x{12}|^xox\w(-[a-z]+)+(-\d{1,4})?$|^[<{%]|:[<{%*][^@]*[>}%*s]@/i;

async function lintSecrets(file: string, content: string): Promise<Secret[]> {
  const { lintSource } = await import('@secretlint/core');
  const preset = await import('@secretlint/secretlint-rule-preset-recommend');
  // The preset's filter obeys `secretlint-disable` comments, which the agent that wrote the secret could add.
  const rules = preset.rules
    .filter(({ meta }) => !meta.id.endsWith('filter-comments'))
    .map((rule) => ({ id: rule.meta.id, rule }));
  // The rule for .p12 reads the file from disk, where a blob is not.
  const ext = path.extname(file).replace('.p12', '');
  const { messages } = await lintSource({
    source: { content, filePath: file, ext, contentType: 'text' },
    options: { config: { rules } },
  });
  return messages.flatMap(({ message, data = {} }) => {
    // A message's range can be beside the secret, while its data has it exactly.
    const { KEY, ID, TOKEN, URI, URL, CREDENTIAL } = data as Record<string, string | undefined>;
    const found =
      KEY ?? ID ?? TOKEN ?? URI ?? URL ?? CREDENTIAL ?? /"private_key"\s*:\s*"([^"]+)/.exec(content)?.[1];
    // An address is matched up to the next space, with the quotes that close its string.
    const value = URI?.replace(/(@[^'"`]*)['"`].*/, '$1') ?? found?.trim();
    if (!value || LOCAL_LOGIN.test(value) || PLACEHOLDER.test(value)) return [];
    return { kind: /^found ([^:(]+)/.exec(message)?.[1] ?? 'key', value };
  });
}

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
export function masked(bytes: Buffer, secrets: readonly Secret[], by = MASK): Buffer {
  const longestFirst = secrets.map((it) => it.value).sort((a, b) => b.length - a.length);
  return longestFirst.reduce((rest, value) => {
    const mask = Buffer.from(value.replace(/[^\r\n]+/g, by));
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

const MAX_BYTES = 256 * 1024;
const SETTING = /([\w.-]{1,100})["']?[ \t]*[=:][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"'{[]\S*))/g;
const SECRET_NAME = /key|token|secret|passw|pass$|pwd|passphrase|credential|auth|salt|dsn|webhook|private/i;
const NAMES_A_THING =
  /(file|path|dir|name|type|host|domain|region|user|provider|issuer|audience|header|prefix)$/i;
const LOGIN = /:\/\/[^\s:/@]*:([^\s@/]+)@/;
/** A word, a number, a path or a stand-in turns up in code by chance. */
const ORDINARY =
  /^(.{0,7}|[A-Z]?[a-z]{1,12}|[\d.]+|[~.]{0,2}(\/[a-z_.-]+){2}.*|[$<].*|.*(change[-_]?(me|this)|your[-_]|placeholder).*)$/;
const TOKEN = /^(?=.*\d)(?=.*[a-z])(?=.*[a-z\d+/]{16})[\w+/=.~-]{20,}$/i;
const DOTENV = /(^|[./])env(rc)?(\.|$)|\.vars$/;

/** The settings of a file that are worth keeping secret. A port, a host or `development` is not. */
export function secretsOfSettings(file: string, text: string): Secret[] {
  const named = Array.from(text.matchAll(SETTING), ([, name = '', ...values]) => {
    const value = values.join('');
    const isSecret = value.includes('://')
      ? /dsn|webhook/i.test(name)
      : (SECRET_NAME.test(name) && !NAMES_A_THING.test(name)) || (DOTENV.test(file) && TOKEN.test(value));
    return { kind: `${name} of ${file}`, value: LOGIN.exec(value)?.[1] ?? (isSecret ? value : '') };
  });
  const bare = text
    .split('\n')
    .map((line) => ({ kind: `content of ${file}`, value: line.trim() }))
    .filter(({ value }) => TOKEN.test(value) && !/=[^=]/.test(value));
  return [...named, ...bare].filter(({ value }) => !ORDINARY.test(value));
}

/** The secrets in the files that .worktreeinclude hands to agents. */
export async function includedSecrets(repo: Repository): Promise<Secret[]> {
  return (await includedFiles(repo)).flatMap((file) => {
    const place = path.join(repo.workTree, file);
    const bytes = unlessMissing(() => (statSync(place).size > MAX_BYTES ? undefined : readFileSync(place)));
    return !bytes || bytes.includes(0) ? [] : secretsOfSettings(file, bytes.toString());
  });
}
