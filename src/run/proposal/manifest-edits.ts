import { isDeepStrictEqual as same } from 'node:util';
import { isMap, isSeq, parse, parseDocument, type Document } from 'yaml';
import { formatManifest, type Manifest } from '../../plan/manifest';

/* A run's manifest.yaml has two authors: the plan that it is made from, and the user. */

type Fields = Record<string, unknown>;
type JobFields = Fields & { id: string };

const fieldsOf = (manifest: Manifest) => parse(formatManifest(manifest)) as Fields & { jobs?: JobFields[] };
const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const isWords = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((it) => typeof it === 'string');
const keysOf = (...all: object[]) => [...new Set(all.flatMap((it) => Object.keys(it)))];
const byId = (jobs: JobFields[] = []) => new Map(jobs.map((job) => [job.id, job]));

export const hasEdits = (generated: Manifest, edited: Manifest): boolean =>
  !same(fieldsOf(generated), fieldsOf(edited));

/** Something that the user and the plan have changed in different ways. */
export interface Clash {
  job?: string;
  what: string;
}

/** The fields of a manifest with both what the user and what the plan has changed since `generated`. */
export function mergeManifests(generated: Manifest, edited: Manifest, planned: Manifest) {
  const clashes: Clash[] = [];
  function merge(was: unknown, user: unknown, plan: unknown, keys: string[], job?: string): unknown {
    if (same(user, was)) return plan;
    if (same(plan, was) || same(plan, user)) return user;
    const [wasList, userList, planList] = [was ?? [], user ?? [], plan ?? []];
    if (isWords(wasList) && isWords(userList) && isWords(planList)) {
      const stays = (it: string) => !wasList.includes(it) || (userList.includes(it) && planList.includes(it));
      return [...new Set([...planList, ...userList])].filter(stays);
    }
    const [wasMap, userMap, planMap] = [was ?? {}, user ?? {}, plan ?? {}];
    if (isFields(wasMap) && isFields(userMap) && isFields(planMap)) {
      const mergeKey = (key: string) => merge(wasMap[key], userMap[key], planMap[key], [...keys, key], job);
      return Object.fromEntries(keysOf(planMap, userMap).map((key) => [key, mergeKey(key)]));
    }
    clashes.push({ job, what: job ? `${keys.join('.')} of job ${job}` : keys.join('.') });
    return user;
  }

  const { jobs: wasJobs, ...wasRest } = fieldsOf(generated);
  const { jobs: userJobs, ...userRest } = fieldsOf(edited);
  const { jobs: planJobs, ...planRest } = fieldsOf(planned);
  const [before, ofUser, ofPlan] = [byId(wasJobs), byId(userJobs), byId(planJobs)];
  const titlesBefore = new Set(wasJobs?.map((it) => it.title));
  const titlesNow = new Set(planJobs?.map((it) => it.title));
  // A plan numbers its tasks, so after an insertion or a deletion an id stands for another task.
  const isAnotherTask = (id: string) => {
    const [was, plan] = [before.get(id), ofPlan.get(id)];
    if (!was || !plan || was.title === plan.title) return false;
    return titlesNow.has(was.title) || titlesBefore.has(plan.title) || was.body !== plan.body;
  };
  const jobs = [...new Set([...ofPlan.keys(), ...ofUser.keys()])].flatMap((id) => {
    const [was, user, plan] = [before.get(id), ofUser.get(id), ofPlan.get(id)];
    if (same(user, was) || same(user, plan)) return plan ?? [];
    const needs = (job?: JobFields) => (isWords(job?.depends_on) ? job.depends_on : []);
    const moved = [id, ...needs(user).filter((it) => !needs(was).includes(it))].find(isAnotherTask);
    if (moved) clashes.push({ job: id, what: `job ${id} (${moved} is now another task of the plan)` });
    else if (same(plan, was)) return user ?? [];
    else if (was && user && plan) return [merge(was, user, plan, [], id)];
    else clashes.push({ job: id, what: `job ${id}` });
    return [];
  });
  return { fields: { ...(merge(wasRest, userRest, planRest, []) as Fields), jobs }, clashes };
}

/** `text` reads as `from`. Gives it changed to read as `to`, with the comments and keys that the user added. */
export function rewriteManifest(text: string, from: Manifest, to: Manifest): string {
  if (text === formatManifest(from)) return formatManifest(to);
  const document = parseDocument(text);
  const { contents } = document;
  if (!isMap(contents)) return formatManifest(to);
  rewrite(document, contents, fieldsOf(from), fieldsOf(to));
  return document.toString({ blockQuote: 'literal', lineWidth: 0 });
}

/** Gives the node that holds `to`, which is `node` itself where that can be changed in place. */
function rewrite(document: Document, node: unknown, from: unknown, to: unknown): unknown {
  if (same(from, to)) return node;
  if (isMap(node) && isFields(from) && isFields(to)) {
    for (const key of keysOf(to, from).filter((it) => !same(from[it], to[it]))) {
      if (to[key] === undefined) node.delete(key);
      else node.set(key, rewrite(document, node.get(key, true), from[key], to[key]));
    }
    return node;
  }
  if (isSeq(node) && Array.isArray(from) && Array.isArray(to) && from.length === node.items.length) {
    const nameOf = (item: unknown) => JSON.stringify(isFields(item) ? (item.id ?? item) : item);
    const places = new Map(from.map((item, at) => [nameOf(item), at]));
    const { items } = node;
    node.items = to.map((item) => {
      const at = places.get(nameOf(item)) ?? -1;
      return rewrite(document, items[at], from[at], item);
    });
    return node;
  }
  const { comment, commentBefore } = (node ?? {}) as { comment?: string; commentBefore?: string };
  return Object.assign(document.createNode(to, { aliasDuplicateObjects: false }), { comment, commentBefore });
}
