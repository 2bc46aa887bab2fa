import type { Problem } from '../../base/errors';
import type { KeyPath, YamlFile } from '../../base/yaml-file';
import type { Job, Manifest } from '../manifest';
import type { Repair } from '../validate';
import type { Reading } from './reader';
import { appendItem, removeItem, replaceItem } from './yaml-edits';

/** Where a field of a job, or an item of one, stands in the file. */
export type Placer = (field: KeyPath) => KeyPath;

/** A reading that can point to any field, and edit it. `folderEnd` is what makes a glob of a folder's name. */
export function yamlReading(
  yaml: YamlFile,
  read: { manifest: Manifest; problems: Problem[]; placers: Map<Job, Placer>; folderEnd: string },
): Reading {
  const { manifest, problems, placers, folderEnd } = read;
  const place = (field: KeyPath, job?: Job) => (job && placers.get(job)?.(field)) ?? field;
  const written = (path: KeyPath) =>
    [yaml.nodesAt(path), yaml.nodesAt(path.slice(0, -1))]
      .map(({ value }) => (value && 'value' in value ? value.value : undefined))
      .find((value) => typeof value === 'string') ?? '';

  function editsFor(repair: Repair, field: KeyPath, job?: Job) {
    const path = place(field, job);
    switch (repair.kind) {
      case 'depend':
        return appendItem(yaml, place(['depends_on'], job), repair.id);
      case 'rename':
        return replaceItem(yaml, path, repair.id);
      case 'folder':
        return replaceItem(yaml, path, written(path) + folderEnd);
      case 'deny': {
        const removal = removeItem(yaml, path);
        const addition = appendItem(yaml, place(['deny'], job), written(path).slice(1));
        return removal && addition && [...removal, ...addition].sort((a, b) => a.start - b.start);
      }
    }
  }
  return { manifest, problems, lineOf: (field, job) => yaml.lineOf(place(field, job)), editsFor };
}
