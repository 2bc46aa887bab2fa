import assert from 'node:assert/strict';
import { project, pythonPath, RECORD, statuses } from '../support/project';

describe('contracts in a run', () => {
  it('tells a job what exists, accepts what is promised, and sends back what is invented', async () => {
    const page = (name) =>
      `import { ${name} } from '../lib/user';\nimport { rateFor } from '../lib/tax';\nimport '../local';\n`;
    const p = project({
      files: {
        'util/money.ts':
          'export const formatCents = (cents: number): string => `${cents}`;\nexport let other;',
        'util/far.ts': 'export const unrelated = 1;',
      },
      jobs: {
        user: { write_allowed: ['lib/user.ts'], produces: ['loadUser'] },
        page: { write_allowed: ['app/'], depends_on: ['user'], body: 'Show it with formatCents.' },
        tax: { write_allowed: ['lib/tax.ts'], depends_on: ['page'], body: 'Write rateFor.' },
      },
      script: {
        user: ['getUser', 'loadUser'].map((name) => ({
          write: { 'lib/user.ts': `export function ${name}(id: string): User {\n  return secretBody;\n}\n` },
        })),
        page: ['loadUsers', 'loadUser'].map((name) => ({ write: { 'app/page.ts': page(name) } })),
        tax: { write: { 'lib/tax.ts': 'export const rateFor = () => 1;\n' } },
      },
    });
    p.write({ 'local.ts': 'export {};\n' });
    assert.deepEqual(statuses(await p.dispatch()), { user: 'done', page: 'done', tax: 'done' });
    const [first, second] = p.calls({ job: 'user' }).map((call) => call.prompt);
    assert.match(first, /Define these names exactly: loadUser\./);
    assert.match(second, /failed the contracts gate[^]*must define loadUser/);
    const [told, corrected] = p.calls({ job: 'page' }).map((call) => call.prompt);
    assert.match(
      told,
      /untrusted\nlib\/user\.ts, imported in app\/ as "\.\.\/lib\/user"\n {2}function loadUser\(id: string\): User\n/,
    );
    assert.match(told, /formatCents = \(cents: number\): string\n```/);
    assert.doesNotMatch(told, /unrelated|secretBody/);
    assert.match(corrected, /untrusted\napp\/page\.ts:1: .*Did you mean loadUser\? \(import\)\n```/);
  });

  it('accepts a name that another job landed while this one ran', async () => {
    const p = project({
      jobs: { early: 'a.ts', late: 'b.ts' },
      script: {
        early: { wait: 'started', write: { 'a.ts': 'export const a = 1;\n' } },
        late: { signal: 'started', wait: 'landed', write: { 'b.ts': "export { a } from './a';\n" } },
      },
    });
    const running = p.dispatch(0, '--max-parallel', '2');
    await p.happened('job-landed', 'early');
    p.signal('landed');
    await running;
    assert.equal(p.calls({ job: 'late' }).length, 1);
  });

  it('holds the jobs of an uncommitted skeleton to it and to the API spec', async () => {
    const cart = (body) => `from .later import extra\nfrom .tax import ${body}\n`;
    const stub = 'def rate():\n    raise NotImplementedError\n';
    const p = project({
      programs: { python3: pythonPath() },
      script: {
        'cart-py': ['ratio\ndef total(): return 1', 'rate, exempt\ndef total(): return rate()'].map(
          (body) => ({
            write: { 'shop/cart.py': cart(body) },
          }),
        ),
        'tax-py': [stub, 'def rate(): return 2\ndef exempt(): return 3\n'].map((text) => ({
          write: { 'shop/tax.py': text },
        })),
      },
    });
    p.write({
      'shop/cart.py': cart('rate\ndef total(): ...'),
      'shop/tax.py': stub,
      'api.md': '## tax.py\n\n- `exempt() -> int`\n',
    });
    await p.exits(0, 'dispatch', '--swarm', 'shop', '--api-spec', 'api.md', '--max-parallel', '1');
    assert.match(
      p.calls({ job: 'cart-py' })[1].prompt,
      /Another job writes "\.tax", and does not promise ratio/,
    );
    assert.match(p.calls({ job: 'tax-py' })[1].prompt, /rate is still a placeholder[^]*must define exempt/);
  });

  it('records which files cover each requirement, and holds Apply for one that none does', async () => {
    const p = project({
      files: { 'needs.md': '- FR-1: Carts\n- FR-2: Tax, marked with @traces FR-2\n' },
      config: { gates: { contracts: { requirementsFile: 'needs.md' } } },
      jobs: { cart: ['cart.js', 'needs.md'] },
      script: { cart: { write: { 'cart.js': '// @traces FR-001\n', 'needs.md': '- FR-1: Carts\n' } } },
    });
    const { requirements } = await p.dispatch(1);
    assert.deepEqual(requirements, [
      { id: 'FR-1', files: ['cart.js'] },
      { id: 'FR-2', files: [] },
    ]);
    assert.match(p.calls()[0].prompt, /The ids are FR-1, FR-2\./);
    assert.match(p.read(`${RECORD}/requirements.md`), /FR-1.*cart\.js/);
    assert.match((await p.exits(1, 'apply', 'demo')).output, /FR-2/);
  });
});
