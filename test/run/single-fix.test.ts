import assert from 'node:assert/strict';
import { project, until } from '../support/project';

const GAP = '\n'.repeat(6);
const cart = ({ limit = 0, tax = 0, name = 'x' } = {}) =>
  [`exports.limit = ${limit};`, `exports.tax = ${tax};`, `exports.name = '${name}';\n`].join(GAP);

const fault = (line, description) => ({ description, file_path: 'cart.js', line_range: [line, line] });
const FAULTS = [
  fault(1, 'The limit of zero refuses every order.'),
  fault(7, 'No tax is charged on any receipt.'),
  fault(13, 'Shoppers see a placeholder as the name.'),
];
const writes = (fields) => ({ write: { 'cart.js': cart(fields) } });

async function start(options) {
  const turns = { change: { findings: FAULTS }, ...options.fixReviews };
  const repo = project({ ...options, reviewers: { a: turns, b: turns } });
  if (options.isCommitted) repo.git('switch', '--quiet', '--create', 'topic');
  repo[options.isCommitted ? 'commit' : 'write']({ 'cart.js': cart() });
  const { run_id: run, findings } = await repo.json(1, 'review');
  const ids = FAULTS.map(({ description }) => findings.find((it) => it.description === description).id);
  const take = async (code, id, ...flags) =>
    (await repo.exits(code, 'apply', run, '--fix', id, ...flags)).output;
  const fix = async (...some) => {
    for (const id of some) await repo.exits(0, 'fix', run, id);
    return (await repo.start(['dispatch', run])).output;
  };
  return { repo, run, ids, take, fix };
}

describe('taking one reviewed fix', () => {
  it('needs no override, leaves the review blocking, and lets the rest be applied over it', async () => {
    const { repo, run, ids, take, fix } = await start({
      script: {
        'fix-1': writes({ limit: 9 }),
        'fix-2': writes({ limit: 9, tax: 20 }),
        'fix-3': { wait: 'taken', ...writes({ limit: 9, tax: 21, name: 'Cart' }) },
      },
    });
    const [limit, tax, name] = ids;
    assert.match(await take(1, limit), /has no reviewed fix\. To get one: shardyard fix/);
    assert.match(await take(2, 'abc'), /has no fixed finding abc\. None is fixed yet/);
    assert.match(await take(2, limit, '--override', 'x'), /cannot be used with/);
    assert.match(
      await fix(limit),
      new RegExp(`To take only this fix: shardyard apply ${run} --fix ${limit}`),
    );

    repo.write({ 'cart.js': cart({ limit: 5 }) });
    assert.match(await take(1, limit), /does not fit cart\.js.*undo your edits/);
    repo.write({ 'cart.js': `${cart()}// Mine.\n` });
    assert.match(await take(0, limit.toUpperCase()), /The fix is in cart\.js, uncommitted\.\nIt is untested/);
    assert.equal(repo.read('cart.js'), `${cart({ limit: 9 })}// Mine.\n`);
    assert.match(await take(0, 'fix-1'), /have that fix already/);
    const { output } = await repo.start(['status', run]);
    assert.match(output, /: review found problems[^]*2 review findings must be fixed/);
    assert.doesNotMatch(output, /--fix|--override/);

    // The first fix is undone, and the second taken alone while a third, which rewrites its line, is under way.
    repo.write({ 'cart.js': cart() });
    await fix(tax);
    const last = fix(name);
    await until(() => repo.calls({ job: 'fix-3' }).length > 0);
    assert.match(await take(1, name), /no reviewed fix\. Job fix-3 is working on it/);
    await take(0, tax);
    assert.equal(repo.read('cart.js'), cart({ tax: 20 }));
    repo.signal('taken');
    await last;
    const { overrides, phase } = await repo.json(0, 'apply', run);
    assert.deepEqual([overrides, phase], [[], 'MERGED']);
    assert.equal(repo.read('cart.js'), cart({ limit: 9, tax: 21, name: 'Cart' }));
  });

  it('takes no fix that has a fault of its own, or fails the tests without the others', async () => {
    const own = { findings: [fault(1, 'A negative number is still refused with a crash.')] };
    const verdict = {
      print: JSON.stringify({ ...own, fixes: [{ id: 1, fixed: true, evidence: 'It is set.' }] }),
    };
    const { repo, run, ids, take, fix } = await start({
      isCommitted: true,
      files: {
        'check.js': "const { limit, tax } = require('./cart');\nprocess.exit(tax > limit ? 1 : 0);\n",
      },
      config: { gates: { test: 'node check.js' }, review: { eachJob: false, factCheck: false } },
      fixReviews: { 'fix-1': verdict },
      script: {
        'fix-1': writes({ limit: 90 }),
        'fix-2': writes({ limit: 90, tax: 20 }),
        'fix-3': writes({ limit: 99, tax: 20 }),
      },
    });
    const [limit, tax] = ids;
    await fix(limit, tax);
    assert.match(await take(1, tax), /not taken\. With it alone: The tests \(node check\.js\) fail/);
    const [, second] = /The fix has 1 finding of its own\. Fix or dismiss (\w+) first/.exec(
      await take(1, limit),
    );
    assert.equal(repo.read('cart.js'), cart());

    await fix(second);
    repo.git('switch', '--quiet', '--create', 'other');
    assert.match(await take(1, limit), /The fix is for topic, and you are on other/);
    repo.git('switch', '--quiet', 'topic');
    assert.match(await take(0, limit), /Commit it before you apply more/);
    await take(0, tax);
    assert.equal(repo.read('cart.js'), cart({ limit: 99, tax: 20 }));

    repo.git('commit', '--quiet', '--message', 'Fix the cart', 'cart.js');
    await repo.exits(0, 'dismiss', run, ids[2], '--reason', 'It is renamed later.');
    assert.equal((await repo.json(0, 'status', run)).phase, 'MERGED');
  });

  it('takes no fix to work that the files lack, and says how far each fix has come', async () => {
    const turns = { cart: { findings: FAULTS } };
    const repo = project({
      jobs: { cart: 'cart.js' },
      script: { cart: writes(), 'fix-1': writes({ limit: 9 }), 'fix-2': { exit: 1 } },
      reviewers: { a: turns, b: turns },
      config: { retries: 0 },
    });
    for (const { id } of (await repo.dispatch(1)).findings) await repo.exits(0, 'fix', 'demo', id);
    const { output } = await repo.exits(1, 'dispatch', 'demo');
    assert.match(output, /Fix failed\. Job fix-2 failed:[^]*Fix stopped\. Job fix-3 waits for fix-2\./);
    assert.doesNotMatch(output, /--fix /);
    assert.match((await repo.exits(1, 'apply', 'demo', '--fix', 'fix-1')).output, /do not have the work/);
  });
});
