import { isAlias, parseAllDocuments, visit, type Alias, type Document } from 'yaml';
import { hasTemplateTags, positionAt, type Fault, type Parser, type Source } from './parser';

export const yaml: Parser = {
  covers: ({ path }) => /\.ya?ml$/i.test(path),
  parse: (sources) => Promise.resolve(sources.map(findFault)),
};

function findFault({ text }: Source): Fault | undefined {
  // The failsafe schema reads every scalar as a string, so no tag or value can be wrong.
  const documents = parseAllDocuments(text, { schema: 'failsafe', merge: true, prettyErrors: false });
  for (const document of documents) {
    const [error] = document.errors;
    const alias = error ? undefined : findUnknownAlias(document);
    const message = alias
      ? `*${alias.source} is an alias with no anchor. Put it in quotes if it is text.`
      : error?.message;
    const offset = (alias?.range ?? error?.pos)?.[0] ?? 0;
    if (message) return { message, ...positionAt(text, offset), inconclusive: hasTemplateTags(text) };
  }
  return undefined;
}

/** Most often an unquoted glob, such as `*.js`. */
function findUnknownAlias(document: Document): Alias | undefined {
  const anchors = new Set<string | undefined>();
  let unknown: Alias | undefined;
  visit(document, {
    Node(_key, node) {
      if (!isAlias(node)) anchors.add(node.anchor);
      else if (!anchors.has(node.source)) unknown ??= node;
    },
  });
  return unknown;
}
