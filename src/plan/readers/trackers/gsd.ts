import { posix } from 'node:path';
import type { Problem } from '../../../base/errors';
import { isMap } from '../../../base/schemas';
import { oneLine, paragraphs } from '../../../base/text';
import { toPath } from '../../markdown/file-list';
import { faultOfPath } from '../../patterns';
import type { TrackedFiles } from '../../tracked-files';
import type { Mention, Reader, ReadFile, Reading } from '../reader';
import { FrontMatter, textsOf } from './front-matter';
import { readBacklog, type Item } from './items';

export interface PhasePlan {
  file: string;
  text: string;
}

export const GSD_PLAN_NAME = /(^|[/-])\d[\d.]*[a-z]?-PLAN\.md$/i;

const NEEDS = 'depends[_-]on';
const FILES = 'files[_-]modified';

/** One plan of GSD's, which is one job. */
export const gsd: Reader = {
  format: 'gsd',
  recognizes(text, file) {
    const matter = new FrontMatter(text, file);
    const hasTasks = /^[ \t]*<task[\s>]/im.test(text);
    if (matter.has('phase')) return hasTasks || matter.has(FILES);
    return hasTasks && (GSD_PLAN_NAME.test(file) || /^\s*<objective>/i.test(matter.body));
  },
  read: (text, file, tracked, readFile) => readPhase([{ file, text }], file, tracked, readFile),
};

/** `name` is the phase's folder, or its one plan. */
export function readPhase(
  plans: PhasePlan[],
  name: string,
  tracked: TrackedFiles,
  readFile: ReadFile,
): Reading {
  const read = plans.map((plan) => readPlan(plan, tracked, readFile));
  const notes: Problem[] = [];
  const items = read.map((plan): Item => {
    const { item, file, wave } = plan;
    const warn = (line: number, message: string) => {
      if (item.status === 'open') notes.push({ severity: 'warning', file, line, message });
    };
    const mentions = new Map<string, Mention>();
    const needs = plan.needs.flatMap((need, place) => {
      const mention = plan.matter.mention(NEEDS, place);
      // A plan of the same phase may go by its own number alone.
      const id = /^\d+[a-z]?$/i.test(need)
        ? item.id.replace(/[^-]*$/, need.padStart(2, '0'))
        : (idIn(need) ?? need);
      const other = read.find((it) => numbersOf(it.item.id) === numbersOf(id));
      if (!other && !isFinished(id, file, tracked, readFile))
        warn(
          mention.line,
          `${item.id} depends on ${id}, which has no summary and is not in this run. Run it first, or dispatch the folder of a phase that has both.`,
        );
      if (other) mentions.set(other.item.id, mention);
      return other?.item.id ?? [];
    });
    const earlier = read.filter((it) => it.wave < wave).map((it) => it.item.id);
    if (plan.checkpoints.length > 0)
      warn(
        plan.checkpointLine,
        `${item.id} has a checkpoint, which needs a person. The run does not stop for it: it is on your checklist.`,
      );
    return {
      ...item,
      file: file === name ? undefined : file,
      needs: plan.needs.length > 0 ? needs : earlier,
      mentionOf: (need) => mentions.get(need),
    };
  });
  const open = read.filter(({ item }) => item.status !== 'done');
  const backlog = {
    feature: read[0]?.phase,
    references: [...new Set(open.flatMap(({ references }) => references))],
    checklist: open.flatMap(({ item, checkpoints }) => checkpoints.map((step) => `${item.id}: ${step}`)),
    items,
    notes,
  };
  return readBacklog(backlog, name, tracked);
}

const idIn = (name: string) =>
  /(?:^|[/-])(\d+[a-z]?(?:\.\d+)*-\d+[a-z]?)(?:-PLAN(?:\.md)?)?$/i.exec(name)?.[1];
const numbersOf = (id: string) => id.replace(/\b0+(?=\d)/g, '').replaceAll('.', '-');
const summaryOf = (file: string) => file.replace(/(PLAN)?(\.\w+)?$/i, 'SUMMARY.md');

