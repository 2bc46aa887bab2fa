import assert from 'node:assert/strict';
import { keepsPromise } from '../../src/plan/promises';
import { addPromises, swarmManifest } from '../../src/plan/swarm/swarm';
import { coveredBy, listedIds } from '../../src/plan/traces';
import { assertOneError, assertRoundTrip, checkJobs, checkMarkdown, fence, task } from './support';

const produced = (text) => checkMarkdown(task('1: A', ['a.ts'], text)).manifest.jobs[0].produces ?? [];

describe('promises', () => {
  it('takes from "Produces" only what is clearly a name to define', () => {
    const cases = {
      '- Produces: `load(id) -> User`; `MAX_USERS = 5`, `UserRow` (`rowId`, `x()`)': 'load MAX_USERS UserRow',
      '**Interfaces (Produces):**\n- `RULES_BY_ID: dict` — rows of `make_row()`\n- `class Cart`':
        'RULES_BY_ID Cart',
      '**Consumes:** `old()`. **Produces:** type `User` and `Cart.total()`. **Notes:** `x()`':
        'User Cart.total',
      '- produces:\r\n  - `a()`\r\n    - `detail()`\r\n- Consumes: `b()`': 'a',
      '#### Produces\n\n- `a()`\n- [ ] `step()`': 'a',
      '- Produces: the page that `render()` shows': '',
      '- Produces: `report.json`; `--fast`; `GET /users`; `make-it FILE`; `ready`; `2.7.0`': '',
      '- Produces: `JOB_DONE`/`JOB_LOST` as states; `dumps()` is not used; `legacy()` (removed)': '',
      'This produces `a()`.': '',
    };
    for (const [text, names] of Object.entries(cases)) assert.equal(produced(text).join(' '), names, text);
    assertRoundTrip(checkMarkdown(task('1: A', ['a.ts'], '- Produces: `a()`')));
  });

  it('reads produces from a manifest, and refuses prose there', () => {
    const check = (produces) => checkJobs([{ id: 'a', write_allowed: ['a.ts'], produces }]);
    assert.deepEqual(check('load(id)').manifest.jobs[0].produces, ['load']);
    assertOneError(check(['a fast parser']), 2, /Write one name/);
  });

  it('gives a name of the API spec to the job whose file it stands under', () => {
    const files = ['app/cart.py', 'app/tax.py'];
    const result = swarmManifest({ folder: 'app', files: files.map((path) => ({ path, text: '' })) });
    const spec = [
      '# API\n\n- `stray()`\n- `total()`',
      '## `cart.py`\n\n- `total()`\n- `clear(cart)`: calls `log()`\n\nRaises:\n\n- `KeyError(name)`',
      `### Example\n\n${fence('python', 'def main(): ...')}`,
      `## app.tax\n\n### rate(region)\n\n${fence('python', 'class Region:', '    def code(self): ...')}`,
    ].join('\n\n');
    const skeletons = files.map((file, n) => ({ file, names: n === 0 ? ['Cart.total'] : [], stubs: [] }));
    const [warning, ...more] = addPromises(result.manifest, skeletons, spec);
    assert.deepEqual(
      result.manifest.jobs.map((job) => job.produces),
      [['clear'], ['rate', 'Region']],
    );
    assert.match(warning.message, /has stray, which no skeleton has/);
    assert.deepEqual(more, []);
    assertRoundTrip(result);
  });

  it('counts on a job only for a file that it may write and a name that it was told', () => {
    const keeps = (fields, name, wanted = ['lib/tax.ts']) => {
      const [job] = checkJobs([{ id: 'a', write_allowed: ['lib/'], ...fields }]).manifest.jobs;
      return keepsPromise(job, '', { name, files: [], wanted, submodules: [] });
    };
    assert.equal(keeps({ body: 'Write rateFor.' }, 'rateFor'), true);
    assert.equal(keeps({ body: 'Write rateFor.' }, 'rate'), false);
    assert.equal(keeps({ body: 'Write rateFor.' }, 'rateFor', ['app/tax.ts']), false);
    assert.equal(keeps({ body: 'Work out the tax.' }), true);
    assert.equal(keeps({ body: 'Work out the price.' }), false);
    const skeleton = { file: 'lib/tax.ts', names: ['rate'] };
    assert.equal(keeps({ skeleton }, 'rate'), true);
    assert.equal(keeps({ skeleton, body: 'const hidden' }, 'hidden'), false);
  });

  it('lists requirement ids as they are spelt, and matches markers in any spelling', () => {
    const document = [
      '\uFEFF# Shop v2\r\n\r\n## FR-007: Carts\r\n\r\nSee NFR-9. It is in\r\nUTF-8 throughout.',
      '- **req_2.1** Tax\n- FR-7 again\n\n| Id | Text |\n|-|-|\n| NFR-1 | Fast |\n\n### Requirement 3',
    ].join('\n\n');
    const ids = listedIds(document);
    assert.deepEqual(ids, ['FR-007', 'req_2.1', 'NFR-1', 'REQ-3']);
    assert.deepEqual(ids.filter(coveredBy('// @traces fr-7, REQ-3.2, NFR-10\n// REQ-2.1')), [
      'FR-007',
      'REQ-3',
    ]);
  });
});
