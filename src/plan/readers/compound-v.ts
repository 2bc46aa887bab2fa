import { parse } from 'yaml';
import { SetupError, type Problem } from '../../base/errors';
import { parseYaml, type KeyPath, type YamlFile } from '../../base/yaml-file';
import { sortByDependencies } from '../graph';
import type { Job } from '../manifest';
import { addDependency } from '../precedence';
import { quote } from '../validate';
import { JOB_FIELDS, LEVELS, MANIFEST_FIELDS, STANCES } from './compound-v-fields';
import { compact, emptyManifest, refuseTooMany, type Reader, type Reading } from './reader';
import { isMap, readFields } from './yaml-fields';

/** Shardyard's own manifest, which is Compound V's with a default for nearly everything. */
export const compoundV: Reader = {
  format: 'manifest',
  recognizes: (text, file) =>
    /\.(ya?ml|json)$/i.test(file) || (!/\.(md|markdown)$/i.test(file) && /^jobs:/m.test(text)),
  read,
};

const JOB_FORM = 'an id and write_allowed, such as "- { id: api, write_allowed: [src/api/] }"';

function read(text: string, file: string): Reading {
  const yaml = parseYaml(text, file);
  const top = isMap(yaml.value) ? yaml.value : {};
  refuseOtherVersions(top.version ?? 1, yaml);
  if (!Array.isArray(top.jobs) || top.jobs.length === 0) {
    throw new SetupError([
      yaml.problemAt(['jobs'], `There are no jobs. List them under "jobs:", each with ${JOB_FORM}.`),
    ]);
  }
  refuseTooMany(top.jobs.length, file);

  const problems: Problem[] = [];
  const { routing_stance: stance, ...fields } = readFields(top, MANIFEST_FIELDS, { yaml, at: [], problems });
  const routing_stance = STANCES.find((it) => it === stance);
  if (stance && !routing_stance) problems.push(unknownChoice(yaml, ['routing_stance'], stance, STANCES));
  const places = new Map<Job, KeyPath>();
  const serial = new Set<Job>();
  for (const [n, entry] of withIdsAsWritten(top.jobs, text).entries()) {
    const found = readJob(entry, yaml, ['jobs', n], problems);
    if (found) places.set(found.job, ['jobs', n]);
    if (found?.serial) serial.add(found.job);
  }
  const jobs = [...places.keys()];
  if (new Set(jobs.map((job) => job.id)).size === jobs.length) orderSerialJobs(jobs, serial);

  const defaults = emptyManifest(file);
  const feature = fields.feature ?? fields.run_id ?? defaults.feature;
  return {
    manifest: compact({ ...defaults, ...fields, feature, routing_stance, jobs }),
    problems,
    lineOf: (field, job) => yaml.lineOf([...((job && places.get(job)) ?? []), ...field]),
  };
}

function refuseOtherVersions(version: unknown, yaml: YamlFile): void {
  if (Number(version) === 1) return;
  const message =
    Number(version) > 1
      ? `This manifest has version ${Number(version)}, and this Shardyard reads only version 1. Update Shardyard.`
      : 'This is not a manifest version. Write "version: 1", or leave it out.';
  throw new SetupError([yaml.problemAt(['version'], message)]);
}

/** As numbers, the ids 1.10 and 1.1 would be the same, and 007 would be 7. */
function withIdsAsWritten(entries: unknown[], text: string): unknown[] {
  const hasNumber = (entry: unknown) =>
    isMap(entry) && [entry.id, entry.depends_on].flat().some((id) => typeof id === 'number');
  if (!entries.some(hasNumber)) return entries;
  const { jobs } = parse(text, { schema: 'failsafe', merge: true, logLevel: 'silent' }) as {
    jobs: Record<string, unknown>[];
  };
  return entries.map((entry, n) =>
    isMap(entry) && hasNumber(entry)
      ? { ...entry, id: jobs[n]?.id, depends_on: entry.depends_on === null ? [] : jobs[n]?.depends_on }
      : entry,
  );
}

function readJob(entry: unknown, yaml: YamlFile, at: KeyPath, problems: Problem[]) {
  const map = isMap(entry) ? entry : {};
  const { id, title, run, body, description, prompt, spec, ...fields } = readFields(map, JOB_FIELDS, {
    yaml,
    at,
    problems,
  });
  if (id === undefined) {
    problems.push(yaml.problemAt(at, `This job has no id. Give each job ${JOB_FORM}.`));
    return undefined;
  }
  if ((map.write_allowed ?? '') === '') {
    const advice = 'List the paths it may write, or write "write_allowed: []" for a read-only job';
    problems.push(yaml.problemAt(at, `Job ${quote(id)} has no write_allowed. ${advice}.`));
  }
  for (const key of ['tier', 'effort'] as const) {
    const level = fields[key];
    if (level === undefined || LEVELS[key].includes(level)) continue;
    problems.push(unknownChoice(yaml, [...at, key], level, LEVELS[key]));
    fields[key] = undefined;
  }
  const job: Job = compact({
    id,
    title: title ?? id,
    line: yaml.lineOf(at),
    ...fields,
    depends_on: [...new Set(fields.depends_on)],
    body: body ?? description ?? prompt ?? spec,
  });
  return { job, serial: run === 'serial' };
}

function unknownChoice(yaml: YamlFile, at: KeyPath, value: string, choices: readonly string[]): Problem {
  const cause = `The ${String(at.at(-1))} ${quote(value)} is unknown and has no effect`;
  return yaml.problemAt(at, `${cause}. Use one of: ${choices.join(', ')}.`, 'warning');
}

/** A serial job waits for all before it, and all after it wait for it. Earlier serial jobs imply the rest. */
function orderSerialJobs(jobs: Job[], serial: Set<Job>): void {
  let barrier: Job | undefined;
  let since: Job[] = [];
  for (const job of sortByDependencies(jobs).filter(({ done }) => !done)) {
    if (barrier) addDependency(job, barrier.id, `${barrier.id} runs alone (run: serial)`);
    if (serial.has(job)) {
      for (const earlier of since) addDependency(job, earlier.id, `${job.id} runs alone (run: serial)`);
      [barrier, since] = [job, []];
    } else {
      since.push(job);
    }
  }
}
