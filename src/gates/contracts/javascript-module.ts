import type { File, Node, Statement } from '@babel/types';
import { Declarations } from './javascript-definitions';
import {
  bindingsOf,
  dotted,
  importsOf,
  keyOf,
  lineOf,
  loadedBy,
  nameOf,
  walk,
  type Visit,
} from './javascript-tree';
import type { Module } from './module';

const JSDOC_TYPE = /@(?:typedef|callback)\b[^@]*/g;
const WORD = /[\w$]+/g;
const MAX_NAMING_STRING = 200;

class ModuleReader {
  private readonly module: Module = {
    exports: new Map(),
    stars: [],
    open: false,
    imports: [],
    definitions: [],
    declared: new Set(),
  };
  private readonly declarations: Declarations;
  /** What the file declares at its top level. A name has several declarations when it is overloaded. */
  private readonly locals = new Map<string, { node: Node; statement: Node }[]>();
  private readonly exportedLocals = new Set<string>();

  constructor(
    private readonly file: File,
    private readonly path: string,
    text: string,
  ) {
    this.declarations = new Declarations(file, text);
  }

  read(): Module {
    const { module, file, path } = this;
    const { body, sourceType } = file.program;
    for (const statement of body) {
      const declaration = 'declaration' in statement ? statement.declaration : statement;
      for (const [name, node] of declaration?.type === 'Identifier' ? [] : bindingsOf(declaration))
        this.locals.set(name, [...(this.locals.get(name) ?? []), { node, statement }]);
    }
    for (const statement of body) this.readExport(statement);
    for (const visit of walk(file.program)) {
      this.readCommonJs(visit);
      for (const name of declaredAt(visit)) module.declared.add(name);
    }
    module.imports = importsOf(file);

    for (const [name, declarations] of this.locals) {
      for (const { node, statement } of declarations)
        this.define(name, node, statement, this.exportedLocals.has(name));
    }
    const isTypeScript = /tsx?$/.test(path);
    // A script may set globals, or reach its exports through `this`.
    if (sourceType === 'script' && module.exports.size === 0 && !isTypeScript) module.open = true;
    const isDeclaration = /\.d\.[cm]?ts$/.test(path);
    if (isDeclaration) {
      if (sourceType === 'script') module.open = true;
      this.allow(['default', ...this.locals.keys()]);
    }
    for (const { value } of isTypeScript ? [] : (file.comments ?? []))
      this.allow(value.match(JSDOC_TYPE)?.join(' ').match(WORD) ?? []);
    return module;
  }

  private allow(names: string[]): void {
    for (const name of names) if (!this.module.exports.has(name)) this.module.exports.set(name, '');
  }

  private define(name: string, node: Node, statement: Node, isPublic: boolean): void {
    this.module.definitions.push(...this.declarations.definitions(name, node, statement, isPublic));
  }

  /** `value` is the name of a local, or the code itself. */
  private export(name: string, value: Node | string, statement: Node): void {
    const { exports } = this.module;
    const local = typeof value === 'string' ? value : localIn(value);
    const node = typeof value === 'string' || local ? this.locals.get(local ?? '')?.[0]?.node : value;
    if (local) this.exportedLocals.add(local);
    else if (node) this.define(name, node, statement, true);
    const signature = node ? this.declarations.signature(node) : name;
    exports.set(name, local === name || signature.includes(name) ? signature : `${name}: ${signature}`);
  }

  private star(specifier: string, node: Node): void {
    this.module.stars.push({ specifier, names: [], line: lineOf(node), optional: false });
  }

