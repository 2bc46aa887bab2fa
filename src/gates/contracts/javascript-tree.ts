import type { ParserPlugin } from '@babel/parser';
import type { File, Node } from '@babel/types';

type Parse = typeof import('@babel/parser').parse;

/** Forgiving, since the syntax gate has already judged the file. */
export function parseTree(parse: Parse, path: string, text: string): File | undefined {
  const plugins: ParserPlugin[] = ['decoratorAutoAccessors', 'deprecatedImportAssert', 'exportDefaultFrom'];
  plugins.push(/tsx?$/.test(path) ? 'typescript' : 'flow');
  if (!path.endsWith('ts')) plugins.push('jsx');
  for (const decorators of ['decorators-legacy', 'decorators'] as const) {
    try {
      return parse(text, {
        sourceType: 'unambiguous',
        errorRecovery: true,
        plugins: [...plugins, decorators],
      });
    } catch {
      continue;
    }
  }
  return undefined;
}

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
