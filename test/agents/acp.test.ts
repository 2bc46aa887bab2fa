import assert from 'node:assert/strict';
import { scriptedCall } from './scripted-call';

describe('an ACP agent of another protocol version', () => {
  it('is refused before any session is opened', async () => {
    const { ask, read } = scriptedCall(
      String.raw`read -r hello
id=$(echo "$hello" | sed 's/.*"id":\([^,}]*\).*/\1/')
echo '{"jsonrpc":"2.0","id":'$id',"result":{"protocolVersion":99}}'
cat > heard`,
      'acp',
    );
    const { error } = await ask({ timeoutMs: 20_000 });
    assert.equal(error, 'mine speaks version 99 of the Agent Client Protocol, not version 1');
    assert.equal(read('heard'), '');
  });
});
