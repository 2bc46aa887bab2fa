import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
} from 'node:fs';
import path from 'node:path';
import { listFolder, stampOf, writeAtomically } from '../../base/files';
import { poolHome } from '../../git/pool/home';
import { digestOf } from '../store/plan-files';

const KEPT_MS = 30 * 24 * 3_600_000;

/**
 * A copy of the CLI and the files beside it, shared by all runners of this build. An update removes the installed
 * folder while a runner may still need the write guard or a grammar from it.
 */
export function lastingCopyOf(cli: string): string {
  const copies = path.join(poolHome(), 'runners');
  const installed = path.dirname(cli);
  const stamps = listFolder(installed).map((name) => stampOf(path.join(installed, name)));
  const build = digestOf([cli, ...stamps].join()).slice(0, 12);
  const folder = path.join(copies, build);
  if (!existsSync(folder)) {
    mkdirSync(copies, { recursive: true });
    for (const old of listFolder(copies).map((name) => path.join(copies, name)))
      if (Date.now() - (statSync(old, { throwIfNoEntry: false })?.mtimeMs ?? 0) > KEPT_MS)
        rmSync(old, { recursive: true, force: true });
    const draft = mkdtempSync(`${folder}-`);
    cpSync(installed, draft, { recursive: true });
    // A package.json further up could declare these files to be ES modules.
    writeAtomically(path.join(draft, 'package.json'), '{}');
    try {
      renameSync(draft, folder);
    } catch (error) {
      rmSync(draft, { recursive: true });
      // Another window may have made it meanwhile.
      if (!existsSync(folder)) throw error;
    }
  }
  utimesSync(folder, new Date(), new Date());
  return path.join(folder, path.basename(cli));
}
