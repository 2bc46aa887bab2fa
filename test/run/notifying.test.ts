import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { project, until } from '../support/project';

function eventsOf(p) {
  const file = path.join(p.env.SIGNALS, 'events');
  return existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1).map(JSON.parse) : [];
}
const told = (p, count) => until(() => eventsOf(p).length >= count && eventsOf(p));
const SAVE = 'cat >> "$SIGNALS/events"';

describe('the notify command', () => {
  it('hears of a decision at once and of the end, each once across restarts', async () => {
    const p = project({
      jobs: { a: 'a.txt', b: 'b.txt' },
      script: {
        a: { wait: 'b', write: { 'a.txt': 'a', '$(touch x).txt': 'stray' } },
        b: [{ signal: 'b', wait: 'never' }, { write: { 'b.txt': 'b' } }],
      },
      config: { notify: SAVE },
    });
    const running = p.start(['dispatch', 'plan.yaml']);
    const [{ event, job, run_id, text, inbox }] = await told(p, 1);
    assert.deepEqual([event, job, run_id, inbox[0].type], ['needs_user', 'a', 'demo', 'SCOPE_VIOLATION']);
    assert.equal(text, 'Run demo: a wrote outside its scope: $(touch x).txt');
    running.child.kill('SIGKILL');
    assert.match((await running).stdout, /to notify you +cat >>/);

    await p.dispatch(3);
    await p.exits(0, 'drop', 'a');
    await p.dispatch();
    await p.dispatch();
    // Events are sent in order, so a repeat would come before this one.
    p.rescript({ agent: { 'follow-up-1': { exit: 1 } } });
    await p.exits(1, 'dispatch', '--continue', 'demo', '--task', 'Add more.');
    const events = await told(p, 3);
    assert.deepEqual(
      events.map((it) => `${it.event} ${it.phase}`),
      ['needs_user BLOCKED', 'ended COLLECTED', 'ended FAILED'],
    );
    assert.match(events[1].text, /^Run demo: ready to apply/);
  });

  it('holds up nothing when it hangs and fails, and is not replaced by one that was never confirmed', async () => {
    const hang = 'while [ -d "$SIGNALS" ] && [ ! -e "$SIGNALS/go" ]; do sleep 0.1; done';
    const p = project({
      jobs: { a: 'a.txt' },
      script: { a: { write: { 'a.txt': 'a', 'b.txt': 'stray' } } },
      config: { notify: `${SAVE}; ${hang}; echo No route to the chat >&2; exit 7` },
    });
    await p.dispatch(3);
    await told(p, 1);
    p.reconfigure({ notify: 'touch "$SIGNALS/unconfirmed"' });
    await p.exits(0, 'cancel', 'demo');
    p.signal('go');
    assert.equal((await told(p, 2))[1].text, 'Run demo: cancelled.');
    await until(async () =>
      /notify command failed.*code 7\. No route to the chat/.test(
        (await p.exits(0, 'status', 'demo')).stdout,
      ),
    );
    assert.equal(existsSync(path.join(p.env.SIGNALS, 'unconfirmed')), false);
  });
});
