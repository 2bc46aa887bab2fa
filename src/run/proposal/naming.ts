import path from 'node:path';
import { SetupError } from '../../base/errors';
import { listFolder } from '../../base/files';
import { listRefs } from '../../git/refs';
import type { Repository } from '../../git/repository';
import type { Manifest } from '../../plan/manifest';
import { cleanedIds } from '../store/cleaned';
import { Run, runsFolder } from '../store/run';

const GENERIC_NAMES = /^(plan|tasks?|prd|issues|manifest|work-packages|readme|index)?$/i;

export async function takenNames(repo: Repository, recordFolder: string): Promise<Set<string>> {
  const refs = await listRefs(repo, 'refs/heads/shardyard');
  if (refs.includes('refs/heads/shardyard')) {
    throw new SetupError(
      'A branch named "shardyard" is in the way of the run branches, shardyard/<run>. Rename it.',
    );
  }
  const names = [
    ...refs.map((ref) => ref.split('/')[3] ?? ''),
    ...listFolder(runsFolder(repo)),
    ...cleanedIds(repo),
    ...listFolder(path.join(repo.workTree, recordFolder)),
  ];
  return new Set(names.map((name) => name.toLowerCase()));
}

export function freeRun(repo: Repository, manifest: Manifest, file: string, taken: ReadonlySet<string>): Run {
  const wanted = manifest.run_id ?? nameRun(file, manifest.feature);
  let id = wanted;
  for (let n = 2; taken.has(id.toLowerCase()); n++) id = `${wanted}-${n}`;
  return new Run(repo, id);
}

export const slugOf = (text: string) =>
  text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 60)
    .replace(/^-|-$/g, '');

function nameRun(file: string, feature: string): string {
  const stem = slugOf(path.parse(file).name);
  const name = GENERIC_NAMES.test(stem) ? slugOf(feature) || 'run' : stem;
  return /^\d{4}-\d\d-\d\d/.test(name) ? name : `${new Date().toISOString().slice(0, 10)}-${name}`;
}
