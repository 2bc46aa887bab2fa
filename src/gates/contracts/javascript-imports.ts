import type { File, Node } from '@babel/types';
import { dotted, keyOf, lineOf, nameOf, type Visit } from './javascript-tree';
import type { Import } from './module';

/** The module that `require('x')` or `import('x')` loads. */
export function loadedBy(node: Node): string | undefined {
  if (node.type !== 'CallExpression' || node.arguments[0]?.type !== 'StringLiteral') return undefined;
  const loads = node.callee.type === 'Import' || dotted(node.callee) === 'require';
  return loads ? node.arguments[0].value : undefined;
}

function importedName(node: Node): string[] {
  if (node.type === 'ImportSpecifier') return [nameOf(node.imported) ?? ''];
  if (node.type === 'ExportSpecifier') return [nameOf(node.local) ?? ''];
  return /DefaultSpecifier$/.test(node.type) ? ['default'] : [];
}

/** `const { a, b = 1 } = require('x')` needs only `a`. */
function destructured({ node, parent }: Visit): string[] {
  const isPromise = node.type === 'CallExpression' && node.callee.type === 'Import';
  if (isPromise !== (parent?.node.type === 'AwaitExpression')) return [];
  const holder = isPromise ? parent?.parent?.node : parent?.node;
  if (holder?.type !== 'VariableDeclarator' || holder.id.type !== 'ObjectPattern') return [];
  return holder.id.properties.flatMap((it) =>
    it.type === 'ObjectProperty' && it.value.type !== 'AssignmentPattern' ? (keyOf(it) ?? []) : [],
  );
}

function mayFail(visit: Visit): boolean {
  for (let at: Visit | undefined = visit; at; at = at.parent) {
    const { node, key, parent } = at;
    if (key === 'block' && parent?.node.type === 'TryStatement' && parent.node.handler) return true;
    if (node.type === 'CallExpression' && /(^|\.)(catch|throws|rejects|expect)$/.test(dotted(node.callee)))
      return true;
    // A bundle brings its own `require`.
    if ('params' in node && node.params.some((it) => nameOf(it) === 'require')) return true;
  }
  return false;
}

function importAt(visit: Visit): Pick<Import, 'specifier' | 'names'> | undefined {
  const { node } = visit;
  if ('source' in node && node.source?.type === 'StringLiteral') {
    const specifiers: Node[] = ('specifiers' in node ? node.specifiers : undefined) ?? [];
    return { specifier: node.source.value, names: specifiers.flatMap(importedName) };
  }
  if (node.type === 'TSExternalModuleReference') return { specifier: node.expression.value, names: [] };
  const specifier = loadedBy(node);
  return specifier === undefined ? undefined : { specifier, names: destructured(visit) };
}

/** Collects a file's imports from the visits to its nodes. */
export function importCollector(file: File) {
  const imports: Import[] = [];
  const mocked = new Set<string | undefined>();
  const silenced = (file.comments ?? []).flatMap(({ value, loc }) =>
    /@ts-(ignore|expect-error)|\$Flow/.test(value) && loc ? loc.end.line + 1 : [],
  );
  return {
    visit(visit: Visit): void {
      const { node } = visit;
      if (node.type === 'CallExpression' && /^(jest|vi)\.\w*mock/i.test(dotted(node.callee)))
        mocked.add(nameOf(node.arguments[0]));
      const found = importAt(visit);
      if (!found) return;
      const line = lineOf(node);
      const isSilenced = silenced.some((at) => at >= line && at <= (node.loc?.end.line ?? line));
      imports.push({ ...found, line, optional: isSilenced || mayFail(visit) });
    },
    finish: (): Import[] => imports.map((it) => (mocked.has(it.specifier) ? { ...it, optional: true } : it)),
  };
}
