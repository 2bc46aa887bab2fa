import { messageOf, type Problem } from '../base/errors';
import { nameMeant } from '../base/name-meant';
import { clip, oneLine } from '../base/text';
import type { KeyPath } from '../base/yaml-file';
import type { Job, Manifest } from './manifest';
import { faultOfPath, patternsOf } from './patterns';
import type { TrackedFiles } from './tracked-files';

/** What would fix a fault: a new dependency, or the item at fault renamed, made a folder or moved to deny. */
export type Repair = { title: string } & (
  { kind: 'depend' | 'rename'; id: string } | { kind: 'folder' | 'deny' }
);

/** A problem at a field of a job, or of the manifest. The reader knows which line that is. */
export interface Fault {
  job?: Job;
  at: KeyPath;
  message: string;
  severity?: Problem['severity'];
  repair?: Repair;
}

const MAX_NAME_LENGTH = 100;
const MAX_SUGGESTIONS = 100;
const MAX_GLOB_LENGTH = 1000;
const NAME_RULE = `Use up to ${MAX_NAME_LENGTH} letters, digits, ".", "_" and "-"`;
const RESERVED_ON_WINDOWS = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

export const quote = (text: string): string => `"${clip(oneLine(text), 120)}"`;

function faultOfName(name: string): string | undefined {
  if (RESERVED_ON_WINDOWS.test(name)) return 'cannot be a file name on Windows. Choose another';
  const usable = name.length <= MAX_NAME_LENGTH && /^\w([\w.-]*[\w-])?$/.test(name);
  return usable ? undefined : `cannot be a file name. ${NAME_RULE}, with no "." or "-" first and no "." last`;
}

export function checkRunId({ run_id }: Manifest): Fault[] {
  if (run_id === undefined) return [];
  const badBranch = /\.\.|\.lock$/.test(run_id) && 'cannot name a git branch. Leave out ".." and ".lock"';
  const fault = faultOfName(run_id) ?? badBranch;
  return fault ? [{ at: ['run_id'], message: `The run_id ${quote(run_id)} ${fault}.` }] : [];
}

export function checkIds(jobs: readonly Job[]): Fault[] {
  const faults: Fault[] = [];
  // Ids name files, and many file systems ignore case.
  const firsts = new Map<string, Job>();
  for (const job of jobs) {
    const first = firsts.get(job.id.toLowerCase());
    const fault = first
      ? `repeats ${quote(first.id)} of line ${first.line ?? 1}. Give each job its own id, differing in more than case`
      : faultOfName(job.id);
    if (fault) faults.push({ job, at: ['id'], message: `The id ${quote(job.id)} ${fault}.` });
    if (!first) firsts.set(job.id.toLowerCase(), job);
  }
  const ids = new Set(jobs.map((job) => job.id));
  for (const job of jobs) {
    for (const [n, id] of job.depends_on.entries()) {
      if (ids.has(id)) continue;
      const others = faults.length < MAX_SUGGESTIONS ? [...ids].filter((it) => it !== job.id) : [];
      const near = nameMeant(id, others);
      const title = near === undefined ? 'Correct the id or remove it' : `Write ${quote(near)}`;
      const message = `Job ${quote(job.id)} depends on the unknown job ${quote(id)}. ${title}.`;
      const repair = near === undefined ? undefined : ({ kind: 'rename', id: near, title } as const);
      faults.push({ job, at: ['depends_on', n], message, repair });
    }
  }
  return faults;
}

export function faultOfSyntax(glob: string): string | undefined {
  if (glob.length > MAX_GLOB_LENGTH) return `is over the limit of ${MAX_GLOB_LENGTH} characters. Shorten it`;
  if (glob.startsWith('!'))
    return 'starts with "!", which does not exclude. List what to leave out under deny, without "!"';
  if (/\\[\p{L}\d._]/u.test(glob.replaceAll('\\\\', '')))
    return 'has a backslash for a slash. Separate folders with "/"';
  try {
    patternsOf(glob);
    return undefined;
  } catch (error) {
    return `cannot be used: ${messageOf(error)}. Write a simpler pattern`;
  }
}

const faultOfReach = (glob: string) =>
  patternsOf(glob)
    .map(({ text }) => faultOfPath(text))
    .find(Boolean);

function judgeGlob(
  field: string,
  glob: string,
  tracked: TrackedFiles,
): [string, Problem['severity'], Repair?] | [] {
  // Reads are advisory, and denying what cannot be written does no harm.
  const severity = field === 'read_allowed' ? 'warning' : 'error';
  const isHarmless = field === 'deny' && /(^|\/)\.git(\/|$)/.test(glob);
  const fault = faultOfSyntax(glob) ?? (isHarmless ? undefined : faultOfReach(glob));
  const isExclusion = field === 'write_allowed' && /^!./.test(glob);
  if (fault) return [fault, severity, isExclusion ? { kind: 'deny', title: 'Move it to deny' } : undefined];
  const isBareFolder = field !== 'read_allowed' && tracked.hasFolder(glob.replace(/^\.\//, ''));
  const repair = { kind: 'folder', title: "Match the folder's files" } as const;
  return isBareFolder
    ? ['is a folder, and matches none of its files. End it with "/"', 'warning', repair]
    : [];
}

export function checkScopes(jobs: readonly Job[], tracked: TrackedFiles): Fault[] {
  return (['write_allowed', 'deny', 'read_allowed'] as const).flatMap((field) => {
    const verdicts = new Map<string, ReturnType<typeof judgeGlob>>();
    return jobs.flatMap((job) =>
      job[field].flatMap((glob, n) => {
        const verdict = verdicts.get(glob) ?? judgeGlob(field, glob, tracked);
        verdicts.set(glob, verdict);
        const [fault, severity, repair] = verdict;
        if (!fault) return [];
        const message = `The path ${quote(glob)} in ${field} of job ${quote(job.id)} ${fault}.`;
        return { job, at: [field, n], message, severity, repair };
      }),
    );
  });
}

/** These files are read into prompts, so none may lie outside the repository. */
export function checkDocuments({ plan_path, spec_path, audits, references = [] }: Manifest): Fault[] {
  const documents: [KeyPath, string | undefined][] = [
    [['plan_path'], plan_path],
    [['spec_path'], spec_path],
    ...references.map((path, n): [KeyPath, string] => [['references', n], path]),
    ...Object.entries(audits).map(([name, path]): [KeyPath, string] => [['audits', name], path]),
  ];
  return documents.flatMap(([at, path]) => {
    if (!path || /^https?:\/\//.test(path)) return [];
    const fault = faultOfPath(path.replaceAll('\\', '/').replace(/^\.\/|(?<=.)\/$/g, ''));
    return fault ? { at, message: `The path ${quote(path)} ${fault}.` } : [];
  });
}
