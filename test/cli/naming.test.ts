import assert from 'node:assert/strict';
import { connect } from '../mcp/client';
import { manifestOf, project, statuses } from '../support/project';

const RUN = '2026-12-01-api-rework';
const OTHER = '2026-12-02-docs';
const jobs = { api: 'api.js', ui: 'ui.js' };

describe('the list of plans', () => {
  it('has the files at the root that are named as plans', async () => {
    const plans = ['IMPLEMENTATION_PLAN.md', 'plan.md', 'tax-plan.markdown'];
    const others = ['README.md', 'floorplan.md', 'plan.md.bak', 'src/plan.md'];
    const p = project({ files: Object.fromEntries([...plans, ...others].map((file) => [file, '# Tax\n'])) });
    assert.deepEqual((await p.json(0, 'status')).plans.sort(), plans);
  });
});

describe('naming a run', () => {
  it('takes a part of its id, or nothing while it is the only open one', async () => {
    const finding = { criticality: 'low', description: 'It is empty.', file_path: 'api.js' };
    const p = project({
      files: { 'plan.yaml': manifestOf(jobs, { run_id: RUN }), 'rework/notes.txt': '' },
      script: { api: { write: { 'api.js': '', 'x.txt': '', ui: '' } }, ui: { write: { 'ui.js': '' } } },
      reviewers: { judge: { api: { findings: [finding] } } },
      config: { maxParallel: 1 },
    });
    assert.match((await p.exits(2, 'apply')).stderr, /No run is open.*dispatch a plan/);
    await p.dispatch(3);
    const status = await p.json(0, 'status');
    assert.deepEqual([status.run_id, status.runs.length, status.plans], [RUN, 1, []]);
    assert.match((await p.exits(2, 'approve')).stderr, /Name a job of run .*: api, ui/);
    assert.match((await p.exits(2, 'drop', 'api', 'ui')).stderr, /both a job and a part of run/);
    assert.deepEqual((await p.json(0, 'approve', 'api', 'x.txt')).jobs.api.approved, ['x.txt']);
    await p.exits(0, 'drop', 'api', 'api');
    assert.equal(
      (await p.json(0, 'logs', 'api')).job,
      'api',
      'a whole job id comes before a part of a run id',
    );

    await p.exits(0, 'dispatch');
    assert.equal(p.calls({ job: 'ui' }).length, 0, 'a bare dispatch only lists');
    const done = await p.json(0, 'dispatch', '--yes');
    assert.deepEqual(statuses(done), { api: 'done', ui: 'done' });
    assert.match((await p.exits(2, 'skip', 'apis')).stderr, /no job or run "apis".* are: api, ui\./);
    assert.doesNotMatch((await p.exits(0, 'dispatch', 'REWORK')).stdout, /already has run/);
    assert.equal((await p.json(0, 'dispatch', 'rework')).run_id, RUN, 'though a folder has that name');
    assert.equal((await p.json(0, 'review', 'api-re')).run_id, RUN);
    assert.deepEqual((await p.json(0, 'dismiss', done.findings[0].id, '--reason', 'fine')).findings, []);
    assert.equal((await p.json(0, 'apply')).phase, 'MERGED');
    assert.match((await p.exits(2, 'pause')).stderr, /No run is open.*api-rework/);
  });

  it('never guesses between runs, in the terminal or through MCP', async () => {
    const p = project({
      files: {
        'plan.yaml': manifestOf({ api: 'api.js' }, { run_id: RUN }),
        'docs.yaml': manifestOf({ guide: 'guide.txt' }, { run_id: OTHER }),
      },
      script: { api: { write: { 'api.js': '' } }, guide: { write: { 'guide.txt': '' } } },
    });
    await p.dispatch();
    await p.exits(0, 'dispatch', 'docs.yaml');
    assert.match((await p.exits(2, 'skip', 'guide')).stderr, /Several runs are open.*docs, .*rework/);
    assert.match((await p.exits(2, 'clean', '2026', '--force', '--yes')).stderr, /matches several runs/);
    assert.match((await p.exits(2, 'clean', '', '--force', '--yes')).stderr, /There is no run ""/);
    const chat = await connect(p);
    try {
      assert.equal((await chat.call('status', {})).run_id, undefined);
      assert.match(await chat.refusal('findings', {}), /Several runs are open/);
      assert.equal((await chat.call('status', { run: 'docs' })).run_id, OTHER);
      await p.exits(0, 'apply', 'docs');
      const status = await chat.call('status', {});
      assert.deepEqual([status.run_id, status.runs.length], [RUN, 2]);
      assert.equal((await chat.call('findings', {})).run_id, RUN);
    } finally {
      await chat.close();
    }
  });
});
