import { paragraphs } from '../../../base/text';
import type { Reader } from '../reader';
import { readBacklog, section, type Item } from './items';
import { hasJsonKey, readJson, type Entry } from './json-entry';

/** Ralph's prd.json, whose stories are built in order of priority unless they say what they depend on. */
export const ralph: Reader = {
  format: 'ralph',
  recognizes: (text) => hasJsonKey(text, 'user_?stories'),
  read(text, file, tracked) {
    const root = readJson(text, file);
    // Some files group their stories into phases.
    const stories = root
      .objects('userStories')
      .flatMap((story) => (story.get('tasks') && !story.get('passes') ? story.objects('tasks') : story));
    const ranks = stories.map((story) => Number(/\d+(\.\d+)?/.exec(story.text('priority'))?.[0] ?? Infinity));
    const items = stories
      .map((story, at) => ({ story, rank: ranks[at] ?? 0 }))
      .sort((a, b) => a.rank - b.rank || 0)
      .map(({ story }) => itemOf(story));
    const backlog = {
      feature: root.text('branchName').replace(/^ralph\//, '') || root.text('name') || root.text('project'),
      context: root.text('description'),
      items,
      inOrder: items.every(({ needs }) => !needs?.length),
    };
    return readBacklog(backlog, file, tracked);
  },
};

const idOf = (id: string) => (/^\d/.test(id) ? `story-${id}` : id.replace(/\s+/g, '-'));

const itemOf = (story: Entry): Item => ({
  id: idOf(story.required('id')),
  title: story.text('title'),
  line: story.line,
  status: story.text('passes'),
  body: paragraphs(story.text('description'), section('Notes', story.text('notes'))),
  acceptance: story.texts('acceptanceCriteria'),
  needs: [...story.texts('dependsOn'), ...story.texts('dependencies')].map(idOf),
  mentionOf: (need) =>
    story.mention('dependsOn', ({ value }) => idOf(value) === need) ??
    story.mention('dependencies', ({ value }) => idOf(value) === need),
  lineOf: (field) => story.get(field === 'status' ? 'passes' : field)?.line,
  tick: { edits: [story.set('passes', true)] },
});
