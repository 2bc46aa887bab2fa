import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

const root = realpathSync(mkdtempSync(path.join(tmpdir(), 'shardyard-test-')));
process.on('exit', () => process.env.KEEP_SCRATCH || rmSync(root, { recursive: true, force: true }));

// No test reads this machine's git settings or writes to its state folder.
process.env.GIT_CONFIG_GLOBAL = path.join(root, 'gitconfig');
process.env.GIT_CONFIG_NOSYSTEM = '1';
process.env.SHARDYARD_HOME = path.join(root, 'state');

export const projectRoot = path.resolve(__dirname, '../..');

export const scratchFolder = (name = 'folder') => mkdtempSync(path.join(root, `${name}-`));

/** Writes files by relative path. Null deletes one, and text that starts with `#!` is made executable. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(folder, name);
    if (content === null) {
      rmSync(file, { recursive: true });
      continue;
    }
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, content);
    if (typeof content === 'string' && content.startsWith('#!')) chmodSync(file, 0o755);
  }
}

/** Without `maintenance.auto`, each commit would start a second process. */
const REPO_CONFIG = '[user]\n\tname = Test User\n\temail = test@example.com\n[maintenance]\n\tauto = false\n';

/** A real repository with these files in its first commit, or with no commit when there are none. */
export function scratchRepo(files = { 'README.md': '# Scratch\n' }, name = 'repo') {
  const dir = scratchFolder(name);
  const git = (...args) => execFileSync('git', args, { cwd: dir, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  const write = (more) => writeFiles(dir, more);
  const commit = (more = {}, message = 'Change files') => {
    write(more);
    git('add', '--all');
    git('commit', '--quiet', '--allow-empty', '--message', message);
    return git('rev-parse', 'HEAD');
  };
  git('init', '--quiet', '--initial-branch=main');
  appendFileSync(path.join(dir, '.git/config'), REPO_CONFIG);
  if (Object.keys(files).length > 0) commit(files, 'Start');
  return { dir, git, write, commit, read: (file) => readFileSync(path.join(dir, file), 'utf8') };
}
