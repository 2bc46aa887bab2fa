import { STANCES } from '../../base/config';
import { sortByDependencies } from '../graph';
import { newJob, newManifest, type Job } from '../manifest';
import { addDependency } from '../precedence';
import { quote } from '../validate';
import { JOB_FIELDS, LEVELS, MANIFEST_FIELDS } from './compound-v-fields';
import type { Reader, Reading } from './reader';
import { openYaml, readFields, Source, yamlReading, type Placer } from './yaml-fields';
import { given } from './yaml-values';

/** Shardyard's own manifest, which is Compound V's with a default for nearly everything. */
export const compoundV: Reader = {
  format: 'manifest',
  recognizes: (text, file) => /\.(ya?ml|json)$/i.test(file) || /^jobs:/im.test(text),
  read,
};

const USUAL_TIMEOUT = { min: 60, max: 21_600 };
const JOB_FORM = 'an id and write_allowed, such as "- { id: api, write_allowed: [src/api/] }"';

function read(text: string, file: string): Reading {
  const { source, top, refuse, entriesUnder } = openYaml(text, file);
  const version = Number(top.version ?? 1);
  if (version !== 1) {
    const newer = `This manifest has version ${version}, and this Shardyard reads only version 1. Update Shardyard.`;
    throw refuse(
      'version',
      version > 1 ? newer : 'This is not a manifest version. Write "version: 1", or leave it out.',
    );
  }
  const entries = entriesUnder('jobs', JOB_FORM);
  const { routing_stance: stance, ...fields } = readFields(top, MANIFEST_FIELDS, source);
  const routing_stance = knownChoice(stance, STANCES, source.below('routing_stance'));
  const found = entries.flatMap((entry) => readJob(...entry) ?? []);
  const jobs = found.map(({ job }) => job);
  const serial = new Set(found.flatMap(({ job, run }) => (run === 'serial' ? job : [])));
  if (new Set(jobs.map((job) => job.id)).size === jobs.length) orderSerialJobs(jobs, serial);
  const feature = fields.feature ?? fields.run_id;
  return yamlReading(source, newManifest(file, { ...fields, feature, routing_stance, jobs }), found, '/');
}

function readJob(map: Record<string, unknown>, source: Source) {
  const { yaml, at } = source;
  const { id, run, body, description, prompt, spec, ...fields } = readFields(map, JOB_FIELDS, source);
  if (id === undefined) {
    source.report(`This job has no id. Give each job ${JOB_FORM}.`);
    return undefined;
  }
  if (given(map).write_allowed === undefined) {
    const advice = 'List the paths it may write, or write "write_allowed: []" for a read-only job';
    source.report(`Job ${quote(id)} has no write_allowed. ${advice}.`);
  }
  for (const key of ['tier', 'effort'] as const)
    fields[key] = knownChoice(fields[key], LEVELS[key], source.below(key));
  const { min, max } = USUAL_TIMEOUT;
  if (fields.timeout_sec && (fields.timeout_sec < min || fields.timeout_sec > max)) {
    const message = `timeout_sec is outside the ${min} to ${max} seconds that Compound V allows. It applies as written.`;
    source.below('timeout_sec').report(message, 'warning');
  }
  const job = newJob({
    id,
    line: yaml.lineOf(at),
    ...fields,
    depends_on: [...new Set(fields.depends_on)],
    body: body ?? description ?? prompt ?? spec,
  });
  const placer: Placer = (field) =>
    field[0] === 'depends_on' && field.length > 1
      ? [...at, 'depends_on', fields.depends_on.indexOf(job.depends_on[Number(field[1])] ?? '')]
      : [...at, ...field];
  return { job, placer, run };
}

function knownChoice<T extends string>(value: string | undefined, choices: readonly T[], source: Source) {
  const known = choices.find((it) => it === value);
  if (known !== undefined || value === undefined) return known;
  const cause = `The ${String(source.at.at(-1))} ${quote(value)} is unknown and has no effect`;
  source.report(`${cause}. Use one of: ${choices.join(', ')}.`, 'warning');
  return undefined;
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
