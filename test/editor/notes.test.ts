import assert from 'node:assert/strict';
import { noteOf } from '../../src/editor/findings/notes';
import { withoutRepeats } from '../../src/editor/findings/repeats';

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
        'b agrees with the finding (fix): It does.',
        'c says the finding is wrong (dismiss): It is closed below.',
      ],
    );
  });

  it('is the same note after an event that left the finding alone', () => {
    const first = finding();
    const note = noteOf(first);
    assert.equal(noteOf({ ...first }), note);
    const fix = { job: 'fix-1', stage: 'working', detail: 'Job fix-1 is working on it.' };
    const fixing = noteOf({ ...first, fix: 'fix-1' }, fix);
    assert.equal(fixing.finding.fix, 'fix-1');
    assert.equal(noteOf({ ...first, fix: 'fix-1' }, { ...fix }), fixing);
  });

  it('shows no sentence twice, and keeps code as it was written', () => {
    const unsaid = withoutRepeats('The handle leaks. Close it after the read.');
    assert.equal(unsaid('The handle leaks.'), '');
    assert.equal(
      unsaid('Close it after\tthe read. It takes a minute to show.'),
      'It takes a minute to show.',
    );
    assert.equal(unsaid('It takes a minute to show'), '');
    for (const code of ['if (a) {\n  close();\n}\n}', 'if (b) {\n  close();\n}'])
      assert.equal(unsaid(code), code);
  });
});
