import type { Class, Comment, File, Function as FunctionNode, Node } from '@babel/types';
import { clip, oneLine } from '../../base/text';
import { dotted, keyOf, lineOf } from './javascript-tree';
import { LEFT_TO_DO, MAX_SIGNATURE, TRACES, type Definition } from './module';

const MARKED = new RegExp(TRACES);
const UNFINISHED = new RegExp(LEFT_TO_DO, 'i');
const FOR_SUBCLASSES = /subclass|overrid|abstract|derived/i;
const DUMMY_RETURN = /^return\s*(null|undefined|true|false|-?\d|''|""|\[\]|\{\})?(\s+as\b.*)?;?$/;

const isFunction = (node: Node): node is FunctionNode =>
  /^(Function(Declaration|Expression)|ArrowFunctionExpression|(Class|Object)Method)$/.test(node.type);
const isClass = (node: Node): node is Class => /^Class(Declaration|Expression)$/.test(node.type);

/** What a variable, property or assignment holds. */
function valueOf(node: Node): Node {
  if (node.type === 'VariableDeclarator') return node.init ?? node;
  if (node.type === 'AssignmentExpression') return node.right;
  return node.type === 'ClassProperty' || node.type === 'ObjectProperty' ? (node.value ?? node) : node;
}

const publicMembers = (node: Class) =>
  node.body.body.filter((it) => keyOf(it) && !('accessibility' in it && it.accessibility === 'private'));

/** Reads the declarations of one file. */
export class Declarations {
  private readonly comments: Comment[];

  constructor(
    file: File,
    private readonly text: string,
  ) {
    this.comments = file.comments ?? [];
  }

  /** The declaration without its bodies and comments. */
  signature(node: Node): string {
    const value = valueOf(node);
    const body = isFunction(value) || isClass(value) ? value.body : undefined;
    const isData = value !== node && !body && this.source(value).length > 60;
    const end = body?.start ?? (isData ? value.start : node.end) ?? 0;
    const head = this.text
      .slice(node.start ?? 0, Math.min(end, (node.start ?? 0) + 2000))
      .replace(/\/\*[^]*?\*\/|(?<=\s)\/\/.*/g, '')
      .replace(/\s*(=>?|;)?\s*$/, '');
    const members = isClass(value) ? publicMembers(value).map((it) => this.signature(it)) : [];
    return clip(oneLine(members.length > 0 ? `${head} { ${members.join('; ')} }` : head), MAX_SIGNATURE);
  }

  /** Nothing unless it is a function or a class. A marker may stand above `statement`. */
  definitions(name: string, node: Node, statement: Node, isPublic: boolean): Definition[] {
    const value = valueOf(node);
    if (!isFunction(value) && !isClass(value) && value.type !== 'TSDeclareFunction') return [];
    const describe = (it: Node) => ({ line: lineOf(it), placeholder: this.isPlaceholder(valueOf(it)) });
    const above = [statement, node].flatMap((it) => it.leadingComments ?? []);
    const traced = above.some((comment) => MARKED.test(comment.value));
    if (!isClass(value)) return [{ name, ...describe(node), isPublic, traced, bases: [] }];
    const bases = value.superClass ? [dotted(value.superClass).replace(/.*\./, '')] : [];
    const members = publicMembers(value).filter(
      (it) => isFunction(valueOf(it)) || it.type === 'TSDeclareMethod',
    );
    return [
      { name, ...describe(node), isPublic, traced, bases },
      ...members.map((it) => ({
        name: `${name}.${keyOf(it) ?? ''}`,
        ...describe(it),
        isPublic: false,
        traced,
        bases: [],
      })),
    ];
  }

  private source(node: Node): string {
    return this.text.slice(node.start ?? 0, node.end ?? 0);
  }

  private isPlaceholder(node: Node): boolean {
    if (!isFunction(node) || node.body.type !== 'BlockStatement') return false;
    const { body, start, end } = node.body;
    const statements = body.filter((it) => !/^(void \w+|super\([^()]*\));?$/.test(this.source(it)));
    const [only, ...others] = statements.map((it) => this.source(it));
    if (others.length > 0) return false;
    if (only?.startsWith('throw'))
      return !FOR_SUBCLASSES.test(only) && (UNFINISHED.test(only) || /NotImplemented/.test(only));
    if (only !== undefined && !DUMMY_RETURN.test(only)) return false;
    const inside = this.comments.filter((it) => (it.start ?? 0) > (start ?? 0) && (it.end ?? 0) < (end ?? 0));
    if (inside.length > 0) return inside.some((it) => UNFINISHED.test(it.value));
    return only === undefined && keyOf(node) !== 'constructor';
  }
}
