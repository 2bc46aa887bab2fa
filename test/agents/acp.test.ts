import assert from 'node:assert/strict';
import { acpAdapter } from '../../src/agents/adapters/acp';
import { scriptedCall } from './scripted-call';

/** An agent that answers each request with the next reply, and keeps all that it hears. A reply follows its notices. */
function replying(...replies) {
  const line = (message) => `echo '${JSON.stringify({ jsonrpc: '2.0', ...message })}'`;
  const steps = replies.map(
    ({ notices = [], result }) => String.raw`read -r request; printf '%s\n' "$request" >> heard
id=$(echo "$request" | sed 's/.*"id":\([^,}]*\).*/\1/')
${notices.map(line).join('\n')}
echo '{"jsonrpc":"2.0","id":'$id',"result":${JSON.stringify(result)}}'`,
  );
  const agent = scriptedCall(`${steps.join('\n')}\ncat >> heard`, 'acp');
  const heard = () =>
    agent
      .read('heard')
      .trim()
      .split('\n')
      .map((it) => JSON.parse(it));
  return { ...agent, heard };
}

const greeting = (agentCapabilities) => ({ result: { protocolVersion: 1, agentCapabilities } });
const SESSION = { result: { sessionId: 's' } };
const turn = (...notices) => ({ notices, result: { stopReason: 'end_turn' } });
const chunk = (messageId, text) => ({
  method: 'session/update',
  params: {
    sessionId: 's',
    update: { sessionUpdate: 'agent_message_chunk', messageId, content: { type: 'text', text } },
  },
});

describe('a scripted ACP agent', () => {
  it('is refused before any session is opened when it speaks another version', async () => {
    const { ask, heard } = replying({ result: { protocolVersion: 99 } });
    const { error } = await ask();
    assert.equal(error, 'mine speaks version 99 of the Agent Client Protocol, not version 1');
    assert.deepEqual(
      heard().map((it) => [it.method, it.params.clientInfo.name]),
      [['initialize', 'shardyard']],
    );
  });

  it('has its messages kept apart', async () => {
    const said = turn(chunk('a', 'Do'), chunk('a', 'ne.'), chunk('b', 'NEEDS-SCOPE: b.js'));
    assert.deepEqual(await replying(greeting({}), SESSION, said).ask(), {
      answer: 'Done.\n\nNEEDS-SCOPE: b.js',
      session: undefined,
    });
  });

  it('goes on with a session that it can resume but not load', async () => {
    const { ask, heard } = replying(
      greeting({ sessionCapabilities: { resume: {} } }),
      { result: {} },
      turn(),
    );
    const { session, error } = await ask({ session: 's' });
    assert.deepEqual([session, error, heard()[1].method], ['s', undefined, 'session/resume']);
  });

  it('gets no permission for a tool call that begins one turn too many', async () => {
    const options = [{ optionId: 'yes', name: 'Yes', kind: 'allow_once' }];
    const params = { sessionId: 's', toolCall: { toolCallId: 't', kind: 'execute' }, options };
    const asking = { id: 'leave', method: 'session/request_permission', params };
    const ignore = () => undefined;
    const supervisor = {
      turn: () => listener.interrupt(),
      activity: ignore,
      record: ignore,
      finished: ignore,
      running: ignore,
    };
    const listener = acpAdapter().listen({ role: 'implement', prompt: '', cwd: '/' }, supervisor);
    const send = (message) => listener.onLine(JSON.stringify({ jsonrpc: '2.0', ...message }));
    const replies = { initialize: greeting({}), 'session/new': SESSION };
    const answer = await new Promise((resolve) => {
      const write = (line) => {
        const { id, method, result } = JSON.parse(line);
        if (result) resolve(result);
        else if (method === 'session/prompt') send(asking);
        else if (replies[method]) send({ id, ...replies[method] });
      };
      listener.converse({ write, end: ignore });
    });
    assert.deepEqual(answer, { outcome: { outcome: 'cancelled' } });
  });
});
