import Ajv from 'ajv';
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

const FILE = process.env.SHARDYARD_OPENAPI;

/** Checks a suite's traffic against generated/api.github.com.json of @octokit/openapi, if that is named. */
export function itFitsTheApiDescription(traffic) {
  if (!FILE) return;
  it("asks and is answered as GitHub's API description says", () => {
    const api = JSON.parse(readFileSync(FILE, 'utf8'));
    const follow = (node) =>
      node?.$ref
        ?.split('/')
        .slice(1)
        .reduce((at, key) => at[key], api) ?? node;
    const ajv = new Ajv({ strict: false, validateFormats: false });

    /** No field may be unknown. The server leaves out what Shardyard does not read, so a reply may lack some. */
    function strict(node, isReply) {
      const { type, nullable, enum: choices, properties, items, required, anyOf, oneOf } = follow(node);
      const inner = (it) => strict(it, isReply);
      const fields = Object.entries(properties ?? {}).map(([name, it]) => [name, inner(it)]);
      const schema = {
        type,
        // The description of the request that sets a conclusion has "stale", and that of the reply forgets it.
        enum: choices?.includes('timed_out') ? [...choices, 'stale'] : choices,
        ...(fields.length > 0 && { properties: Object.fromEntries(fields), additionalProperties: false }),
        items: items && inner(items),
        required: isReply ? undefined : required,
        anyOf: (anyOf ?? oneOf)?.map(inner),
      };
      return nullable ? { anyOf: [{ type: 'null' }, schema] } : schema;
    }
    const compiled = new Map();
    function assertFits(value, holder, isReply, what) {
      const { schema } = follow(holder).content['application/json'];
      if (!compiled.has(schema)) compiled.set(schema, ajv.compile(strict(schema, isReply)));
      const fits = compiled.get(schema);
      assert.ok(fits(value), `${what}: ${JSON.stringify(fits.errors)}`);
    }

    const routes = Object.keys(api.paths).filter((it) => it.startsWith('/repos/{owner}/{repo}'));
    assert.ok(traffic().length > 0);
    for (const { line, url, fields, reply } of traffic()) {
      const route = routes.find((it) =>
        new RegExp(`^${it.replace(/\{.+?\}/g, '[^/]+')}$`).test(url.pathname),
      );
      const operation = api.paths[route]?.[line.split(' ')[0].toLowerCase()];
      assert.ok(operation, line);
      for (const [name, value] of url.searchParams) {
        const parameter = operation.parameters
          .map(follow)
          .find((it) => it.name === name && it.in === 'query');
        assert.ok(parameter && (parameter.schema.enum?.includes(value) ?? true), `${line}?${name}=${value}`);
      }
      if (fields) assertFits(fields, operation.requestBody, false, line);
      // Any request can meet 401, 403, 404 or a rate limit, though few operations list them.
      const described =
        operation.responses[reply.status] ?? (reply.status > 400 && api.components.responses.forbidden);
      assertFits(reply.body, described, true, `${line} ${reply.status}`);
    }
  });
}
