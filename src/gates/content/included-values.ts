import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { unlessMissing } from '../../base/files';
import { includedFiles } from '../../git/pool/included';
import type { Repository } from '../../git/repository';
import type { Secret } from './secretlint';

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
