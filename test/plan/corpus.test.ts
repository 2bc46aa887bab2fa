import assert from 'node:assert/strict';
import { checkPlan } from '../../src/plan/check';
import { describeWithCorpus } from '../support/corpus';
import { checkCorpusFile, readCorpusFile, scorePlans, superpowersKeys } from './corpus-scores';
import { assertRoundTrip } from './support';

describeWithCorpus('real Superpowers plans', () => {
  it('finds the tasks, files and needs of Superpowers plans', () => {
    const { valid, references, chains, ...scores } = scorePlans();
    assert.deepEqual([...valid.wrong, ...references.wrong], []);
    for (const { total, wrong } of Object.values(scores))
      assert.ok(wrong.length / total <= 0.05, wrong.join('\n'));
    assert.ok(chains.found <= 1.2 * chains.key, `${chains.found} against ${chains.key}`);
  });

  it('writes each as a manifest that reads back the same', () => {
    for (const [file] of superpowersKeys()) assertRoundTrip(checkCorpusFile(file));
  });

  for (const [change, rewrite] of Object.entries({
    'heading depth': (text) => text.replace(/^(?=#+ )/gm, '#'),
    'letter case': (text) =>
      text.replace(/^#+ Task|^\*\*Files|^- (Create|Modify|Test):/gm, (it) => it.toUpperCase()),
    'bullet style': (text) => text.replace(/^( *)- /gm, '$1* '),
  })) {
    it(`reads the same graph after a change of ${change}`, () => {
      const graph = ({ manifest }) =>
        manifest.jobs.map((job) => [job.id, job.done, job.write_allowed, job.depends_on]);
      for (const [file] of superpowersKeys()) {
        const changed = checkPlan(rewrite(readCorpusFile(file)), file, { trackedFiles: [] });
        assert.deepEqual(graph(changed), graph(checkCorpusFile(file)), file);
      }
    });
  }
});
