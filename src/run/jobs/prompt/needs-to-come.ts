import { listSome, paragraphs } from '../../../base/text';
import type { Job } from '../../../plan/manifest';

const MAX_TEXT = 60_000;

/** For a job that starts early: the tasks that it builds on, nearest first, each with its text while there is room. */
export function needsToComeNote(needs: readonly Job[]): string {
  let room = MAX_TEXT;
  const tasks = needs.flatMap(({ id, title, write_allowed, body = '' }) => {
    const head = `### Not yours to do: ${id}, ${title}\n\nIt writes ${listSome(write_allowed, 20)}.`;
    const text = head.length + body.length <= room ? paragraphs(head, body) : head;
    return (room -= text.length) >= 0 ? text : [];
  });
  return paragraphs(
    'Other agents are doing the tasks below, so their files and changes are not in this folder yet. Write your part ' +
      'against what their text says. Do not create, copy or stub their files. A command that needs them will fail ' +
      'here: leave it, and do not escalate. Shardyard runs your commands once their work is in, and calls you if one fails.',
    ...tasks,
  );
}
