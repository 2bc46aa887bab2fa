import assert from 'node:assert/strict';
import { scriptedCall } from './scripted-call';

const delegation = { allow: ['src/'], deny: [], children: 4 };
const task = (title) => ({ title, task: `Build ${title}.`, write_allowed: [`src/${title}/`] });
const append = (text) => `printf '%s\\r\\n\\n' '${text}' >> "$SHARDYARD_DELEGATE"`;
const delegate = (title) => append(JSON.stringify(task(title)));

describe('a command that delegates', () => {
  it('reports its tasks in order', async () => {
    const report = await scriptedCall(`${delegate('b')}\n${delegate('a')}`).ask({ delegation });
    assert.deepEqual([report.error, report.delegated], [undefined, [task('b'), task('a')]]);
  });

  it('is stopped if it works on, which is a success and keeps its usage', async () => {
    const script = `echo '{"costUsd": 0.25}' > "$SHARDYARD_REPORT"\n${delegate('a')}\nwhile sleep 0.05; do echo busy; done`;
    const { error, usage, delegated } = await scriptedCall(script).ask({ delegation, exitGraceMs: 50 });
    assert.deepEqual([error, usage, delegated], [undefined, { costUsd: 0.25 }, [task('a')]]);
  });

  it('hands out nothing when it crashes or writes what is no task', async () => {
    const crashed = await scriptedCall(`${delegate('a')}\nexit 3`).ask({ delegation });
    assert.match(crashed.error, /3/);
    const garbled = await scriptedCall(`${delegate('a')}\n${append('{"title": "b"}')}`).ask({ delegation });
    assert.match(garbled.error, /line 3 of SHARDYARD_DELEGATE.*write_allowed/);
    assert.deepEqual([crashed.delegated, garbled.delegated], [undefined, undefined]);
  });

  it('has no file without an offer, as a reviewer, or from an enclosing job', async () => {
    const { ask } = scriptedCall('printf "[%s]" "$SHARDYARD_DELEGATE"');
    assert.equal((await ask({ env: { SHARDYARD_DELEGATE: 'outer' } })).answer, '[]');
    assert.equal((await ask({ role: 'review', delegation })).answer, '[]');
  });
});
