import type * as z from 'zod';
import type { CiStep } from '../../base/config';
import { messageOf } from '../../base/errors';
import { isMap } from '../../base/schemas';
import { clip, listSome, oneLine } from '../../base/text';
import { unlessEmpty, withoutUndefined } from '../../base/values';
import type { KeyPath } from '../../base/yaml-file';
import type { Job, Verification } from '../manifest';
import { quote } from '../validate';
import { PACKAGE_FIELDS, type PACKAGES_FILE_FIELDS, type Step } from './work-packages-fields';
import { fromFnmatch } from './work-packages-globs';
import type { TaskList } from './work-packages-tasks';
import { replaceItem } from './yaml-edits';
import { given, readFields, withFix, type Source } from './yaml-fields';
import type { Placer } from './yaml-reading';

type Fields = z.output<typeof PACKAGE_FIELDS.schema>;

interface PackageContext {
  defaults: z.output<typeof PACKAGES_FILE_FIELDS.schema>['defaults'];
  taskList?: TaskList;
  checklist: string[];
  ciSteps: CiStep[];
}

const SCOPE_KEYS = { write_allowed: 'write_allow', read_allowed: 'read_allow', deny: 'deny' } as const;

/** Each glob with the place of the pattern that it comes from. */
function readGlobs(patterns: string[], { yaml, at, problems }: Source): Map<string, number> {
  const isAdvice = at.at(-1) === 'read_allow';
  const globs = new Map<string, number>();
  for (const [n, pattern] of patterns.entries()) {
    const meant = pattern.replace(/^(\.\/)+(?=.)/, '').replace(/\/$/, '/**');
    if (meant !== pattern && !isAdvice) {
      const message = `The pattern ${quote(pattern)} matches no file in this format, so it is read as ${quote(meant)}.`;
      const problem = yaml.problemAt([...at, n], message, 'warning');
      problems.push(withFix(problem, `Write ${quote(meant)}`, replaceItem(yaml, [...at, n], meant)));
    }
    try {
      for (const glob of fromFnmatch(meant)) globs.set(glob, n);
    } catch (error) {
      const message = `The pattern ${quote(pattern)} cannot be used: ${messageOf(error)}. Write a simpler one.`;
      problems.push(yaml.problemAt([...at, n], message, isAdvice ? 'warning' : 'error'));
    }
  }
  return globs;
}

function readStep(
  step: Step,
  id: string,
  { checklist, ciSteps }: PackageContext,
  { yaml, at, problems }: Source,
): Verification[] {
  const { command, name, cwd, env, expect_exit_code, ci, manual_instructions } = step;
  const kind = step.kind ?? (ci ? 'ci' : manual_instructions && !command ? 'manual' : 'command');
  const note = (text?: string) => checklist.push([id, name, text?.trim()].filter(Boolean).join(': '));
  if (kind === 'manual') note(manual_instructions);
  if (kind === 'ci' && (ci?.provider ?? 'github') === 'github') {
    const { workflow, required_checks = [] } = ci ?? {};
    ciSteps.push(withoutUndefined({ name: name ? `${id}: ${name}` : id, workflow, required_checks }));
  } else if (kind === 'ci') {
    const checks = ci?.required_checks.length ? ` (${ci.required_checks.join(', ')})` : '';
    note(`Check that ${ci?.workflow ?? 'the workflow'} passes in CI${checks}.`);
    const message = `A ci step of ${quote(id)} is not on GitHub, so it is on your checklist. Check it after pushing.`;
    problems.push(yaml.problemAt(at, message, 'warning'));
  }
  if (kind !== 'command') return [];
  if (command)
    return [withoutUndefined({ command, name, cwd: cwd === '.' ? undefined : cwd, env, expect_exit_code })];
  problems.push(
    yaml.problemAt(at, `This step of ${quote(id)} has no command. Add one, or make it "kind: manual".`),
  );
  return [];
}

