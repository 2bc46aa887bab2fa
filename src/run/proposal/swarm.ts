import { lstatSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { isError, SetupError } from '../../base/errors';
import { readInput, unlessMissing } from '../../base/files';
import { skeletonNames } from '../../gates/contracts/interfaces';
import { isSource } from '../../gates/contracts/module';
import { readModules } from '../../gates/contracts/snapshot';
import { uncommittedFiles } from '../../git/checkout/checkout';
import type { Repository } from '../../git/repository';
import { formatManifest } from '../../plan/manifest';
import { holdsSource, isSkeletonSource } from '../../plan/swarm/sources';
import { addPromises, swarmManifest } from '../../plan/swarm/swarm';
import { digestOf, nameOf, type PlanFile } from '../store/plan-files';

/** A folder of skeletons, and the files that describe what to build. Paths are absolute. */
export interface Skeleton {
  folder: string;
  summary?: string;
  apiSpec?: string;
  standards?: string;
  requirements?: string;
}

async function promisesOf(files: { path: string; text: string }[]) {
  const sources = files
    .filter((it) => isSource(it.path) && holdsSource(it.path, it.text))
    .map((it) => ({ path: it.path, bytes: Buffer.from(it.text) }));
  const modules = await readModules(sources);
  const all = skeletonNames(modules);
  return sources.flatMap(({ path }) => all.filter(({ file }) => file === path));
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
  const apiSpec = read(skeleton.apiSpec);
  const { manifest, problems } = swarmManifest({
    folder,
    files,
    summary: read(skeleton.summary),
    apiSpec,
    standards: read(skeleton.standards),
    requirements: read(skeleton.requirements),
  });
  if (!problems.some(isError)) problems.push(...addPromises(manifest, await promisesOf(files), apiSpec));
  return {
    format: 'swarm',
    manifest,
    problems,
    source: { file: prefix || './', digest: digestOf(formatManifest(manifest)) },
  };
}
