import { plain, sourceOf, splitBefore, withoutSections, type Block, type MarkdownDocument } from './blocks';
import { commandsOf, commitMessageOf, isCommandBlock, isGit, type ShellCommand } from './shell';

const BANNER =
  /^for (claude|codex|agent\w*( workers)?)\s*:|^required sub-skill|^(required: )?use superpowers:/i;

/** Sections that tell the plan's executor how to run the plan or deliver its result. */
export const HAND_OFF =
  /^(execution (hand-?off|options?|choice|approach|mode)|hand-?off$|how to execute|self[- ]review|pr (and|&) review|(open|create) (a |the )?(pr|pull request)$)/i;

export const STEP_LABEL = /^step\s+\w{1,4}(\.\d+)?\s*[:.)—–-]*\s*/i;
const DELIVERS = /^(final |git |stage and )?(commit|push)\b|^(open|create) (a |the )?(pr|pull request)\b/i;

/** Titles that can mean nothing else, unlike "Commit the transaction" or "Push the event". */
const ONLY_DELIVERS =
  /^(final |git |stage and )?(commit|push)(( (all|any|the|your|this))*( (changes?|work|fix(es|ups)|release|it|everything|task|branch|message))?( and (push|open.{0,30}))?)\s*($|[.,:(—]|if\b|with (the )?message\b)/i;

export const isDeliveryTitle = (title: string): boolean =>
  ONLY_DELIVERS.test(title) || /^(push and )?(open|create) (a |the )?(pr|pull request)$/i.test(title);

const GIVEN_MESSAGE =
  /\bcommit(?: message| with(?: the)?(?: message)?| as)?[\s*:(—]+(?:`(?!git )([^`]+ [^`]+)`|"([^"]+)")/i;
const TRAILING_COMMIT =
  /(?:(?<=[.;]|\.\*\*) +(?:\*\*step \d+: )?commit(?: release)?(?:\.?\**|,.*| \([^`()]*\)\.?|[\s*:(]+`[^`]+`\)?\.?)|(?<=\w),? (?:and|then) commit\.?(?=\**))(?=\**$)/i;

const isStep = (block: Block) =>
  block.kind === 'heading' ||
  (block.kind === 'paragraph' &&
    (block.ticked !== undefined ||
      STEP_LABEL.test(plain(block.text)) ||
      (block.depth <= 1 && DELIVERS.test(plain(block.text)))));

export const isBanner = (block: Block): boolean =>
  block.kind === 'paragraph' && BANNER.test(plain(block.text));

const isDelivery = (command: ShellCommand) =>
  isGit(command, 'add', 'commit', 'push') || command.words.slice(0, 2).join(' ') === 'gh pr';

/** A task as its implementer should see it. */
export interface Instructions {
  body: string;
  commitMessage?: string;
  /** The blocks that are about the work. */
  work: Block[];
  /** The commands of the steps that commit it. */
  delivery: ShellCommand[];
}

/** Takes out what a task says to the plan's executor, since Shardyard does the committing. */
export function separateDirections(document: MarkdownDocument, blocks: readonly Block[]): Instructions {
  const result: Instructions = { body: '', work: [], delivery: [] };
  const messages: (string | undefined)[] = [];
  const edited = new Map<number, string>();

  for (const step of splitSteps(withoutHandOff(blocks))) {
    const title = plain(step[0]?.text ?? '').replace(STEP_LABEL, '');
    const commits = step.some((block) => commandsOf(block).some(isDelivery));
    const hasMessage = step.some((block) => /^\w+(\(.*\))?!?: /.test(block.text) && block.kind === 'code');
    const onlyDelivers = ONLY_DELIVERS.test(title) || (DELIVERS.test(title) && (commits || hasMessage));
    const alsoDelivers = onlyDelivers || /\b(commit|push)\b/i.test(title.split('\n')[0] ?? '');

    for (const [at, block] of step.entries()) {
      const commands = commandsOf(block);
      const isTyped = isCommandBlock(block);
      // Elsewhere git may be the subject of the work, as when a step builds a fixture repository.
      const isOwn =
        !commands.some((it) => isGit(it, 'init')) && commands.some((it) => isGit(it, 'commit', 'push'));
      const delivers =
        commands.some(isDelivery) && (alsoDelivers || (isOwn && (isTyped || /^run\b/i.test(block.text))));
      if (delivers) result.delivery.push(...commands);
      if (delivers) messages.push(...commands.map(commitMessageOf));
      const source = sourceOf(document, [block]);

      if (isTyped && delivers) {
        const rest = withoutDelivery(block.text, commands);
        if (rest) edited.set(block.start, withCode(source, block, rest));
        if (rest) result.work.push({ ...block, text: rest });
      } else if (isTyped && onlyDelivers && isMessage(block, step[at - 1])) {
        messages.push(block.text.trim());
      } else if (block.kind === 'code') {
        result.work.push(block);
      } else if (
        onlyDelivers &&
        (at === 0 || delivers || /^(run|expected|(commit )?message):/i.test(plain(block.text)))
      ) {
        messages.push(givenMessage(at === 0 ? block.text : block.text.replace(/^\W*message/i, 'commit')));
      } else if (!delivers || !commands.every(isDelivery)) {
        const clause = source.length < 5000 ? TRAILING_COMMIT.exec(source) : null;
        if (clause) messages.push(givenMessage(clause[0]));
        if (clause) edited.set(block.start, source.replace(TRAILING_COMMIT, '').replace(/;$/, '.'));
        result.work.push(block);
      }
    }
  }

  while (result.work.at(-1)?.kind === 'rule') result.work.pop();
  result.body = sourceOf(document, result.work, edited);
  result.commitMessage = [...new Set(messages.filter(Boolean))].join('\n\n') || undefined;
  return result;
}

export const splitSteps = (blocks: readonly Block[]): Block[][] => splitBefore(blocks, isStep);

const withoutHandOff = (blocks: readonly Block[]) =>
  withoutSections(blocks, (title) => HAND_OFF.test(title)).filter((block) => !isBanner(block));

const isMessage = ({ language, text }: Block, previous?: Block) =>
  /^\w+(\(.*\))?!?: /.test(text) ||
  ((!language || language === 'text') && /commit|message/i.test(previous?.text ?? '') && /^[A-Z]/.test(text));

function givenMessage(text: string): string | undefined {
  const [, ticked, quoted] =
    GIVEN_MESSAGE.exec(text) ?? /\bcommit(?: message)?\**:\**\s+([^`\n]+ [^`\n]*[^`*\n])$/i.exec(text) ?? [];
  return (ticked ?? quoted)?.replace(/\s*\n\s*/g, ' ');
}

function withoutDelivery(script: string, commands: ShellCommand[]): string {
  if (commands.every((command) => isDelivery(command) || command.words[0] === 'cd')) return '';
  const cut = (text: string, { start, end }: ShellCommand) => {
    const before = text.slice(0, start).replace(/ *(&&|;)? *$/, '');
    const endsLine = text[end - 1] === '\n' && before !== '' && !before.endsWith('\n');
    return before + (endsLine ? '\n' : '') + text.slice(end);
  };
  return commands.filter(isDelivery).reduceRight(cut, script).trimEnd();
}

/** The source of a code block with other code in it. */
function withCode(source: string, block: Block, code: string): string {
  const lines = source.split('\n');
  const indent = /^[\s>]*/.exec(source)?.[0] ?? '';
  const inner = code.split('\n').map((line) => indent + line);
  return (block.language === undefined ? inner : [lines[0], ...inner, lines.at(-1)]).join('\n');
}
