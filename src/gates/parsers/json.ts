import { clip } from '../../base/text';
import { hasTemplateTags, positionAt, type Fault, type Parser, type Source } from './parser';

/** Files whose readers accept comments and trailing commas. */
const RELAXED = [
  /\.(jsonc|code-workspace|code-snippets)$/i,
  /(^|\/)\.(vscode|devcontainer|zed)\//,
  /(^|[/.])[jt]sconfig([.-][^/]*)?\.json$/,
  /(^|\/)(tsconfigs?|typescript-config)\/(?!package)[^/]*$/,
  /(^|\/)(appsettings|api-extractor)[^/]*$/,
  /(^|\/)\.(babelrc|devcontainer|eslintrc|markdownlint|mocharc|oxlintrc)\.json$/,
  /(^|\/)(angular|babel\.config|cspell|deno|jsr|launchSettings|nx|project|pyrightconfig)\.json$/,
  /(^|\/)(renovate|rush|tsdoc(-metadata)?|tslint|turbo|typedoc|wrangler)\.json$/,
  /(language-configuration|color-theme)\.json$/,
];

const TOKEN = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|\/\/[^\n]*|\/\*[^]*?\*\/|[-+.\w]+|[^ \t\r\n]/g;

const WANTED = {
  value: 'a value',
  key: 'a key in double quotes',
  colon: '":"',
  comma: '"," or a closing bracket',
  end: 'the end of the file',
};

export const json: Parser = {
  covers: ({ path }) => /\.(jsonc?|code-workspace|code-snippets)$/i.test(path),
  parse: (sources) => Promise.resolve(sources.map(findFault)),
};

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function findFault({ path, text }: Source): Fault | undefined {
  if (isJson(text)) return undefined;
  const relaxed = RELAXED.some((pattern) => pattern.test(path));
  const fault = locateFault(text, relaxed);
  if (!fault) return undefined;
  return { message: fault.message, ...positionAt(text, fault.offset), inconclusive: hasTemplateTags(text) };
}

/** JSON.parse knows no comments, and for most faults gives no position. */
function locateFault(text: string, relaxed: boolean): { message: string; offset: number } | undefined {
  const closers: string[] = [];
  let wanted: keyof typeof WANTED = 'value';
  let previous = { token: '', offset: 0 };
  for (const { 0: token, index: offset } of text.matchAll(TOKEN)) {
    if (/^\/[/*]/.test(token)) {
      if (relaxed) continue;
      return { message: 'This JSON file cannot have comments.', offset };
    }
    const isScalar = isJson(token);
    if (token === closers.at(-1) && (wanted === 'comma' || ['[', '{', ','].includes(previous.token))) {
      if (previous.token === ',' && !relaxed) {
        return { message: 'This JSON file cannot have a trailing comma.', offset: previous.offset };
      }
      closers.pop();
      wanted = closers.length > 0 ? 'comma' : 'end';
    } else if (wanted === 'value' && (token === '{' || token === '[')) {
      closers.push(token === '{' ? '}' : ']');
      wanted = token === '{' ? 'key' : 'value';
    } else if (wanted === 'value' && isScalar) wanted = closers.length > 0 ? 'comma' : 'end';
    else if (wanted === 'key' && isScalar && token.startsWith('"')) wanted = 'colon';
    else if (wanted === 'colon' && token === ':') wanted = 'value';
    else if (wanted === 'comma' && token === ',') wanted = closers.at(-1) === '}' ? 'key' : 'value';
    else {
      const found = token.startsWith('"') && !isScalar ? 'the malformed string ' : '';
      return { message: `Expected ${WANTED[wanted]} but found ${found}${clip(token.trimEnd(), 40)}`, offset };
    }
    previous = { token, offset };
  }
  if (wanted === 'end' || (relaxed && previous.token === '')) return undefined;
  return { message: `Expected ${WANTED[wanted]} but the file ends.`, offset: text.trimEnd().length };
}