  private readExport(statement: Statement): void {
    if (statement.type === 'ExportAllDeclaration') this.star(statement.source.value, statement);
    if (/^(TSExportAssignment|Declare(Export|Module))/.test(statement.type)) this.module.open = true;
    if (statement.type === 'TSImportEqualsDeclaration' && statement.isExport)
      this.export(statement.id.name, statement.id.name, statement);
    if (statement.type === 'ExportDefaultDeclaration') {
      const { declaration } = statement;
      this.export('default', bindingsOf(declaration)[0]?.[0] ?? declaration, statement);
    }
    if (statement.type !== 'ExportNamedDeclaration') return;
    for (const [name] of bindingsOf(statement.declaration)) this.export(name, name, statement);
    for (const specifier of statement.specifiers) {
      const name = nameOf(specifier.exported) ?? '';
      if (specifier.type === 'ExportSpecifier' && !statement.source)
        this.export(name, specifier.local.name, statement);
      else this.module.exports.set(name, name);
    }
  }

  /** Only plain assignments can be read. Any other use of `exports` or `module` may add names. */
  private readCommonJs(visit: Visit): void {
    const { node, key, parent } = visit;
    if (node.type !== 'Identifier' || !parent || key === 'property' || key === 'key') return;
    if (node.name !== 'exports' && node.name !== 'module') return;
    if (this.file.program.sourceType === 'module' && key !== 'object') return;
    let at = visit;
    if (node.name === 'module') {
      const isHarmless = /^(Binary|Unary)Expression$/.test(parent.node.type) || key === 'object';
      if (dotted(parent.node) === 'module.exports') at = parent;
      else if (isHarmless) return;
    }
    this.allow(['default']);
    const call = at.parent?.node;
    const isDefining = call?.type === 'CallExpression' && dotted(call.callee) === 'Object.defineProperty';
    if (isDefining && call.arguments[1]?.type === 'StringLiteral') {
      const { value } = call.arguments[1];
      this.module.exports.set(value, value === '__esModule' ? '' : value);
      return;
    }
    const member = at.key === 'object' ? at.parent : undefined;
    const name = member && keyOf(member.node);
    const assignment = (member ?? at).key === 'left' ? (member ?? at).parent : undefined;
    const statement = assignment?.parent?.node;
    if (assignment?.node.type !== 'AssignmentExpression' || !statement) this.module.open ||= !name;
    else if (name) this.export(name, assignment.node, statement);
    else if (member || statement.type !== 'ExpressionStatement') this.module.open = true;
    else this.exportAll(assignment.node.right, statement);
  }

  private exportAll(value: Node, statement: Node): void {
    const loaded = loadedBy(value);
    if (loaded !== undefined) {
      this.star(loaded, value);
    } else if (value.type === 'ObjectExpression') {
      for (const property of value.properties) {
        const name = keyOf(property);
        if (name) this.export(name, property, property);
        else if (property.type === 'SpreadElement' && loadedBy(property.argument))
          this.exportAll(property.argument, statement);
        else this.module.open = true;
      }
    } else {
      this.module.open = true;
      this.export('default', value, statement);
    }
  }
}

/** `b` in `b`, `{ a: b }` and `exports.a = b`. */
function localIn(node: Node): string | undefined {
  const value =
    node.type === 'ObjectProperty' ? node.value : node.type === 'AssignmentExpression' ? node.right : node;
  return value.type === 'Identifier' ? value.name : undefined;
}

function declaredAt({ node, key, parent }: Visit): string[] {
  if (node.type === 'StringLiteral' || node.type === 'TemplateElement') {
    const text = node.type === 'StringLiteral' ? node.value : node.value.raw;
    // A sentence, such as a test's title, defines nothing.
    const isCode = /^\S*$|\b(create|function)\b/i.test(text.slice(0, MAX_NAMING_STRING));
    return isCode ? (text.match(WORD) ?? []) : [];
  }
  if (node.type !== 'Identifier' || !parent) return [];
  if (key === 'property')
    return parent.key === 'left' || /\benv\.\w+$/.test(dotted(parent.node)) ? [node.name] : [];
  const binds = /^(id|key|local|exported|params|parameter|left|elements)$/.test(key);
  return binds || parent.parent?.node.type === 'ObjectPattern' ? [node.name] : [];
}

export const readJavaScript = (file: File, path: string, text: string): Module =>
  new ModuleReader(file, path, text).read();
