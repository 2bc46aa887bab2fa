import { parseMarkdown, plain, type Block } from '../markdown/blocks';
import { declaredName, namesHandedOver } from '../markdown/code-names';

const ASIDE = /\b(examples?|usage|raises|throws|errors|see also|calls|uses|depend\w*|future|deprecated)\b/i;
const DECLARES = /^(export (?!default)|(async )?def |class )/;

function namesIn({ kind, text, depth, cells, header }: Block): string[] {
  if (kind === 'code') {
    const lines = text.split('\n').filter((line) => DECLARES.test(line));
    return lines.flatMap((line) => declaredName(line) ?? []);
  }
  if (kind === 'heading' && !text.includes('`')) return [declaredName(text) ?? []].flat();
  if (kind === 'row') return header ? namesHandedOver(cells?.[0] ?? '', { bare: false }) : [];
  const [opening = ''] = /^(?:`[^`]*`|[^`;.])*/.exec(text) ?? [];
  return kind === 'heading' || depth <= 1 ? namesHandedOver(opening, { bare: false }) : [];
}

/** The one file whose path, or its end, or whose dotted module name the text has. */
function fileNamed(text: string, files: readonly string[]): string | undefined {
  const words = (text.match(/[\w./-]*\w/g) ?? []).filter((word) => /[./]/.test(word));
  const endings = words.flatMap((word) => [word.replace(/^\.\//, ''), `${word.replaceAll('.', '/')}.py`]);
  const named = files.filter((file) => endings.some((ending) => `/${file}`.endsWith(`/${ending}`)));
  return named.length === 1 ? named[0] : undefined;
}

/** The functions, classes and types that an API spec in Markdown declares, each with the file that it puts them in. */
export function apiNames(spec: string, files: readonly string[]): { name: string; file?: string }[] {
  let headings: { depth: number; file?: string; isAside: boolean }[] = [];
  let followsAside = false;
  return parseMarkdown(spec).blocks.flatMap((block) => {
    const { kind, depth, text } = block;
    const isAside = ASIDE.test(text.replace(/`[^`]*`|\S+[./]\w\S*/g, ''));
    if (kind === 'heading') {
      headings = [
        ...headings.filter((it) => it.depth < depth),
        { depth, file: fileNamed(text, files), isAside },
      ];
      followsAside = false;
    } else if (kind === 'paragraph' && depth === 0) {
      followsAside = isAside && !text.startsWith('`') && (text.length < 40 || plain(text).endsWith(':'));
    }
    if (followsAside || headings.some((it) => it.isAside)) return [];
    const comment = kind === 'code' ? /^(#|\/\/).*/.exec(text)?.[0] : undefined;
    const file = (comment && fileNamed(comment, files)) ?? headings.findLast((it) => it.file)?.file;
    return namesIn(block).map((name) => ({ name, file }));
  });
}
