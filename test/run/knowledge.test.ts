import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { openRepository } from '../../src/git/repository';
import { knowledgeNote } from '../../src/run/jobs/prompt/knowledge';
import { scratchRepo } from '../support/scratch';

async function noteFor(scratch, job = {}, commit = scratch.git('rev-parse', 'HEAD')) {
  const whole = { title: 'Build it', write_allowed: ['src/api/*.ts'], acceptance: [], ...job };
  return knowledgeNote(await openRepository(scratch.dir), commit, whole, 'docs');
}

describe('the knowledge note', () => {
  it("quotes the guides above the job's files, nearest first, however they were saved", async () => {
    const scratch = scratchRepo({
      'CLAUDE.md': 'Root rule',
      'src/api/agents.md': '\ufeffOne\r\nTwo\r\n',
      'web/AGENTS.md': 'Web rule',
    });
    symlinkSync('CLAUDE.md', path.join(scratch.dir, 'AGENTS.md'));
    scratch.commit();
    const expected = 'From src/api/agents.md:\n\nOne\nTwo\n\nFrom AGENTS.md:\n\nRoot rule';
    for (const glob of ['src/api/*.ts', 'src/api/', './src/api/v1/a.ts']) {
      assert.equal(await noteFor(scratch, { write_allowed: [glob] }), expected);
    }
    assert.equal(await noteFor(scratch, { write_allowed: [] }), 'From AGENTS.md:\n\nRoot rule');
  });

  it('lists the most relevant pages first, and stays bounded', async () => {
    const pages = Array.from({ length: 60 }, (_, n) => [`docs/${n}.md`, `# The ${'long '.repeat(99)}`]);
    const scratch = scratchRepo({
      ...Object.fromEntries(pages),
      'docs/z.md': '# Billing\n## Refunds',
      'AGENTS.md': 'rule\n'.repeat(20_000),
      'src/AGENTS.md': 'Short rule',
    });
    const note = await noteFor(scratch, { title: 'Refund the order' });
    assert.match(
      note,
      /Short rule[^]*Read the file for the rest[^]*first:\n\n- docs\/z.md: Billing\n[^]*and 49 more$/,
    );
    assert.ok(note.length < 8500);
  });

  it('is empty when there is nothing, or nothing can be read', async () => {
    assert.equal(await noteFor(scratchRepo()), '');
    assert.equal(await noteFor(scratchRepo({ 'AGENTS.md': 'Rule' }), {}, 'no-such-commit'), '');
  });
});
