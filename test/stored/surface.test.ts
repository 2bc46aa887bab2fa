import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { referencePages } from '../../scripts/reference';
import { currentSurface } from './current-surface';

const PINNED = path.join(__dirname, 'surface.json');

describe('the documented surface', () => {
  it('changes only on purpose', async () => {
    const current = await currentSurface();
    if (process.env.npm_lifecycle_event === 'surface')
      writeFileSync(PINNED, `${JSON.stringify(current, null, 2)}\n`);
    const pinned = JSON.parse(readFileSync(PINNED, 'utf8'));
    const removed = pinned.filter((name) => !current.includes(name));
    const added = current.filter((name) => !pinned.includes(name));
    assert.ok(
      removed.length + added.length === 0,
      `${JSON.stringify({ removed, added }, null, 2)}\nIf that is meant, run "npm run surface". ` +
        'A removed name needs an upgrade step in CHANGELOG.md.',
    );
  });

  it('has an up-to-date reference', async () => {
    for (const [file, text] of await referencePages())
      assert.equal(readFileSync(file, 'utf8'), text, `${file} is stale. Run "npm run reference".`);
  });
});
