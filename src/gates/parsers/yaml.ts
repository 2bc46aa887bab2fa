import { isAlias, parseAllDocuments, visit, type Document } from 'yaml';
import { hasTemplateTags, positionAt, type Fault, type Parser, type Source } from './parser';

interface Located {
  message: string;
  offset: number;
}

export const yaml: Parser = {
  covers: ({ path }) => /\.ya?ml$/i.test(path),
  parse: (sources) => Promise.resolve(sources.map(findFault)),
};

function findFault({ text }: Source): Fault | undefined {
  // The failsafe schema reads every scalar as a string, so no tag or value can be wrong.
  const documents = parseAllDocuments(text, { schema: 'failsafe', merge: true, prettyErrors: false });
  for (const document of documents) {
    const [error] = document.errors;
    const fault = error ? { message: error.message, offset: error.pos[0] } : findUnknownAlias(document);
    if (!fault) continue;
    return { message: fault.message, ...positionAt(text, fault.offset), inconclusive: hasTemplateTags(text) };
  }
  return undefined;
}

/** Most often an unquoted glob, such as `*.js`. */
function findUnknownAlias(document: Document): Located | undefined {
  const anchors = new Set<string | undefined>();
  let fault: Located | undefined;
  visit(document, {
    Node(_key, node) {
      if (!isAlias(node)) anchors.add(node.anchor);
      else if (!anchors.has(node.source)) {
        const message = `*${node.source} is an alias with no anchor. Put it in quotes if it is text.`;
        fault ??= { message, offset: node.range?.[0] ?? 0 };
      }
    },
  });
  return fault;
}