function bodyOf(
  id: string,
  fields: Fields,
  { taskList }: PackageContext,
  source: Source,
): string | undefined {
  const { description, tasks, inputs } = fields;
  const inlined = taskList?.textFor({ id, title: fields.title ?? fields.name, description, tasks });
  const missing = taskList?.missing(tasks) ?? tasks;
  // A task that is written out needs no list to explain it.
  const ids = missing.filter((task) => !/\s/.test(task));
  if (ids.length > 0) {
    const cause = taskList ? 'are not in tasks.md' : 'need a tasks.md beside this file';
    const message = `The tasks ${oneLine(listSome(ids))} of ${quote(id)} ${cause}. Its agent gets only their ids.`;
    source.problems.push(source.yaml.problemAt([...source.at, 'tasks'], message, 'warning'));
  }
  const taskText = [inlined, ...missing.map((task) => `- ${task}`)].filter(Boolean).join('\n');
  const parts = [
    description?.trim(),
    taskText && `## Tasks\n\n${taskText}`,
    inputs && inputs !== '{}' && `## Inputs\n\n${inputs}`,
  ];
  return unlessEmpty(parts.filter(Boolean).join('\n\n'));
}

export function readPackage(
  entry: unknown,
  context: PackageContext,
  source: Source,
): { job: Job; placer: Placer } | undefined {
  const { yaml, at, problems } = source;
  const below = (...path: KeyPath) => ({ ...source, at: [...at, ...path] });
  const map = isMap(entry) ? entry : {};
  const fields = readFields(map, PACKAGE_FIELDS, source);
  const { scope, locks, verification } = fields;
  const id = fields.package_id ?? fields.id;
  if (id === undefined) {
    problems.push(yaml.problemAt(at, 'This package has no package_id. Give each package one.'));
    return undefined;
  }
  if (scope ? !scope.write_allow : !given(map).scope) {
    const advice = 'List the paths it may write, or write "write_allow: []" for a read-only package';
    problems.push(yaml.problemAt(at, `Package ${quote(id)} has no scope.write_allow. ${advice}.`));
  }
  const globsOf = (key: keyof NonNullable<typeof scope>) =>
    readGlobs(scope?.[key] ?? [], below('scope', key));
  const globs = {
    write_allow: globsOf('write_allow'),
    read_allow: globsOf('read_allow'),
    deny: globsOf('deny'),
  };
  const verify = [
    ...(verification?.steps ?? []).flatMap((step, n) =>
      readStep(step, id, context, below('verification', 'steps', n)),
    ),
    ...(verification?.commands ?? []).map((command) => ({ command })),
  ];
  const needs = [...(fields.depends_on ?? []), ...(fields.dependencies ?? [])];
  const { priority, timeout_minutes, retry_budget } = { ...context.defaults, ...withoutUndefined(fields) };
  const lockedFiles = locks?.files.map((file) => `file:${file.replace(/^\.\//, '')}`) ?? [];
  const job: Job = withoutUndefined({
    id,
    title: fields.title ?? fields.name ?? clip(oneLine(fields.description ?? id), 80),
    line: yaml.lineOf(at),
    done: false,
    depends_on: [...new Set(needs)],
    reasons: {},
    write_allowed: [...globs.write_allow.keys()],
    deny: [...globs.deny.keys()],
    read_allowed: [...globs.read_allow.keys()],
    acceptance: [],
    type: fields.task_type,
    timeout_sec: timeout_minutes && timeout_minutes * 60,
    priority,
    retries: retry_budget,
    locks: unlessEmpty([...new Set([...(locks?.keys ?? []), ...lockedFiles])]),
    verify: unlessEmpty(verify),
    check: (verify.length > 0 && globs.write_allow.size === 0) || undefined,
    body: bodyOf(id, fields, context, source),
  });

  const placer: Placer = ([field, n]) => {
    if (field === 'write_allowed' || field === 'read_allowed' || field === 'deny') {
      const origin = [...globs[SCOPE_KEYS[field]].values()][Number(n)];
      return [...at, 'scope', SCOPE_KEYS[field], ...(origin === undefined ? [] : [origin])];
    }
    if (field === 'depends_on') {
      const key = fields.dependencies && !fields.depends_on ? 'dependencies' : 'depends_on';
      return n === undefined ? [...at, key] : [...at, key, needs.indexOf(job.depends_on[Number(n)] ?? '')];
    }
    return field === 'verify' ? [...at, 'verification'] : at;
  };
  return { job, placer };
}
