import assert from 'node:assert/strict';
import { filesToCreate } from '../../src/plan/files-to-create';

const told = (body, write_allowed = ['src/**', 'a.js', 'b.js']) =>
  filesToCreate({ title: 'Work', body, write_allowed, deny: ['src/keys/**'] });

describe('the files that a job is told to create', () => {
  it('are read from a file list and from prose', () => {
    const list = '**Files:**\n- Create: `src/x.js`\n- Modify: `src/y.js`\n- Test: `src/x.test.js`';
    assert.deepEqual(told(list), ['src/x.js', 'src/x.test.js']);
    assert.deepEqual(told('Create a.js and b.js.'), ['a.js', 'b.js']);
    assert.deepEqual(told('- [ ] T001 Create the User model in a.js'), ['a.js']);
    assert.deepEqual(told('Create `src/x.js`, which throws if its input is empty.'), ['src/x.js']);
    assert.deepEqual(told('Create a.js. It must not throw.\r\nCreate b.js if needed.'), ['a.js']);
  });

  it('are none that it may leave out, must remove, only reads or cannot write', () => {
    for (const body of [
      'Build it.',
      '**Files:**\n- Create: `src/x.js` (optional)',
      '**Files:**\n- Create: `src/db/<timestamp>_users.sql`\n- Create: `src/assets/`',
      'Create a.js or b.js.',
      'Do not create a.js.',
      'Create `src/try.js`. Run it. Delete `src/try.js`.',
      'Create `src/try.js`:\n\n```sh\nrm src/try.js\n```',
      'Create a reader for `src/settings.json`.',
      'Create `docs/x.md` and `src/keys/live.pem`.',
    ])
      assert.deepEqual(told(body), [], body);
  });
});
