import { isMap } from '../../../base/schemas';
import { paragraphs } from '../../../base/text';
import type { YamlFile } from '../../../base/yaml-file';
import { refusal, type Reader } from '../reader';
import { mentionAt, setWord } from '../yaml-edits';
import { FrontMatter, textsOf } from './front-matter';
import { readBacklog, stateOf, type Item } from './items';

/** A plan of Cursor's. One with no todos is plain Markdown, unless it says that it is finished. */
export const cursor: Reader = {
  format: 'cursor',
  recognizes(text, file) {
    const matter = new FrontMatter(text, file);
    if (/\bcontent"?\s*:/i.test(matter.source('todos'))) return true;
    return (matter.has('todos') || /\.plan\.md$/i.test(file)) && isOver(matter);
  },
  read(text, file, tracked) {
    const matter = new FrontMatter(text, file);
    const yaml = matter.yaml('todos');
    const name = matter.text('name');
    const todos = [matter.value('todos') ?? []]
      .flat()
      .map((todo: unknown, at) => itemOf(todo, at, yaml, file));
    const whole: Item = { id: 'plan', title: name, line: 1, status: '', body: '', tick: { edits: [] } };
    const items = todos.length > 0 ? todos : [whole];
    if (isOver(matter)) for (const item of items) item.status = matter.text('status');
    const backlog = {
      feature: name,
      context: paragraphs(matter.text('overview'), matter.body.trim()),
      items,
      inOrder: items.every(({ needs }) => !needs?.length),
    };
    return readBacklog(backlog, file, tracked);
  },
};

const isOver = (matter: FrontMatter) =>
  stateOf(matter.text('status')) === 'done' || /^cancel/i.test(matter.text('status'));

const idOf = (id: string) => id.replace(/[^\w.-]+/g, '-').replace(/^[.-]+|[.-]+$/g, '');

function itemOf(todo: unknown, at: number, yaml: YamlFile, file: string): Item {
  const line = yaml.lineOf(['todos', at]);
  const fields = new Map(
    Object.entries(isMap(todo) ? todo : {}).map(([key, it]) => [key.toLowerCase(), textsOf(it)]),
  );
  const [content] = fields.get('content') ?? [];
  if (!content)
    throw refusal(file, line, 'This todo has no "content". Say what is to be done, or remove it.');
  const needs = fields.get('dependencies')?.map(idOf);
  return {
    id: idOf(fields.get('id')?.[0] ?? '') || `todo-${at + 1}`,
    title: content,
    line,
    status: fields.get('status')?.[0] ?? '',
    body: content,
    needs,
    mentionOf: (need) =>
      needs?.includes(need) ? mentionAt(yaml, ['todos', at, 'dependencies', needs.indexOf(need)]) : undefined,
    lineOf: (field) => yaml.lineOf(['todos', at, field]),
    tick: { edits: setWord(yaml, ['todos', at, 'status'], 'completed') ?? [] },
  };
}
