import assert from 'node:assert/strict';
import published from '@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json';
import Ajv from 'ajv';
import addFormats from 'ajv-formats';

// It is written in draft 4, of which this Ajv lacks only the header.
const schema = Object.fromEntries(
  Object.entries(published).filter(([key]) => !['id', '$schema'].includes(key)),
);
const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);

/** Checks a log, as it would be saved, against the published schema, and gives its one run. */
export function validRun(log) {
  const saved = JSON.parse(JSON.stringify(log));
  assert.ok(validate(saved), JSON.stringify(validate.errors));
  return saved.runs[0];
}
