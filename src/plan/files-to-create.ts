import { escapeGlob, scopeMatcher } from '../base/glob';
import type { Job } from './manifest';
import { parseMarkdown, type Block } from './markdown/blocks';
import { readFileList, toPath } from './markdown/file-list';
import { faultOfPath } from './patterns';
import { TrackedFiles } from './tracked-files';

const NOTHING_TRACKED = new TrackedFiles([]);
const CREATES = /\b(create|add|write|implement|generate|new files?)\b|^\W*tests?\W*:/i;
/** A file that is named in such a sentence may rightly be absent in the end. */
const HEDGES =
  /\b(if|unless|optional(ly)?|or|may|might|could|not|no|never|don't|without|instead|e\.g|such as|temp(orary)?|scratch|as needed)\b/i;
const TAKES_AWAY = /\b(delete|remove|rm|rename|move|mv)\b/i;
const WORD = /`([^`]+)`|[^\s`,;]+/g;
/** What may stand between the verb and a file that it is about. */
const LEADS_IN = /^(\W|\b(an?|the|new|files?|and)\b)*$/i;
const MAX_SENTENCE = 2000;

const pathOf = ({ 0: word, 1: span }: RegExpExecArray) =>
  toPath(span ?? word.replace(/^[*"'(]+|[*"').:]+$/g, ''), NOTHING_TRACKED);
const pathsIn = (text: string) => [...text.matchAll(WORD)].flatMap((word) => pathOf(word) ?? []);
const wordsOf = (sentence: string) => sentence.replace(/`[^`]*`|\S*[./]\w\S*/g, ' ');

const sentencesOf = (blocks: readonly Block[]) =>
  blocks
    .flatMap(({ kind, text }) =>
      kind === 'code' ? [] : text.split(/(?<=[.!?])\s+(?=[A-Z])|\n(?=\W*\w+\W*:)/),
    )
    .map((sentence) => sentence.slice(0, MAX_SENTENCE));

/** Prose also cites files, so one counts only straight after the verb, or when the scope names it too. */
function createdIn(sentence: string, isNamed: (path: string) => boolean): string[] {
  const verb = CREATES.exec(sentence);
  if (!verb) return [];
  const rest = sentence.slice(verb.index + verb[0].length);
  let follows = true;
  return [...rest.matchAll(WORD)].flatMap((word) => {
    const path = pathOf(word);
    if (path === undefined) follows &&= LEADS_IN.test(word[0]);
    return path !== undefined && ((follows && path.includes('/')) || isNamed(path)) ? path : [];
  });
}

/** The files within a job's scope that its text plainly tells it to make, if they do not exist. */
export function filesToCreate({ title, body = '', write_allowed, deny }: Job): string[] {
  const { blocks } = parseMarkdown(body);
  const sentences = [title, ...sentencesOf(blocks)];
  const listed = readFileList(blocks, NOTHING_TRACKED).filter(({ access }) => access === 'create');
  const isNamed = (path: string) => write_allowed.includes(escapeGlob(path));
  const told = new Set(listed.map(({ path }) => path));
  const doubtful = new Set<string>();
  for (const sentence of sentences) {
    // In "Create `a.ts`, which throws if the input is empty" the hedge is about the code.
    const [lead = ''] = wordsOf(sentence).split(/ [—–-] |\b(?:which|that|with)\b/i);
    const created = createdIn(sentence, isNamed);
    if (TAKES_AWAY.test(lead) || (created.length > 0 && HEDGES.test(lead)))
      for (const path of pathsIn(sentence)) doubtful.add(path);
    else for (const path of created) told.add(path);
  }
  const removed = body.match(/^\s*(git )?(rm|mv) .*/gm)?.flatMap(pathsIn) ?? [];
  const mayWrite = scopeMatcher({ allow: write_allowed, deny });
  return [...told].filter(
    (path) =>
      !/[*{]|\/$/.test(path) &&
      !doubtful.has(path) &&
      !removed.includes(path) &&
      !faultOfPath(path) &&
      mayWrite(path),
  );
}
