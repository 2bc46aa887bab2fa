import assert from 'node:assert/strict';
import Ajv from 'ajv';
import { parse } from 'yaml';
import { configJsonSchema, manifestJsonSchema, workPackagesJsonSchema } from '../../src/plan/json-schemas';
import { formatManifest } from '../../src/plan/manifest';
import { describeWithCorpus } from '../support/corpus';
import { checkYamlCorpus } from './manifest-scores';
import { assertRoundTrip } from './support';

const ajv = new Ajv({ allowUnionTypes: true, strictTypes: false });
const faultsOf = (schema, text) => (ajv.validate(schema, parse(text)) ? '' : ajv.errorsText());

describe('the JSON Schemas', () => {
  it('take what the readers take', () => {
    const job =
      '{ id: 1, write_allowed: src/, deny: null, acceptance: [{ a: b }], verify: [make], run: Serial }';
    assert.equal(faultsOf(manifestJsonSchema, `jobs: [${job}]`), '');
    assert.equal(
      faultsOf(
        configJsonSchema,
        'maxParallel: 2\ngates:\nbackends: { mine: { kind: command, command: [x] } }',
      ),
      '',
    );
  });

  it('refuse what they refuse', () => {
    assert.match(faultsOf(manifestJsonSchema, 'jobs: [{ id: a }]'), /write_allowed/);
    assert.match(
      faultsOf(workPackagesJsonSchema, 'packages: [{ id: a, scope: {}, priority: x }]'),
      /priority/,
    );
    assert.match(faultsOf(configJsonSchema, 'colour: red'), /additional/);
  });

  it('offer the values of a choice', () => {
    assert.deepEqual(manifestJsonSchema.properties.jobs.items.properties.run.examples, [
      'serial',
      'parallel',
    ]);
  });

  it('describe every field of a file, a job and a package', () => {
    const tops = [manifestJsonSchema.properties, workPackagesJsonSchema.properties];
    const fields = [...tops, tops[0].jobs.items.properties, tops[1].packages.items.properties];
    assert.deepEqual(
      fields.flatMap(Object.entries).filter(([, field]) => !field.description),
      [],
    );
  });
});

describeWithCorpus('real manifests and work packages', () => {
  for (const [folder, schema] of Object.entries({
    manifests: manifestJsonSchema,
    'work-packages': workPackagesJsonSchema,
  })) {
    it(`${folder} load unedited, fit their schema and read back the same`, () => {
      const files = checkYamlCorpus(folder);
      assert.ok(files.length > 0);
      for (const { file, text, checked, isCounted, isValid } of files) {
        const faults =
          faultsOf(schema, text) + faultsOf(manifestJsonSchema, formatManifest(checked.manifest));
        assert.deepEqual([isCounted, isValid, faults], [true, true, ''], file);
        assertRoundTrip(checked);
      }
    });
  }
});
