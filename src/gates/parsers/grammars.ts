import { inTurn, type Fault, type Parser, type Source } from './parser';
import { parseWith, type GrammarName } from './tree-sitter';

/** Sound code that a grammar does not know, and what stands in for it. The stand-in is never the longer. */
type Gap = [pattern: RegExp, standIn: string];

interface Grammar {
  name: GrammarName;
  files: RegExp;
  gaps: Gap[];
  /** The texts that a preprocessor can make of a file. */
  variants?: (text: string) => string[];
}

const blank = (text: string) => text.replace(/./g, ' ');

/** Every other character keeps its line and column. */
const bridge = (text: string, [pattern, standIn]: Gap) =>
  text.replace(pattern, (found) => standIn + blank(found.slice(standIn.length)));

function parserFor({ name, files, gaps, variants = (text) => [text] }: Grammar): Parser {
  async function findFault({ text }: Source): Promise<Fault | undefined> {
    const asWritten = await parseWith(name, text);
    if (!asWritten || asWritten.inconclusive) return asWritten;
    const faults = [];
    for (const variant of new Set(variants(gaps.reduce(bridge, text)))) {
      faults.push(variant === text ? asWritten : await parseWith(name, variant));
    }
    const fault = faults.find(Boolean);
    // A variant that fails alone may be one that is never built.
    return fault && { ...fault, inconclusive: faults.some((it) => !it || it.inconclusive) };
  }
  return { covers: ({ path }) => files.test(path), parse: inTurn(findFault) };
}

/** Keeps one branch of every `#if`, since a branch need not hold whole statements. */
function keepBranch(text: string, wanted: number): string {
  const open: { branch: number; kept: boolean }[] = [];
  const lines = text.split('\n').map((line) => {
    const directive = /^\s*#\s*(if|elif|else|endif)\b/.exec(line)?.[1];
    const inner = open.at(-1);
    if (directive === 'if') open.push({ branch: 0, kept: wanted === 0 });
    else if (!inner) return line;
    else if (directive === 'elif') inner.kept = wanted === ++inner.branch;
    else if (directive === 'else') inner.kept = wanted > inner.branch;
    else if (directive === 'endif') open.pop();
    else if (open.every((it) => it.kept)) return line;
    return blank(line);
  });
  return open.length > 0 ? text : lines.join('\n');
}

export const go = parserFor({
  name: 'go',
  files: /\.go$/i,
  gaps: [
    // new(1 + 2). A call such as new([]int) is left, as no other function takes a type.
    [/\bnew(?=\((?!\[|\*|<-|(?:map|chan|func|struct|interface)\b))/g, 'f'],
    // A method's own type parameters.
    [/(?=\[)(?<=^func \([^()\n]*\) \w+)\[(?:[^[\]\n]|\[[^[\]\n]*\])*\]/gm, ''],
  ],
});

export const rust = parserFor({
  name: 'rust',
  files: /\.rs$/i,
  gaps: [
    // A Cargo script's manifest.
    [/^(?:#!.*\n)?\s*(-{3,}).*\n[^]*?\1\n/g, ''],
    // Macros named like a keyword or a type, and tokens that only a macro can take.
    [/\b(?:try|str|bool|char|[iuf](?:8|16|32|64|128|size))(?=!\s*[([{])/g, 'm'],
    [/~|\$(?![\w(])/g, '+'],
    [/\bunsafe(?=\s+extern\s*(?:"[\w-]*"\s*)?\{)|\bsafe(?=\s+(?:fn|static)\b)|\bunsafe(?=\s+static\b)/g, ''],
    // An attribute where the grammar has none, as on a field in a pattern.
    [/#\[(?:cfg|cfg_attr|allow|expect)\((?:[^"[\]]|"[^"\n]*")*\)\]/g, ''],
    // Bounds on (), and on a struct with no fields.
    [/(?=\(\):)(?<=(?:\bwhere|,)\s+)\(\)/g, 'T'],
    [/(?=where\b)(?<=\bstruct \w+(?:<[^{};]*>)?\s+)[^{};]*(?=;)/g, ''],
  ],
});

export const java = parserFor({
  name: 'java',
  files: /\.java$/i,
  gaps: [
    [/(?<=\bimport )module(?= +\w)/g, ''],
    // A constructor's call to another, after other statements.
    [/(?<![.\w])(?:super|this)(?=\()/g, 'f'],
    // Qualified record patterns, and several patterns in one case.
    [/(?<=\b(?:case|instanceof) )(?:\w+\.)+(?=\w+\()/g, ''],
    [/(?<=\bcase )(?:[\w.]+(?: _|\([\w ,]*\)),\s*)+/g, ''],
    [/@[\w.]+(?= *\.\.\.)/g, ''],
  ],
});

export const csharp = parserFor({
  name: 'csharp',
  files: /\.cs$/i,
  gaps: [[/\ballows ref struct\b/g, 'I']],
  variants: (text) => [0, 1, 2, 3].map((branch) => keepBranch(text, branch)),
});

export const ruby = parserFor({
  name: 'ruby',
  files: /\.(rb|rake|gemspec|ru)$|(^|\/)(Gem|Rake)file$/i,
  // A call with no parentheses as the body of a one-line method.
  gaps: [[/(?<=^[ \t]*def [\w.?!]+(?:\(.*\))? = )[a-z_][\w.?!]* (?=["':@\w])/gm, '']],
});

export const php = parserFor({
  name: 'php',
  files: /(?<!\.blade)\.php$/i,
  gaps: [
    // A constant named like a type.
    [/\b(?<=\bconst\s+)\w+(?=\s*=)/g, 'C'],
    [/\(void\)/g, ''],
    [/\bclone(?=\()/g, 'f'],
    // Modifiers of a constructor's parameter.
    [/\bfinal(?= +(?:public|protected|private|readonly)\b)|\b(?:public|protected)(?= +\w+\(set\))/g, ''],
    [/(?<=\b(?:public|protected|private))\(set\)/g, ''],
  ],
});
