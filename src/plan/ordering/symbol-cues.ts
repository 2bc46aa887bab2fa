import { posix } from 'node:path';
import { codeSpans } from '../markdown/blocks';
import { isCommandBlock } from '../markdown/shell';
import {
  evidenceOf,
  isTestCode,
  isTestFile,
  Providers,
  writesOnlyDocuments,
  type Cue,
  type Task,
} from './task';

const NAME = /--[a-z][\w-]+|[A-Za-z_]\w{2,}/g;
const DASHED_NAME = /\b[a-z]+(?:-[a-z]+)+\b/g;
const OPTION = /['"`](--[a-z][\w-]+)['"`]/g;
const SUBCOMMAND =
  /(?:\b(?:add_parser|command)\(|\b(?:cmd|command|subcommand) ===? )['"]([a-z]+(?:-[a-z]+)+)/g;

/** Names that a framework asks of many files, and that nothing else calls. */
const CONVENTIONAL =
  /^(main|init|GET|POST|PUT|PATCH|DELETE|Page|Layout|metadata|dynamic|loader|action|handler)$/;

/** Declarations that other files can see, in the usual languages. */
const DECLARED = new RegExp(
  [
    String.raw`^[ \t]*export\s+(?:default\s+|async\s+|abstract\s+)*(?:function\*?|const|let|class|interface|type|enum)\s+(\w+)`,
    String.raw`^(?:(?:pub(?:\(\w+\))?|public|final|data|async|abstract)\s+)*(?:function|def|class|fn|fun|func|struct|enum|trait|interface|type|record|module)\s+(?:\([^)]*\)\s*)?(\w+)`,
    String.raw`\b[Cc](?:REATE|reate) (?:TABLE|table) (?:IF NOT EXISTS )?"?(\w+)`,
  ].join('|'),
  'gm',
);

/** Methods, typed fields and constants. These count only when the name could not be a plain word. */
const MEMBER = new RegExp(
  [
    String.raw`^[ \t]*(?:(?:pub|public|static|async|override)\s+)*(?:def|fn|func|fun|function)\s+(\w+)`,
    String.raw`^[ \t]*(?:(?:public|static|async)\s+)*(\w+)\??\([^()\n]*\)(?::[^=\n]+[{;]| \{)$`,
    String.raw`^[ \t]*(?:readonly |pub )?(\w+)\??: (?:[A-Za-z][\w<>[\]| ]*;|z\.|[A-Z]\w*Schema|(?:str|int|bool|float|String|Option|Optional)\b)`,
    String.raw`^(?:pub )?(?:const )?([A-Z][A-Z_\d]+)(?::[^=\n]+)? =`,
  ].join('|'),
  'gm',
);
const CLASS_FILE = /(?:^|\/)([A-Z]\w+)\.(?:vue|svelte|astro|[jt]sx|java|kt|cs|swift|php)$/;
const LOCAL = /\b(?:const|let|var|function|def|class)\s+(\w+)\s*[=(:]/g;

const isDistinctive = (name: string) => /[a-z\d][A-Z]|[^_]_[^_]|^--/.test(name);
const captured = (text: string, form: RegExp) =>
  Array.from(text.matchAll(form), (match) => match.slice(1).find(Boolean) ?? '');

/** The names that a task brings into being. */
function definedBy(task: Task): Set<string> {
  if (writesOnlyDocuments(task)) return new Set();
  const code = task.blocks.filter(
    (block) => block.kind === 'code' && !isCommandBlock(block) && !isTestCode(block.text),
  );
  const prose = task.blocks.filter((block) => block.kind !== 'code').map((block) => block.text);
  const promised = prose.flatMap((text) => codeSpans(/\bproduces\b.*/is.exec(text)?.[0] ?? ''));
  const announced = [task.job.title, ...prose].flatMap((text) =>
    captured(
      text,
      /\b(?:add|implement|create|define|export|introduce)s?(?: (?:a|an|the|new|function|class|type|method))* `([\w.-]+)[`(]/gi,
    ),
  );
  const stems = task.writes.filter((path) => !isTestFile(path)).map((path) => posix.parse(path).name);
  // Such a file is its class or component, so even a plain name is defined by it.
  const classes = task.writes.flatMap((path) => CLASS_FILE.exec(path)?.[1] ?? []);
  return new Set([
    ...classes,
    ...code.flatMap(({ text }) => captured(text, DECLARED)).filter((name) => !CONVENTIONAL.test(name)),
    ...task.blocks.flatMap((block) => (isCommandBlock(block) ? [] : captured(block.text, OPTION))),
    ...code.flatMap(({ text }) => captured(text, SUBCOMMAND)),
    ...promised.flatMap(
      (span) => /^(?:(?:function|class|type|interface|def|const) )?([\w-]+)(?![\w./-])/.exec(span)?.[1] ?? [],
    ),
    ...[...code.flatMap(({ text }) => captured(text, MEMBER)), ...announced, ...stems].filter(isDistinctive),
  ]);
}

/** A plain word, such as `parse` or `Config`, is a use only in code. */
function usedBy(task: Task): Set<string> {
  const code = task.blocks
    .flatMap((block) =>
      block.kind !== 'code' ? codeSpans(block.text) : writesOnlyDocuments(task) ? [] : block.text,
    )
    .join('\n');
  const local = new Set(captured(code, LOCAL));
  const words = captured(code, /(?<![\w./'"-])(?:([A-Z]\w{2,})\b|([a-z]\w{2,})(?=[(.]\S))|^(\w{3,})$/gm);
  const tables = captured(code, /\b(?:FROM|JOIN|INTO|UPDATE|REFERENCES|ALTER TABLE) "?(\w+)/g);
  const distinctive = evidenceOf(task).match(NAME)?.filter(isDistinctive) ?? [];
  return new Set(
    [...distinctive, ...words, ...tables, ...(code.match(DASHED_NAME) ?? [])].filter(
      (name) => !local.has(name),
    ),
  );
}

/** The earlier tasks that provide what a task wants and does not have itself. */
const needsOf = (wanted: Set<string>, own: Set<string>, providers: Providers, uses: string, gives: string) =>
  [...wanted]
    .filter((key) => !own.has(key))
    .flatMap((key) =>
      providers.get(key).map((it): [Task, string] => [it, `it ${uses} ${key}, which ${it.job.id} ${gives}`]),
    );

/** A task needs the earlier tasks that define the names it uses. */
export function symbolCue(): Cue {
  const definers = new Providers();
  return (task) => {
    const defined = definedBy(task);
    // Options and members are spelt the same where they are defined and where they are used.
    const declared = new Set(
      task.blocks.flatMap(({ kind, text }) => (kind === 'code' ? captured(text, DECLARED) : [])),
    );
    const needs = needsOf(usedBy(task), declared, definers, 'uses', 'defines');
    for (const name of defined)
      if (definers.get(name).length === 0 || declared.has(name)) definers.add(name, task);
    return needs;
  };
}

const ROUTE =
  /(?<![\w./~*])(?:https?:\/\/[\w.:-]+)?(\/[a-z][\w-]*(?:\/(?:[\w-]+|:\w+|\$?\{[^{}/]*\}|\[\w+\]|<[\w:]+>))*)/g;
const SERVED =
  /(?:@\w+|\b(?:app|router|server|mux|r))\.(?:get|post|put|patch|delete|route|HandleFunc|GET|POST)\(\s*['"](?:[A-Z]+ )?(\/[^'"]+)/g;
const ROUTE_FILE = /(?:^|\/)(?:app|pages|routes)(\/.+?)(?:\/(?:route|page|index|\+server|\+page))?\.\w+$/;

const routeKey = (route: string) =>
  route.replace(/(?<=\/)(:\w+|\$?\{[^{}/]*\}|\[\w+\]|<[\w:]+>|\d+)(?=\/|$)/g, ':id');

/** A task needs the earlier tasks that serve the HTTP routes it calls. */
export function routeCue(): Cue {
  const servers = new Providers();
  return (task) => {
    const text = evidenceOf(task);
    const byFile = task.writes.flatMap((path) => ROUTE_FILE.exec(path)?.[1]?.replace(/\/\(.*?\)/g, '') ?? []);
    const byTitle = captured(task.job.title, /\b(?:GET|POST|PUT|PATCH|DELETE) (\/[^\s`]+)/g);
    const served = new Set([...byFile, ...byTitle, ...captured(text, SERVED)].map(routeKey));
    const called = new Set(captured(text, ROUTE).map(routeKey));
    const needs = needsOf(called, served, servers, 'calls', 'serves');
    for (const route of served) servers.add(route, task);
    return needs;
  };
}
