import assert from 'node:assert/strict';
import { noteOf } from '../../src/editor/findings/notes';

const finding = (more) => ({
  status: 'unconfirmed',
  criticality: 'high',
  disposition: 'fix',
  members: [{ vendor: 'a', disposition: 'fix', description: 'It leaks.' }],
  ...more,
});

describe('a finding as the editor shows it', () => {
  it('takes its severity from status and criticality', () => {
    for (const [more, expected] of [
      [{ status: 'confirmed', criticality: 'low' }, 'Error confirmed, low'],
      [{ status: 'confirmed', single_vendor: true }, 'Error confirmed, high, single-vendor'],
      [{ status: 'disagreement' }, 'Error disagreement, high'],
      [{ criterion: 'It builds.' }, 'Error unmet criterion, high'],
      [{ status: 'confirmed', criticality: 'low', disposition: 'accept' }, 'Warning confirmed, low'],
      [{}, 'Warning unconfirmed, high'],
      [{ criticality: 'medium' }, 'Information unconfirmed, medium'],
    ]) {
      const { severity, code } = noteOf(finding(more));
      assert.equal(`${severity} ${code}`, expected);
    }
  });

  it('gives each vote an opinion, and names as source only those who stand behind it', () => {
    const votes = [
      { vendor: 'b', upheld: true, reason: 'It does.' },
      { vendor: 'c', upheld: false, reason: 'It is closed below.' },
    ];
    const { source, opinions } = noteOf(finding({ votes }));
    assert.equal(source, 'a, b');
    assert.deepEqual(
      opinions.map(({ name, stance, wants, words }) => `${name} ${stance} (${wants}): ${words}`),
      [
        'a wants a fix (fix): It leaks.',
        'b upholds it (fix): It does.',
        'c refutes it (dismiss): It is closed below.',
      ],
    );
  });

  it('is the same note after an event that left the finding alone', () => {
    const first = finding();
    const note = noteOf(first);
    assert.equal(noteOf({ ...first }), note);
    assert.equal(noteOf({ ...first, fix: 'fix-1' }).finding.fix, 'fix-1');
  });
});
