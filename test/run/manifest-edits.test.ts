import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { openRepository } from '../../src/git/repository';
import { accept, materialize, propose } from '../../src/run/proposal/dispatch';
import { project } from '../support/project';

const task = (n, title, ...files) =>
  `### Task ${n}: ${title}\n\n**Files:**\n${files.map((it) => `- Create: \`${it}\`\n`).join('')}\n`;
const [CART, TAX] = [task(1, 'Cart', 'cart.txt'), task(2, 'Tax', 'tax.txt')];

async function materialized() {
  const p = project({
    files: { 'shop.md': `# Shop\n\n${CART}${TAX}` },
    script: { 'task-2': { sh: 'exit 1' } },
  });
  const repo = await openRepository(p.dir);
  const { run, manifestFile } = await materialize(repo, p.dir, 'shop.md');
  const read = () => readFileSync(manifestFile, 'utf8');
  const edit = (from, to) => {
    assert.ok(read().includes(from), read());
    writeFileSync(manifestFile, read().replace(from, to));
  };
  const replan = (...tasks) => p.write({ 'shop.md': `# Shop\n\n${tasks.join('')}` });
  return { p, repo, run, manifestFile, read, edit, replan, again: () => materialize(repo, p.dir, 'shop.md') };
}

describe("edits to a run's manifest, when its plan is edited too", () => {
  it('are merged, with their comments, time after time', async () => {
    const { run, read, edit, replan, again } = await materialized();
    edit(
      '      - tax.txt\n',
      '      - tax.txt\n      - rates.txt # Finance asked for it.\n    priority: 1\n',
    );
    writeFileSync((await again()).manifestFile, `\ufeff${read().replaceAll('\n', '\r\n')}`);
    replan(CART, task(2, 'Tax', 'tax.txt', 'vat.txt'));
    assert.match((await again()).warnings.at(-1).message, /Your edits to this file are kept/);
    replan(CART, task(2, 'Tax', 'vat.txt'), task(3, 'Pay', 'pay.txt'));
    assert.equal((await again()).run.id, run.id);
    assert.match(
      read(),
      /- vat\.txt\n +- rates\.txt # Finance asked for it\.\n +priority: 1\n[^]*id: task-3/,
    );
    assert.doesNotMatch(read(), /tax\.txt/);
  });

  it('stop at a clash, a renumbered task or an overlap, and change nothing', async () => {
    const { read, edit, replan, again } = await materialized();
    edit('title: Tax', 'title: Sales tax');
    edit('      - tax.txt\n', '      - tax.txt\n      - pay.txt\n');
    const before = read();
    for (const [tasks, message] of [
      [
        [CART, task(2, 'VAT', 'tax.txt')],
        /manifest\.yaml:\d+: You have changed .*job task-2.* both here and in shop\.md/,
      ],
      [
        [task(1, 'Login', 'login.txt'), task(2, 'Cart', 'cart.txt'), task(3, 'Tax', 'tax.txt')],
        /task-2 is now another task/,
      ],
      [[CART, TAX, task(3, 'Pay', 'pay.txt')], /do not fit shop\.md.*pay\.txt/],
    ]) {
      replan(...tasks);
      await assert.rejects(again(), message);
      assert.equal(read(), before);
    }
  });

  it('outlast a dispatch, an edit during the confirmation, and a record that has no generated text', async () => {
    const { p, repo, run, manifestFile, read, edit, replan } = await materialized();
    const folder = path.dirname(manifestFile);
    const proposal = () => propose(repo, p.dir, 'shop.md', {});
    edit('title: Cart\n', 'title: Cart\n    priority: 2\n');
    await accept(await proposal());

    replan(CART, task(2, 'Tax', 'tax.txt', 'vat.txt'));
    const shown = await proposal();
    edit('title: Tax\n', 'title: Tax\n    retries: 5\n');
    await assert.rejects(accept(shown), /was edited after it was read/);
    const { spec, target } = await proposal();
    const [cart, tax] = spec.manifest.jobs;
    assert.deepEqual(
      [target.run.id, cart.priority, tax.retries, tax.write_allowed],
      [run.id, 2, 5, ['tax.txt', 'vat.txt']],
    );

    rmSync(path.join(folder, '.generated.yaml'));
    const before = read();
    await accept(await proposal());
    const copy = readdirSync(folder).find((it) => it.startsWith('manifest.before-'));
    assert.equal(readFileSync(path.join(folder, copy), 'utf8'), before);
    assert.match(read(), /vat\.txt[^]*retries: 5|retries: 5[^]*vat\.txt/);
  });
});
