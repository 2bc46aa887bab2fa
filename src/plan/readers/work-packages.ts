import { posix } from 'node:path';
import type { CiStep } from '../../base/config';
import { dependencyClosure, sortByDependencies } from '../graph';
import { newManifest, type Job } from '../manifest';
import { describeClash } from '../partition';
import { faultOfPath } from '../patterns';
import { addDependency } from '../precedence';
import { ScopeIndex } from '../scope-index';
import type { TrackedFiles } from '../tracked-files';
import type { Reader, ReadFile, Reading } from './reader';
import { PACKAGES_FILE_FIELDS } from './work-packages-fields';
import { readPackage } from './work-packages-job';
import { TaskList } from './work-packages-tasks';
import { openYaml, readFields, yamlReading } from './yaml-fields';

/** The work-packages.yaml of agentic-coding-tools, by its schema or in the looser form that is also in use. */
export const workPackages: Reader = {
  format: 'work-packages',
  recognizes: (text, file) =>
    !hasTopKey(text, 'jobs') && (hasTopKey(text, 'packages') || /work[-_]packages[^/]*$/i.test(file)),
  read,
};

const hasTopKey = (text: string, key: string) =>
  new RegExp(/^\s*\{/.test(text) ? `[{,\\s]"?${key}"?\\s*:\\s*\\[` : `^["']?${key}["']? *:`, 'im').test(text);

/** The format's own overlap check leaves this package out, because it is meant to come last. */
const INTEGRATION = 'wp-integration';

function read(text: string, file: string, tracked: TrackedFiles, readFile: ReadFile): Reading {
  const { source, top, refuse, entriesUnder } = openYaml(text, file);
  if (Number(top.schema_version) >= 2) {
    throw refuse('schema_version', 'This Shardyard reads only schema_version 1. Update Shardyard.');
  }
  const entries = entriesUnder('packages', 'a package_id and a scope');
  const fields = readFields(top, PACKAGES_FILE_FIELDS, source);
  const folder = posix.dirname(file);
  const tasksFile = posix.join(folder, 'tasks.md');
  const tasksText = readFile(tasksFile);
  const taskList = tasksText === undefined ? undefined : new TaskList(tasksText);
  const checklist: string[] = [];
  const ciSteps: CiStep[] = [];
  const context = { defaults: fields.defaults, taskList, checklist, ciSteps };
  const found = entries.flatMap(([map, place]) => readPackage(map, context, place) ?? []);
  const jobs = found.map(({ job }) => job);
  orderIntegration(jobs);

  const documents = [...documentsIn(folder, tracked, readFile), ...(fields.contracts?.openapi?.files ?? [])];
  const exists = (path: string) => !faultOfPath(path) && (tracked.has(path) || readFile(path) !== undefined);
  const manifest = newManifest(file, {
    feature: fields.feature?.title ?? fields.feature?.id ?? fields.change_id ?? featureAt(file),
    plan_path: taskList && tasksFile,
    references: [...new Set(documents)].filter(exists),
    checklist,
    ci_steps: ciSteps,
    jobs,
  });
  return yamlReading(source, manifest, found, '/**');
}

function featureAt(file: string): string {
  const { dir, name } = posix.parse(file);
  return (/^work[-_]packages$/i.test(name) && posix.basename(dir)) || name;
}

/** Specs that are not committed yet are found by the capability names in the proposal. */
function documentsIn(folder: string, tracked: TrackedFiles, readFile: ReadFile): string[] {
  const beside = (name: string) => posix.join(folder, name);
  const proposal = readFile(beside('proposal.md')) ?? '';
  const capabilities = proposal.match(/(?<=`|\*\*|specs\/)[a-z][a-z\d-]*(?=[`*/])/g) ?? [];
  return [
    ...['proposal.md', 'design.md', 'spec.md'].map(beside),
    ...tracked.below(beside('specs')).filter((path) => path.endsWith('.md')),
    ...[...new Set(capabilities)].map((name) => beside(`specs/${name}/spec.md`)),
  ];
}

function orderIntegration(jobs: Job[]): void {
  const last = jobs.find((job) => job.id.toLowerCase() === INTEGRATION);
  if (!last) return;
  last.type ??= 'integration';
  const later = new Set([last.id]);
  const sorted = sortByDependencies(jobs);
  for (const job of sorted) if (job.depends_on.some((id) => later.has(id))) later.add(job.id);
  const earlier = dependencyClosure(jobs, [last.id]);
  const scopes = new ScopeIndex();
  scopes.add(last, 0n);
  for (const job of sorted.reverse()) {
    if (!later.has(job.id) && !earlier.has(job.id)) {
      scopes.add(job, 0n);
      const clash = describeClash(scopes, job, last);
      if (!clash) continue;
      addDependency(last, job.id, `${last.id} comes last, or the two may run together and ${clash}`);
      earlier.add(job.id);
    }
    if (earlier.has(job.id)) for (const id of job.depends_on) earlier.add(id);
  }
}
