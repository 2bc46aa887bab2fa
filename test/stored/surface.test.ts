import assert from 'node:assert/strict';
import { currentSurface } from './surface';
import pinned from './surface.json';

describe('the public surface', () => {
  it('has lost no name, and has none that is not pinned', async () => {
    const current = await currentSurface();
    const lost = pinned.filter((name) => !current.includes(name));
    const unpinned = current.filter((name) => !pinned.includes(name));
    assert.deepEqual({ lost, unpinned }, { lost: [], unpinned: [] });
  });
});
