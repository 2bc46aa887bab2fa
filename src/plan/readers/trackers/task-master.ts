import { count, paragraphs } from '../../../base/text';
import type { Reader } from '../reader';
import { choose, readBacklog, section, stateOf, type Item } from './items';
import { hasJsonKey, readJson, type Entry } from './json-entry';

/** Task Master's tasks.json: `{tag: {tasks}}`, or `{tasks}` from before it had tags. */
export const taskMaster: Reader = {
  format: 'task-master',
  recognizes: (text) => hasJsonKey(text, 'tasks') && !hasJsonKey(text, '(jobs|packages)'),
  read(text, file, tracked, _, part) {
    const root = readJson(text, file);
    const isTagged = !root.get('tasks') || root.get('tasks')?.get('tasks');
    const tags = (isTagged ? root.fields : [['master', root] as const]).flatMap(([name, entry]) => {
      const tasks = entry.objects('tasks');
      const open = tasks.filter((task) => stateOf(task.text('status')) === 'open').length;
      return tasks.length > 0 ? { name, tasks, label: `${open} of ${count(tasks.length, 'task')} open` } : [];
    });
    const tag = tags.length > 0 ? choose(tags, part, file, 'tag') : undefined;
    const items = tag?.tasks.map(itemOf) ?? [];
    return { ...readBacklog({ feature: `${tag?.name ?? ''} tasks`, items }, file, tracked), part: tag?.name };
  },
};

const idOf = (id: string) => (/^\d/.test(id) ? `task-${id}` : id);

/** "3.2" is a subtask, which is done with its task. */
const needOf = (name: string) => idOf(name.replace(/^(\d+)\.\d+$/, '$1'));

const textOf = (task: Entry) =>
  paragraphs(
    task.text('description'),
    task.text('details'),
    section('How to test it', task.text('testStrategy')),
  );

function itemOf(task: Entry): Item {
  const id = idOf(task.required('id'));
  const needs = task.texts('dependencies').map(needOf);
  const subtasks = task.objects('subtasks');
  const inState = (state: string) => subtasks.filter((it) => stateOf(it.text('status')) === state);
  const [open, done] = [inState('open'), inState('done')];
  const status = task.text('status');
  return {
    id,
    title: task.text('title'),
    line: task.line,
    status,
    body: paragraphs(
      textOf(task),
      ...open.map((it) => paragraphs(`**Subtask: ${it.text('title')}**`, textOf(it))),
      section('Already done', done.map((it) => `- ${it.text('title')}`).join('\n')),
    ),
    acceptance: task.texts('acceptanceCriteria'),
    needs: needs.filter((it) => it !== id),
    mentionOf: (need) => task.mention('dependencies', ({ value }) => needOf(value) === need),
    lineOf: (field) => task.get(field)?.line,
    tick: { edits: [task, ...open].map((it) => it.set('status', 'done')) },
  };
}
