import type { Fault, Source } from './parsers/parser';

interface Literal {
  kind: 'string' | 'comment';
  start: number;
  end: number;
}

interface Family {
  files: RegExp;
  /** What can span lines, beside triple quotes and block comments. */
  strings: RegExp[];
}

const TRIPLE_QUOTED = /(?<quotes>"{3,}|''')[^]*?\k<quotes>/;
const DOUBLE_QUOTED = /"[^"\\]*(?:\\[^][^"\\]*)*"/;
const SINGLE_QUOTED = /(?<!\$)'[^'\\]*(?:\\[^][^'\\]*)*'/;
const HEREDOC = /<<[-~<]?(?: *['"\\]| (?=[A-Z]))?(?<word>[A-Za-z_]\w*)[^]*?^[ \t]*\k<word>(?!\w)(?=[;,)]|$)/;
const COMMENT =
  /(?<![^\s({])\/\*[^]*?\*\/|^=(?:begin|pod|head1)\b[^]*?^=(?:end|cut)\b|<!--[^]*?-->|\{-\s[^]*?-\}/;

/** Read only so that a quote within them opens nothing. */
const ON_ONE_LINE = [
  /\\.|(?<!\S)#(?![[!]).*|(?<!:)\/\/.*/,
  /(?<=[(,=:!&|~] ?)\/[^*/\n][^\\/\n]*(?:\\.[^\\/\n]*)*\//,
  /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'(?:\\.|")'|(?<![&<\w])'[^'\\\n]*(?:\\.[^'\\\n]*)*'/,
];

const SHELL: Family = {
  files: /\.((ba|z|k)?sh|fish|bats)$|(^|\/)Dockerfile$/i,
  strings: [HEREDOC, DOUBLE_QUOTED, /'[^']*'/],
};

const FAMILIES: Family[] = [
  SHELL,
  { files: /\.([cm]?[jt]s|[jt]sx|vue|svelte)$/i, strings: [/`[^`\\]*(?:\\[^][^`\\]*)*`/] },
  { files: /\.go$/i, strings: [/`[^`]*`/] },
  { files: /\.rs$/i, strings: [/\b[bc]?r(?<hashes>#*)"[^]*?"\k<hashes>/, DOUBLE_QUOTED] },
  { files: /\.(cs|fs)$/i, strings: [/@\$?"[^"]*(?:""[^"]*)*"/] },
  { files: /\.(c|cc|cpp|cxx|h|hh|hpp|mm?)$/i, strings: [/R"(?<tag>\w*)\([^]*?\)\k<tag>"/] },
  {
    files: /\.(rb|rake|gemspec|ru|php|p[lm]|tf|hcl|sql|r|exs?)$|(^|\/)(Gem|Rake)file$/i,
    strings: [
      HEREDOC,
      /^__(?:END|DATA)__$[^]*|%[qQ]?\{[^{}]*\}|%[qQ]\([^()]*\)/,
      DOUBLE_QUOTED,
      SINGLE_QUOTED,
    ],
  },
  { files: /\.lua$/i, strings: [/\[(?<level>=*)\[[^]*?\]\k<level>\]/] },
  {
    files:
      /\.(py[iw]?|java|kts?|scala|groovy|gradle|swift|dart|zig|hs|toml|ya?ml|jsonc?|s?css|less|proto|graphql)$/i,
    strings: [],
  },
];

const familyOf = ({ path, text }: Source) =>
  FAMILIES.find(({ files }) => files.test(path)) ?? (text.startsWith('#!') ? SHELL : undefined);

const isCode = (source: Source): boolean => familyOf(source) !== undefined;

/** Strings and block comments, found without a parser, since the file may be broken or in a language that has none. */
function findLiterals(source: Source): Literal[] {
  const family = familyOf(source);
  if (!family) return [];
  const anyOf = (patterns: RegExp[]) => patterns.map((pattern) => pattern.source).join('|');
  const strings = anyOf([TRIPLE_QUOTED, ...family.strings]);
  const token = new RegExp(`^\`{3}.*|(?<comment>${COMMENT.source})|${strings}|${anyOf(ON_ONE_LINE)}`, 'gm');
  return Array.from(source.text.matchAll(token))
    .filter(([found]) => found.includes('\n'))
    .map(({ 0: found, index, groups }) => ({
      kind: groups?.comment ? 'comment' : 'string',
      start: index,
      end: index + found.length,
    }));
}

const CONFLICT_MARKER = /^(<{7}|>{7})( |$)/;
const FENCE = /^(`{3,}|~{3,})[\w+#.:/ -]*$/;
const MARKDOWN = /\.(md[cx]?|markdown|[qr]md)$/i;
const PROSE_OR_TEMPLATE = /\.(txt|rst|adoc|prompt|snap|golden|j2|jinja2?|hbs|mustache|te?mpl|tpl|template)$/i;

const WRAPPED = 'The file is wrapped in a Markdown code fence. Remove the ``` lines.';
const FENCE_IN_CODE = 'This is a Markdown code fence. Remove it, and any prose around the code.';
const MARKER = 'This is a merge conflict marker. Resolve the conflict, or indent it if it is an example.';

/**
 * What a merge or a chat answer leaves in a file of any language. A parser is not enough: it skips markers in
 * a comment, and reads a fenced file as template literals.
 */
export function findDebris(source: Source): Fault[] {
  const { path, text } = source;
  const lines = text.split('\n');
  const isMarkdown = MARKDOWN.test(path);
  const mayStartFenced = isMarkdown || PROSE_OR_TEMPLATE.test(path);
  const first = lines.findIndex((line) => line.trim());
  const faults: Fault[] = [];

  let literals: ReturnType<typeof findLiterals> | undefined;
  const literalAt = (offset: number) =>
    (literals ??= findLiterals(source)).find(({ start, end }) => start < offset && offset < end)?.kind;

  let inExample = false;
  let offset = 0;
  for (const [at, whole] of lines.entries()) {
    const [line, place] = [whole.trimEnd(), { line: at + 1, column: 1 }];
    if (isMarkdown && FENCE.test(line)) inExample = !inExample;
    if (at === first && !mayStartFenced && line.startsWith('```'))
      faults.push({ message: WRAPPED, ...place });
    else if (line.startsWith('```') && FENCE.test(line) && !mayStartFenced && isCode(source)) {
      if (!literalAt(offset)) faults.push({ message: FENCE_IN_CODE, ...place });
    } else if (!inExample && CONFLICT_MARKER.test(line)) {
      // In a string it may be a test's sample or a real conflict.
      faults.push({ message: MARKER, ...place, inconclusive: literalAt(offset) === 'string' });
    }
    offset += whole.length + 1;
  }
  return faults;
}
