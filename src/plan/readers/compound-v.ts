import { SetupError, type Problem } from '../../base/errors';
import { isMap } from '../../base/schemas';
import { STANCES } from '../../base/config';
import { unlessEmpty, withoutUndefined } from '../../base/values';
import { parseYaml, type KeyPath, type YamlFile } from '../../base/yaml-file';
import { sortByDependencies } from '../graph';
import type { Job } from '../manifest';
import { addDependency } from '../precedence';
import { quote } from '../validate';
import { JOB_FIELDS, LEVELS, MANIFEST_FIELDS } from './compound-v-fields';
import { emptyManifest, refuseTooMany, type Reader, type Reading } from './reader';
import { given, readFields, withLowerCaseKeys } from './yaml-fields';
import { yamlReading, type Placer } from './yaml-reading';

/** Shardyard's own manifest, which is Compound V's with a default for nearly everything. */
export const compoundV: Reader = {
  format: 'manifest',
  recognizes: (text, file) =>
    /\.(ya?ml|json)$/i.test(file) || (!/\.(md|markdown)$/i.test(file) && /^jobs:/im.test(text)),
  read,
};

const USUAL_TIMEOUT = { min: 60, max: 21_600 };
const JOB_FORM = 'an id and write_allowed, such as "- { id: api, write_allowed: [src/api/] }"';

function read(text: string, file: string): Reading {
  const yaml = parseYaml(text, file, { numbersAsText: true });
  const top = isMap(yaml.value) ? withLowerCaseKeys(yaml.value) : {};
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
  const placers = new Map<Job, Placer>();
  const serial = new Set<Job>();
  for (const [n, entry] of top.jobs.entries()) {
    const found = readJob(entry, yaml, ['jobs', n], problems);
    if (found) placers.set(found.job, found.placer);
    if (found?.serial) serial.add(found.job);
  }
  const jobs = [...placers.keys()];
  if (new Set(jobs.map((job) => job.id)).size === jobs.length) orderSerialJobs(jobs, serial);

  const defaults = emptyManifest(file);
  const feature = fields.feature ?? fields.run_id ?? defaults.feature;
  const lists = {
    references: unlessEmpty(fields.references),
    checklist: unlessEmpty(fields.checklist),
    ci_steps: unlessEmpty(fields.ci_steps),
  };
  const manifest = withoutUndefined({ ...defaults, ...fields, ...lists, feature, routing_stance, jobs });
  return yamlReading(yaml, { manifest, problems, placers, folderEnd: '/' });
}

function refuseOtherVersions(version: unknown, yaml: YamlFile): void {
  if (Number(version) === 1) return;
  const message =
    Number(version) > 1
      ? `This manifest has version ${Number(version)}, and this Shardyard reads only version 1. Update Shardyard.`
      : 'This is not a manifest version. Write "version: 1", or leave it out.';
  throw new SetupError([yaml.problemAt(['version'], message)]);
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
  if (given(map).write_allowed === undefined) {
    const advice = 'List the paths it may write, or write "write_allowed: []" for a read-only job';
    problems.push(yaml.problemAt(at, `Job ${quote(id)} has no write_allowed. ${advice}.`));
  }
  for (const key of ['tier', 'effort'] as const) {
    const level = fields[key];
    if (level === undefined || LEVELS[key].includes(level)) continue;
    problems.push(unknownChoice(yaml, [...at, key], level, LEVELS[key]));
    fields[key] = undefined;
  }
  const { min, max } = USUAL_TIMEOUT;
  if (fields.timeout_sec && (fields.timeout_sec < min || fields.timeout_sec > max)) {
    const message = `timeout_sec is outside the ${min} to ${max} seconds that Compound V allows. It applies as written.`;
    problems.push(yaml.problemAt([...at, 'timeout_sec'], message, 'warning'));
  }
  const job: Job = withoutUndefined({
    id,
    title: title ?? id,
    line: yaml.lineOf(at),
    ...fields,
    depends_on: [...new Set(fields.depends_on)],
    only_uses: unlessEmpty(fields.only_uses),
    builds_on: unlessEmpty(fields.builds_on),
    verify: unlessEmpty(fields.verify),
    check: fields.check === true ? true : undefined,
    produces: unlessEmpty(fields.produces),
    locks: unlessEmpty(fields.locks),
    task_lines: unlessEmpty(fields.task_lines),
    body: body ?? description ?? prompt ?? spec,
  });
  const placer: Placer = (field) =>
    field[0] === 'depends_on' && field.length > 1
      ? [...at, 'depends_on', fields.depends_on.indexOf(job.depends_on[Number(field[1])] ?? '')]
      : [...at, ...field];
  return { job, placer, serial: run === 'serial' };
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
