import type { File, Node } from '@babel/types';
import type { Import } from './module';

export interface Visit {
  node: Node;
  parent?: Visit;
  /** The field of the parent that holds the node. */
  key: string;
}

const isNode = (value: unknown): value is Node =>
  typeof value === 'object' && value !== null && 'type' in value;

/** With its own stack, so that deep nesting cannot overflow the real one. */
export function* walk(root: Node): Generator<Visit> {
  const stack: Visit[] = [{ node: root, key: '' }];
  for (let parent; (parent = stack.pop());) {
    yield parent;
    for (const [key, value] of Object.entries(parent.node).reverse() as [string, unknown][]) {
      if (typeof value !== 'object' || key.endsWith('Comments')) continue;
      for (const node of Array.isArray(value) ? (value.toReversed() as unknown[]) : [value])
        if (isNode(node)) stack.push({ node, parent, key });
    }
  }
}

export function nameOf(node: Node | null | undefined): string | undefined {
  if (node?.type === 'Identifier') return node.name;
  return node?.type === 'StringLiteral' ? node.value : undefined;
}

/** The name of a property or method, unless it is computed at run time. */
export function keyOf(node: Node): string | undefined {
  const key = 'key' in node ? node.key : node.type === 'MemberExpression' ? node.property : undefined;
  return 'computed' in node && node.computed && key?.type !== 'StringLiteral' ? undefined : nameOf(key);
}

/** `a.b.c` for such an expression, and otherwise an empty string. */
export function dotted(node: Node): string {
  if (node.type === 'Identifier') return node.name;
  return node.type === 'MemberExpression' ? `${dotted(node.object)}.${keyOf(node) ?? ''}` : '';
}

/** The names that a declaration or a pattern binds, each with its own node. */
export function bindingsOf(node: Node | null | undefined): [string, Node][] {
  if (!node) return [];
  if (node.type === 'Identifier') return [[node.name, node]];
  if (node.type === 'VariableDeclaration') return node.declarations.flatMap(bindingsOf);
  if (node.type === 'ObjectPattern') return node.properties.flatMap(bindingsOf);
  if (node.type === 'ArrayPattern') return node.elements.flatMap(bindingsOf);
  if (node.type === 'ObjectProperty') return bindingsOf(node.value);
  if (node.type === 'AssignmentPattern') return bindingsOf(node.left);
  if (node.type === 'RestElement') return bindingsOf(node.argument);
  if (node.type === 'TSQualifiedName') return bindingsOf(node.left);
  return 'id' in node ? bindingsOf(node.id).map(([name]) => [name, node]) : [];
}

export const lineOf = (node: Node): number => node.loc?.start.line ?? 1;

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

export function importsOf(file: File): Import[] {
  const imports: Import[] = [];
  const mocked = new Set<string | undefined>();
  const silenced = (file.comments ?? []).flatMap(({ value, loc }) =>
    /@ts-(ignore|expect-error)|\$Flow/.test(value) && loc ? loc.end.line + 1 : [],
  );
  for (const visit of walk(file.program)) {
    const { node } = visit;
    if (node.type === 'CallExpression' && /^(jest|vi)\.\w*mock/i.test(dotted(node.callee)))
      mocked.add(nameOf(node.arguments[0]));
    const found = importAt(visit);
    if (!found) continue;
    const line = lineOf(node);
    const isSilenced = silenced.some((at) => at >= line && at <= (node.loc?.end.line ?? line));
    imports.push({ ...found, line, optional: isSilenced || mayFail(visit) });
  }
  return imports.map((it) => (mocked.has(it.specifier) ? { ...it, optional: true } : it));
}
