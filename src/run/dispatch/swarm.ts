import { lstatSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../../base/errors';
import { readInput, unlessMissing } from '../../base/files';
import { uncommittedFiles } from '../../git/checkout';
import type { Repository } from '../../git/repository';
import { formatManifest } from '../../plan/manifest';
import { isSkeletonSource, swarmManifest } from '../../plan/swarm/swarm';
import { digestOf, nameOf, type PlanFile } from '../reading';

/** A folder of skeletons, and the files that describe what to build. Paths are absolute. */
export interface Skeleton {
  folder: string;
  summary?: string;
  apiSpec?: string;
  standards?: string;
  requirements?: string;
}

/** Reads the skeletons from disk, as plans are, since they are often not committed yet. */
export async function readSkeleton(
  repo: Repository,
  skeleton: Skeleton,
  tracked: readonly string[],
): Promise<PlanFile> {
  const folder = nameOf(repo, skeleton.folder);
  if (path.isAbsolute(folder) || !unlessMissing(() => statSync(skeleton.folder).isDirectory())) {
    throw new SetupError(
      `${folder} is not a folder of this repository. Name the folder that holds the skeleton.`,
    );
  }
  const prefix = folder && `${folder}/`;
  const files = [...new Set([...tracked, ...(await uncommittedFiles(repo))])]
    .filter((file) => file.startsWith(prefix) && isSkeletonSource(file, folder))
    .filter((file) => unlessMissing(() => lstatSync(path.join(repo.workTree, file)).isFile()))
    .map((file) => ({ path: file, text: readFileSync(path.join(repo.workTree, file), 'utf8') }));
  const read = (file: string | undefined) => file && readInput(file, nameOf(repo, file));
  const { manifest, problems } = swarmManifest({
    folder,
    files,
    summary: read(skeleton.summary),
    apiSpec: read(skeleton.apiSpec),
    standards: read(skeleton.standards),
    requirements: read(skeleton.requirements),
  });
  return {
    format: 'swarm',
    manifest,
    problems,
    source: { file: prefix || './', digest: digestOf(formatManifest(manifest)) },
  };
}