function isFinished(id: string, from: string, tracked: TrackedFiles, readFile: ReadFile): boolean {
  const name = `${id}-SUMMARY.md`;
  const path = tracked.complete(name) ?? posix.join(posix.dirname(from), name);
  return readFile(path) !== undefined;
}

const elements = (text: string, tag: string) =>
  Array.from(
    text.matchAll(new RegExp(`<${tag}(\\s[^<>]*)?>((?:(?!<${tag}[\\s>])[^])*?)</${tag}>`, 'gi')),
    ([whole, attributes = '', inner = '']) => ({ whole, attributes, inner: inner.trim() }),
  );

const contents = (text: string, tag: string) => elements(text, tag).map(({ inner }) => inner);

function readPlan({ file, text }: PhasePlan, tracked: TrackedFiles, readFile: ReadFile) {
  const matter = new FrontMatter(text, file);
  const phase = matter.text('phase');
  const numbers = [/^[\d.]+/.exec(phase)?.[0], /\w+$/.exec(matter.text('plan'))?.[0]];
  const id = idIn(file) ?? (numbers.filter(Boolean).join('-') || 'plan');
  const tasks = elements(matter.body, 'task');
  const checkpoints = tasks.filter(({ attributes }) => /type\s*=\s*["']?checkpoint/i.test(attributes));
  const work = tasks.filter((task) => !checkpoints.includes(task));
  // These two tell GSD's own executor how to run the plan and write its summary.
  const directions = matter.body.match(/^<(execution_context|output)>[^]*?<\/\1>/gim) ?? [];
  const body = [...directions, ...checkpoints.map(({ whole }) => whole)]
    .reduce((rest, part) => rest.replace(part, ''), matter.body)
    .trim();
  const listed = work
    .flatMap(({ inner }) => contents(inner, 'files'))
    .flatMap((list) => list.split(/\n|,(?![^{}]*\})/))
    .flatMap((it) => toPath(it.replace(/^\s*- |`/g, '').trim(), tracked) ?? [])
    .filter((path) => !faultOfPath(path.replace(/\/$/, '')));
  const declared = textsOf(matter.value(FILES)).map((it) => toPath(it, tracked) ?? it);
  const musts = matter.valueIfSound('must_haves');
  const truths = isMap(musts) ? textsOf(musts.truths) : [];
  const title = contents(body, 'objective')[0]?.split('\n')[0] ?? '';
  const isManual = work.length === 0 && checkpoints.length > 0;
  const lineWith = (part: string) => text.slice(0, Math.max(0, text.indexOf(part))).split('\n').length;
  const item: Item = {
    id,
    title,
    line: 1,
    status: readFile(summaryOf(file)) !== undefined ? 'done' : isManual ? 'manual' : 'open',
    body: paragraphs(body, musts !== null && matter.source('must_haves').trim()),
    acceptance: [...truths, ...work.flatMap(({ inner }) => contents(inner, 'done'))].map(oneLine),
    writes: [...declared, ...listed],
    lineOf(_, path) {
      if (path === undefined) return undefined;
      return declared.includes(path) ? matter.mention(FILES, declared.indexOf(path)).line : lineWith(path);
    },
    // A summary would tell GSD that the checkpoints were passed too.
    tick:
      checkpoints.length > 0
        ? { edits: [] }
        : {
            create: summaryOf(file),
            text: `# Plan ${id} summary\n\n${title}\n\nBuilt in a Shardyard run.\n`,
          },
  };
  return {
    item,
    file,
    phase,
    matter,
    checkpointLine: lineWith(checkpoints[0]?.whole ?? ''),
    wave: Number(matter.text('wave') || NaN),
    needs: textsOf(matter.value(NEEDS)),
    checkpoints: checkpoints.map(({ inner }) => oneLine(inner.replace(/<\/?[\w-]+( [^<>]*)?>/g, ' '))),
    references: Array.from(body.matchAll(/^@(\.planning\/\S+\.md)$/gm), ([, path = '']) => path).filter(
      (path) => !/-(PLAN|SUMMARY)\.md$/.test(path) && !faultOfPath(path) && readFile(path) !== undefined,
    ),
  };
}
