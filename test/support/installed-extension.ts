import { createHash } from 'node:crypto';
import {
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from 'node:fs';
import path from 'node:path';
import { installVsix } from '../../scripts/code-server.mjs';
import { codeServerProgram } from '../../scripts/tools.mjs';
import { writeVsix } from '../../scripts/vsix.mjs';
import { bareEnvironment } from './programs';
import { projectRoot, scratchFolder } from './scratch';

const KEPT = path.join(projectRoot, '.cache/installed');
/** Packaging and installing copy what they take from these folders unchanged. */
const COPIED = ['dist', 'media', 'examples'];
/** Beside the names in those folders, these decide what is packed. */
const DECIDING = ['package.json', 'package-lock.json', '.vscodeignore', 'scripts/vsix.mjs'];

/** Packs the extension, as it was last built, into a scratch folder. */
export function packageExtension(extension) {
  const vsix = path.join(scratchFolder('vsix'), 'extension.vsix');
  writeVsix(vsix, extension);
  return vsix;
}

const copiedFiles = () =>
  COPIED.flatMap((folder) =>
    readdirSync(path.join(projectRoot, folder), { recursive: true, withFileTypes: true }),
  )
    .filter((entry) => entry.isFile())
    .map((entry) => path.relative(projectRoot, path.join(entry.parentPath, entry.name)))
    .sort();

/** The extensions folder of a code-server that has installed a package with these files. */
export function installation(files = copiedFiles()) {
  const deciding = DECIDING.map((file) => readFileSync(path.join(projectRoot, file), 'utf8'));
  const inputs = JSON.stringify([codeServerProgram(), deciding, files]);
  const folder = path.join(KEPT, createHash('sha256').update(inputs).digest('hex').slice(0, 16));
  if (existsSync(folder)) return folder;
  const state = scratchFolder('install');
  installVsix(state, packageExtension(), bareEnvironment());
  rmSync(KEPT, { recursive: true, force: true });
  mkdirSync(KEPT, { recursive: true });
  cpSync(path.join(state, 'extensions'), `${folder}.draft`, { recursive: true });
  renameSync(`${folder}.draft`, folder);
  return folder;
}

/**
 * Gives the code-server whose state is in `state` the packaged extension, as it was last built. Packing and installing
 * take longer than a click test, so their result is kept, and only the contents of its files are brought up to date.
 */
export function installLastBuild(state) {
  const files = copiedFiles();
  const extensions = path.join(state, 'extensions');
  cpSync(installation(files), extensions, { recursive: true });
  const [{ relativeLocation }] = JSON.parse(readFileSync(path.join(extensions, 'extensions.json'), 'utf8'));
  for (const file of files) {
    const installed = path.join(extensions, relativeLocation, file);
    if (existsSync(installed)) copyFileSync(path.join(projectRoot, file), installed);
  }
}
