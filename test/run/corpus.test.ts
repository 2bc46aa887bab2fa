import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { onPath } from '../../scripts/tools.mjs';
import { corpusFolder, describeWithCorpus } from '../support/corpus';
import { project, pythonPath, statuses } from '../support/project';

const SAMPLES = {
  'a Superpowers plan': 'plans-superpowers/agent-orchestrator--2026-02-25-webhook-linear.md',
  'a Compound V manifest': 'manifests/2026-06-30-v-onboard.yaml',
};

describeWithCorpus('dispatching real files with a scripted agent', () => {
  for (const [kind, sample] of Object.entries(SAMPLES)) {
    it(`takes ${kind} to the end, and applies it`, async () => {
      const file = path.basename(sample);
      const p = project({
        files: { [file]: readFileSync(path.join(corpusFolder, sample)) },
        reviewers: { alpha: {} },
        // The plan's last task only runs its package manager, which this repository has nothing for.
        programs: { python3: pythonPath(), pnpm: onPath('true') },
      });
      const report = await p.json(0, 'dispatch', file);
      const jobs = Object.values(report.jobs);
      assert.deepEqual(
        [new Set(Object.values(statuses(report))), report.verdict],
        [new Set(['done']), 'pass'],
      );
      assert.ok(jobs.length > 3);
      // The scripted agent leaves out files that a task lists, for which a job is asked once more.
      const calls = jobs.filter((job) => job.attempts > 0).map((job) => (job.left_out?.length ? 2 : 1));
      assert.equal(
        p.calls({ backend: 'agent' }).length,
        calls.reduce((sum, n) => sum + n),
      );
      await p.exits(0, 'apply', report.run_id);
      const landed = jobs.filter((job) => job.commit);
      assert.equal(p.git('rev-list', '--count', 'HEAD'), String(landed.length + 1));
    });
  }
});
