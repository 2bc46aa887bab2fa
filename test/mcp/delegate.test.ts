import assert from 'node:assert/strict';
import path from 'node:path';
import { TaskFile } from '../../src/agents/delegation/task-file';
import { bareEnvironment } from '../support/programs';
import { scratchFolder, writeFiles } from '../support/scratch';
import { connect } from './client';

const task = (title, ...write_allowed) => ({ title, task: `Build ${title}.`, write_allowed });

describe('shardyard mcp, inside a job', () => {
  let agent;
  afterEach(() => agent.close());

  it('serves delegate alone, refuses what it cannot take, and records the rest in call order', async () => {
    const dir = scratchFolder();
    const tasks = TaskFile.create(dir, { allow: ['src/'], deny: [], children: 2 });
    const env = { ...bareEnvironment(), SHARDYARD_JOB: 'parent', SHARDYARD_DELEGATE: tasks.file };
    agent = await connect({ dir, env });
    assert.deepEqual(
      agent.tools.map((tool) => tool.name),
      ['delegate'],
    );
    assert.match(agent.tools[0].description, /up to 2 tasks.*within: src\//);

    assert.match(await agent.refusal('delegate', task('out', 'lib/')), /outside this job's scope/);
    assert.match(await agent.refusal('delegate', { ...task('rich', 'src/a/'), share: 2 }), /share/);
    const wishes = [
      task('a', 'src/a/'),
      task('twin', 'src/a/x.js'),
      { ...task('b', 'src/b/'), share: 0.5 },
      task('c', 'src/c/'),
    ];
    const results = await Promise.all(wishes.map((wish) => agent.raw('delegate', wish)));
    assert.deepEqual(
      results.map((result) => !result.isError),
      [true, false, true, false],
    );
    assert.match(results[0].content[0].text, /end your turn.*called again with the results/);
    assert.deepEqual(tasks.read(), [wishes[0], wishes[2]]);
  });

  it("serves nothing in a job's worktree, even to an agent that passes on no variable", async () => {
    const home = scratchFolder();
    writeFiles(home, { 'worktrees/repo/1/README.md': '' });
    const dir = path.join(home, 'worktrees/repo/1');
    agent = await connect({ dir, env: { ...bareEnvironment(), SHARDYARD_HOME: home } });
    assert.deepEqual(agent.tools, []);
  });
});
