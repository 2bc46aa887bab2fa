import { itemsAfter, plain, type Block } from './blocks';

const KIND = 'function|def|class|type|interface|enum|const|constant|method|component|hook|helper|dataclass';
const NAME = String.raw`[A-Za-z_$][\w$]*`;
const DECLARATION = new RegExp(
  String.raw`^(?:(?:export|default|declare|abstract|async) )*(?:function|def|class|type|interface|enum|const) (${NAME})(?:$| ?[(<{=:[;]| extends)`,
);
const SIGNATURE = new RegExp(String.raw`^(?:async )?(${NAME}(?:\.${NAME})*)(?:<[^()]*>)?\(`);
const VALUE = new RegExp(String.raw`^(${NAME})(?:$|: \S| = |\[)`);
const NOT_DEFINED =
  /^(require|import|await|async|function|var|url|calc|feat|fix|chore|print|expect|fetch)$|^(window|document|console|JSON|Object|Promise|Math|os|sys|json)\./;

const LEADS = new RegExp(
  String.raw`^(?:[\s,+&/*_:]|\b(?:an?|the|and|new|also|exports?|exported|public|async|(?:${KIND})(?:e?s)?)\b)*$`,
  'i',
);
/** After a verb, the span is the subject of a remark, not a thing that is handed over. */
const FOLLOWS = new RegExp(
  String.raw`^[*_]*\s*(?:$|[,;.:(+&/—–→-]|=>|(?:and|in|from|exported|returning|returns|with|${KIND})\b)`,
  'i',
);
const WITHDRAWN =
  /\b(removed|deleted|dropped|renamed|optional(ly)?|no longer|if needed|or similar|e\.g\.|later)/i;
const NAMES_KIND = new RegExp(String.raw`\b(${KIND})(e?s)?\b`, 'i');

const isDistinctive = (name: string) => /[a-z\d][A-Z]|[A-Za-z\d]_[A-Za-z]/.test(name);

/** The name that a declaration or a signature such as `parse(text)` gives. */
export function declaredName(code: string): string | undefined {
  const name = (DECLARATION.exec(code) ?? SIGNATURE.exec(code))?.[1];
  return name === undefined || NOT_DEFINED.test(name) ? undefined : name;
}

/**
 * The code names that a line of loose prose hands over: spans that open a clause, and lists of them.
 * With `bare`, a name with no signature counts too, if it could not be a plain word.
 */
export function namesHandedOver(line: string, { bare }: { bare: boolean }): string[] {
  const spans: string[] = [];
  let prose = line.replace(/`([^`]+)`/g, (_, span: string) => `\`${spans.push(span.trim()) - 1}\``);
  // What stands in brackets only explains.
  prose = prose.replace(/\((?:[^()]|\([^()]*\))*\)/g, (aside) => (WITHDRAWN.test(aside) ? ' (removed)' : ''));
  return prose.split(/;|\.\s/).flatMap((clause, nth) => {
    const names: string[] = [];
    const pieces = WITHDRAWN.test(clause) ? [] : clause.split('`');
    for (let at = 1; at < pieces.length && LEADS.test(pieces[at - 1] ?? ''); at += 2) {
      const [before = '', number, after = ''] = pieces.slice(at - 1, at + 2);
      const span = spans[Number(number)] ?? '';
      const value = bare ? VALUE.exec(span)?.[1] : undefined;
      const hasKind = NAMES_KIND.test(`${before} ${/^\s*\w*/.exec(after)?.[0] ?? ''}`);
      const isClear = value && (hasKind || (isDistinctive(value) && (nth === 0 || /^[A-Z]/.test(value))));
      const name = declaredName(span) ?? (isClear ? value : undefined);
      if (!FOLLOWS.test(after)) return [];
      if (name) names.push(name);
    }
    return names;
  });
}

const LABEL = /(?:^|[*_(]|[—–.;-] )produces\)?[*_]{0,2}(?: \([^()]*\))?[*_]{0,2}\s?:[*_]{0,2}/im;
const NEXT_LABEL = /\*\*\w[^*\n]{0,60}(?::\*\*|\*\*:)|\bconsumes[*_]*:/i;

/** The names that a task's "Produces" clearly has it define. The rest of such a line is prose, and binds nobody. */
export function producedNames(blocks: readonly Block[]): string[] {
  const lines = blocks.flatMap(({ kind, text }, at) => {
    if (kind === 'code') return [];
    const label = LABEL.exec(text);
    if (!label && !/^produces$/i.test(plain(text))) return [];
    const [value = '', later] = label ? text.slice(label.index + label[0].length).split(NEXT_LABEL) : [];
    const items = value.trim() || later !== undefined ? [] : itemsAfter(blocks, at);
    const listed = items.filter((it) => it.kind === 'paragraph' && it.depth === items[0]?.depth);
    const end = listed.findIndex((it) => it.ticked !== undefined || /^\W*consumes\b/i.test(it.text));
    return [value, ...listed.slice(0, end < 0 ? undefined : end).map((it) => it.text)];
  });
  return [...new Set(lines.flatMap((line) => namesHandedOver(line.replace(/\s+/g, ' '), { bare: true })))];
}
