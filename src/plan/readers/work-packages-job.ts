import type * as z from 'zod';
import type { CiStep } from '../../base/config';
import { messageOf } from '../../base/errors';
import { clip, listSome, oneLine, paragraphs } from '../../base/text';
import { withoutUndefined } from '../../base/values';
import { newJob, type Verification } from '../manifest';
import { quote } from '../validate';
import { PACKAGE_FIELDS, type PACKAGES_FILE_FIELDS, type Step } from './work-packages-fields';
import { fromFnmatch } from './work-packages-globs';
import type { TaskList } from './work-packages-tasks';
import { replaceItem } from './yaml-edits';
import { readFields, type Placer, type Source } from './yaml-fields';
import { given } from './yaml-values';

type Fields = z.output<typeof PACKAGE_FIELDS.schema>;

interface PackageContext {
  defaults: z.output<typeof PACKAGES_FILE_FIELDS.schema>['defaults'];
  taskList?: TaskList;
  checklist: string[];
  ciSteps: CiStep[];
}

const SCOPE_KEYS = { write_allowed: 'write_allow', read_allowed: 'read_allow', deny: 'deny' } as const;

/** Each glob with the place of the pattern that it comes from. */
function readGlobs(patterns: string[], source: Source): Map<string, number> {
  const { yaml, at } = source;
  const isAdvice = at.at(-1) === 'read_allow';
  const globs = new Map<string, number>();
  for (const [n, pattern] of patterns.entries()) {
    const meant = pattern.replace(/^(\.\/)+(?=.)/, '').replace(/\/$/, '/**');
    if (meant !== pattern && !isAdvice) {
      const message = `The pattern ${quote(pattern)} matches no file in this format, so it is read as ${quote(meant)}.`;
      source
        .below(n)
        .report(message, 'warning', `Write ${quote(meant)}`, replaceItem(yaml, [...at, n], meant));
    }
    try {
      for (const glob of fromFnmatch(meant)) globs.set(glob, n);
    } catch (error) {
      const message = `The pattern ${quote(pattern)} cannot be used: ${messageOf(error)}. Write a simpler one.`;
      source.below(n).report(message, isAdvice ? 'warning' : 'error');
    }
  }
  return globs;
}

function readStep(step: Step, id: string, context: PackageContext, source: Source): Verification[] {
  const { checklist, ciSteps } = context;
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
    source.report(message, 'warning');
  }
  if (kind !== 'command') return [];
  if (command)
    return [withoutUndefined({ command, name, cwd: cwd === '.' ? undefined : cwd, env, expect_exit_code })];
  source.report(`This step of ${quote(id)} has no command. Add one, or make it "kind: manual".`);
  return [];
}

function bodyOf(id: string, fields: Fields, { taskList }: PackageContext, source: Source): string {
  const { description, tasks, inputs } = fields;
  const inlined = taskList?.textFor({ id, title: fields.title ?? fields.name, description, tasks });
  const missing = taskList?.missing(tasks) ?? tasks;
  // A task that is written out needs no list to explain it.
  const ids = missing.filter((task) => !/\s/.test(task));
  if (ids.length > 0) {
    const cause = taskList ? 'are not in tasks.md' : 'need a tasks.md beside this file';
    const message = `The tasks ${oneLine(listSome(ids))} of ${quote(id)} ${cause}. Its agent gets only their ids.`;
    source.below('tasks').report(message, 'warning');
  }
  const taskText = [inlined, ...missing.map((task) => `- ${task}`)].filter(Boolean).join('\n');
  return paragraphs(
    description?.trim(),
    taskText && `## Tasks\n\n${taskText}`,
    inputs && inputs !== '{}' && `## Inputs\n\n${inputs}`,
  );
}

export function readPackage(map: Record<string, unknown>, context: PackageContext, source: Source) {
  const { yaml, at } = source;
  const fields = readFields(map, PACKAGE_FIELDS, source);
  const { scope, locks, verification } = fields;
  const id = fields.package_id ?? fields.id;
  if (id === undefined) {
    source.report('This package has no package_id. Give each package one.');
    return undefined;
  }
  if (scope ? !scope.write_allow : !given(map).scope) {
    const advice = 'List the paths it may write, or write "write_allow: []" for a read-only package';
    source.report(`Package ${quote(id)} has no scope.write_allow. ${advice}.`);
  }
  const globsOf = (key: keyof NonNullable<typeof scope>) =>
    readGlobs(scope?.[key] ?? [], source.below('scope', key));
  const globs = {
    write_allow: globsOf('write_allow'),
    read_allow: globsOf('read_allow'),
    deny: globsOf('deny'),
  };
  const verify = [
    ...(verification?.steps ?? []).flatMap((step, n) =>
      readStep(step, id, context, source.below('verification', 'steps', n)),
    ),
    ...(verification?.commands ?? []).map((command) => ({ command })),
  ];
  const needs = [...(fields.depends_on ?? []), ...(fields.dependencies ?? [])];
  const { priority, timeout_minutes, retry_budget } = { ...context.defaults, ...withoutUndefined(fields) };
  const lockedFiles = locks?.files.map((file) => `file:${file.replace(/^\.\//, '')}`) ?? [];
  const job = newJob({
    id,
    title: fields.title ?? fields.name ?? clip(oneLine(fields.description ?? id), 80),
    line: yaml.lineOf(at),
    depends_on: [...new Set(needs)],
    write_allowed: [...globs.write_allow.keys()],
    deny: [...globs.deny.keys()],
    read_allowed: [...globs.read_allow.keys()],
    type: fields.task_type,
    timeout_sec: timeout_minutes && timeout_minutes * 60,
    priority,
    retries: retry_budget,
    locks: [...new Set([...(locks?.keys ?? []), ...lockedFiles])],
    verify,
    check: verify.length > 0 && globs.write_allow.size === 0,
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
    if (field === 'verify') {
      const step = verification?.steps.findIndex(({ cwd }) => cwd === job.verify?.[Number(n)]?.cwd) ?? -1;
      return [...at, 'verification', 'steps', step, 'cwd'];
    }
    return field === 'id' ? [...at, fields.package_id === undefined ? 'id' : 'package_id'] : at;
  };
  return { job, placer };
}
