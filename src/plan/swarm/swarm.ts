import { posix } from 'node:path';
import type { Problem } from '../../base/errors';
import { escapeGlob } from '../../base/glob';
import { cleanText, count, fenceUntrusted, listSome, oneLine } from '../../base/text';
import { newJob, newManifest, unusedId, type Job, type Manifest } from '../manifest';
import { TrackedFiles } from '../tracked-files';
import { checkScopes, quote } from '../validate';
import { apiNames } from './api-spec';
import { concernFinder, type Skeleton } from './concerns';
import { formatRequirements, splitRequirements, type Requirement } from './requirements';
import { holdsSource, isSkeletonSource, pathFrom } from './sources';

interface SwarmInput {
  folder: string;
  /** Every text file below the folder, by its path in the repository. */
  files: { path: string; text: string }[];
  /** This and the next three are the documents' texts. */
  summary?: string;
  apiSpec?: string;
  standards?: string;
  requirements?: string;
}

interface Source extends Skeleton {
  path: string;
  requirements: Requirement[];
}

const MAX_FILES = 1000;
const MAX_TEXT_LENGTH = 500_000;
const MAX_WARNINGS = 20;

const clean = (text = '') => cleanText(text);
const section = (heading: string, text: string) => (text.trim() ? [`### ${heading}`, text.trim()] : []);

function refusals(input: SwarmInput, sources: readonly Source[]): Problem[] {
  const refusal = (message: string, file = input.folder): Problem => ({ severity: 'error', file, message });
  const none =
    'This folder has no source file. Tests, package index files, data, documents and generated files get no job. Choose the folder that holds the skeleton.';
  const tooMany = `There are ${sources.length} source files, over the limit of ${MAX_FILES}. Choose a smaller folder.`;
  if (sources.length === 0) return [refusal(none)];
  if (sources.length > MAX_FILES) return [refusal(tooMany)];
  const { summary, apiSpec, standards, requirements } = input;
  const overLimit = `is over the limit of ${MAX_TEXT_LENGTH} characters, and would not fit a prompt. Split it.`;
  return [
    ...Object.entries({ summary, 'API spec': apiSpec, standards, requirements })
      .filter(([, text = '']) => text.length > MAX_TEXT_LENGTH)
      .map(([name]) => refusal(`The ${name} document ${overLimit}`)),
    ...sources
      .filter(({ text }) => text.length > MAX_TEXT_LENGTH)
      .map(({ path }) => refusal(`This skeleton ${overLimit}`, path)),
  ];
}

function shareRequirements(document: string, sources: readonly Source[]): Problem[] {
  const concerned = concernFinder(sources);
  const unassigned: Requirement[] = [];
  for (const requirement of splitRequirements(document)) {
    const found = concerned(requirement);
    if (found.size === 0) unassigned.push(requirement);
    for (const source of found.size > 0 ? found : sources) source.requirements.push(requirement);
  }
  const advice = 'To narrow it, name a file or symbol in it, or cite its id in a skeleton.';
  const messages = unassigned
    .slice(0, MAX_WARNINGS)
    .map(({ text }) => `The requirement ${quote(text)} concerns no file, so every job gets it. ${advice}`);
  const rest = unassigned.length - MAX_WARNINGS;
  if (rest > 0) messages.push(`The same holds for ${count(rest, 'more requirement')}.`);
  return messages.map((message) => ({ severity: 'warning', message }));
}

/** The extension stays in the id, which keeps `parser.c` from `parser.h` and `aux.py` from a name Windows reserves. */
function idFor({ name }: Source, taken: Set<string>): string {
  const words =
    name
      .normalize('NFKD')
      .toLowerCase()
      .match(/[a-z\d_]+/g) ?? [];
  const slug = (words.length > 1 ? words : ['file', ...words]).join('-').slice(-80).replace(/^-/, '');
  return unusedId(slug, taken);
}

const scopeFor = (path: string) => escapeGlob(path).replace(/^!/, '\\!');

function toJob({ path, text, requirements }: Source, id: string): Job {
  const body = [
    `Implement the skeleton of ${oneLine(path)}: fill in every stub, and finish whatever it marks as left to do.`,
    'Keep its names, signatures and types as they are. The other files are being implemented at the same time against them, so rely on their skeletons and expect their bodies to be stubs still.',
    ...section('Skeleton', fenceUntrusted(text.trimEnd())),
    ...section('Requirements', formatRequirements(requirements)),
  ];
  return newJob({
    id,
    title: `Implement ${oneLine(path)}`,
    write_allowed: [scopeFor(path)],
    acceptance: ['No stub is left in the file.', "The skeleton's names, signatures and types are unchanged."],
    body: body.join('\n\n'),
  });
}

/**
 * Binds each job to its skeleton's names, and to those that the API spec adds for its file.
 * `skeletons` has an entry for each file whose language the contracts gate reads.
 */
export function addPromises(
  { jobs }: Manifest,
  skeletons: readonly NonNullable<Job['skeleton']>[],
  apiSpec = '',
): Problem[] {
  const byScope = new Map(jobs.map((job) => [job.write_allowed[0], job]));
  const jobOf = (file: string) => byScope.get(scopeFor(file));
  for (const skeleton of skeletons) Object.assign(jobOf(skeleton.file) ?? {}, { skeleton });
  // Another language's skeleton may well have a name that is not found here.
  const isAllRead = skeletons.length === jobs.length;
  const files = skeletons.map(({ file }) => file);
  const lastPart = (name: string) => name.replace(/.*\./, '');
  const known = new Set(skeletons.flatMap(({ names }) => names.map(lastPart)));
  const unmatched = new Set<string>();
  for (const { name, file } of apiNames(clean(apiSpec), files)) {
    if (known.has(lastPart(name))) continue;
    const job = jobOf(file ?? (jobs.length === 1 ? (files[0] ?? '') : ''));
    if (job) job.produces = [...new Set([...(job.produces ?? []), name])];
    else if (isAllRead) unmatched.add(name);
  }
  const message = `The API spec has ${listSome([...unmatched])}, which no skeleton has, so no job has to implement it. Add it to a skeleton, or put it under a heading that names its file.`;
  return unmatched.size > 0 ? [{ severity: 'warning', message }] : [];
}

/** One job for each source file of a skeleton. The skeletons fix the interfaces, so no job waits for another. */
export function swarmManifest(input: SwarmInput): { manifest: Manifest; problems: Problem[] } {
  const { folder } = input;
  const sources = input.files
    .filter(({ path }) => isSkeletonSource(path, folder))
    .map(({ path, text }): Source => ({
      path,
      name: pathFrom(folder, path),
      text: clean(text),
      requirements: [],
    }))
    .filter(({ path, text }) => holdsSource(path, text))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  const feature = `${posix.basename(pathFrom('', folder))} skeleton`.trim();
  const refused = refusals(input, sources);
  if (refused.length > 0) return { manifest: newManifest(folder, { feature }), problems: refused };

  const warnings = shareRequirements(clean(input.requirements), sources);
  const taken = new Set<string>();
  const jobs = sources.map((source) => toJob(source, idFor(source, taken)));
  const faults = checkScopes(jobs, new TrackedFiles([])).map(({ message, severity = 'error' }): Problem => ({
    severity,
    file: folder,
    message,
  }));
  const context = [
    ...section('Summary', clean(input.summary)),
    ...section('API specification', clean(input.apiSpec)),
    ...section('Code standards', clean(input.standards)),
  ].join('\n\n');
  return { manifest: newManifest(folder, { feature, context, jobs }), problems: [...faults, ...warnings] };
}
