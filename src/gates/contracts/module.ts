export interface Import {
  /** As written: `./user.js`, `..models`. */
  specifier: string;
  names: string[];
  line: number;
  /** The code expects that it may fail. */
  optional: boolean;
  /** The import names a module of Python's standard library. */
  standard?: boolean;
}

/** A function or class at the top of a file, or a member of such a class. */
export interface Definition {
  /** `parse`, or `Parser.parse`. */
  name: string;
  line: number;
  isPublic: boolean;
  /** The definition has a `@traces` marker. */
  traced: boolean;
  placeholder: boolean;
  /** The classes that a class extends. */
  bases: string[];
}

/** What one file's text says, whatever else the repository holds. */
export interface Module {
  /** Each name with a short signature. That is empty for a name which can be imported, but is not meant to be. */
  exports: Map<string, string>;
  /** Modules whose every name is exported too. */
  stars: Import[];
  /** The module may export more than can be read. */
  open: boolean;
  imports: Import[];
  definitions: Definition[];
  /** Every name that it brings into being, at any depth: bindings, keys and words in strings. */
  declared: Set<string>;
}

/** Where an import leads. With no file and no folder, the module is missing. */
export interface Target {
  files: string[];
  /** Python packages, whose submodules can be imported by name. */
  folders: string[];
  /** The files that would answer the import. */
  wanted: string[];
}

export const isPython = (path: string): boolean => /\.pyi?$/.test(path);
export const isProse = (path: string): boolean => /\.(mdx?|markdown|rst|adoc|txt)$/i.test(path);
export const isSource = (path: string): boolean => /\.([cm]?[jt]s|[jt]sx|pyi?)$/.test(path);

/* For the readers of both languages. */
export const MAX_SIGNATURE = 240;
export const TRACES = String.raw`@traces\b[^\n\w]*\w`;
export const LEFT_TO_DO = String.raw`\b(todo|fixme|stub|placeholder|unimplemented|not\W*(yet\W*)?implemented|implement (me|this|here)|to be implemented|your code)`;
