import { firstJsonError, tryJson } from '../../base/json';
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

const EXPECTED: Record<string, string> = {
  ValueExpected: 'a value',
  PropertyNameExpected: 'a key in double quotes',
  ColonExpected: '":"',
  CommaExpected: '"," or a closing bracket',
  CloseBraceExpected: '"}"',
  CloseBracketExpected: '"]"',
  EndOfFileExpected: 'the end of the file',
};

export const json: Parser = {
  covers: ({ path }) => /\.(jsonc?|code-workspace|code-snippets)$/i.test(path),
  parse: (sources) => Promise.resolve(sources.map(findFault)),
};

function findFault({ path, text }: Source): Fault | undefined {
  if (tryJson(text) !== undefined) return undefined;
  const relaxed = RELAXED.some((pattern) => pattern.test(path));
  const error = firstJsonError(text, relaxed);
  if (!error) return relaxed ? undefined : { message: 'This is not valid JSON.' };
  const { code, offset, found } = error;
  const inconclusive = hasTemplateTags(text) || (relaxed && code === 'TooDeep');
  const fault = (message: string, at = offset) => ({ message, ...positionAt(text, at), inconclusive });
  const before = text.slice(0, offset).trimEnd();
  if (code === 'TooDeep') return fault('This JSON file is broken, or nested too deeply to read.');
  if (code === 'InvalidCommentToken') return fault('This JSON file cannot have comments.');
  if (!relaxed && /^[\]}]$/.test(found) && before.endsWith(','))
    return fault('This JSON file cannot have a trailing comma.', before.length - 1);
  const expected = EXPECTED[code] ?? (found.startsWith("'") ? 'double quotes' : 'valid JSON');
  return fault(`Expected ${expected} but ${found ? `found ${clip(found, 40)}` : 'the file ends.'}`);
}
