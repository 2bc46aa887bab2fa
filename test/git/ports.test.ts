import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { reservePorts } from '../../src/git/pool/ports';
import { scratchFolder } from '../support/scratch';

describe('port ranges', () => {
  it('stay with their slot, unless one is reserved or a port in it is in use', async () => {
    const home = scratchFolder();
    const firstPort = async () => {
      const { env, lock } = await reservePorts(home, home);
      lock.release();
      return Number(env.PORT);
    };
    const usual = await firstPort();
    const held = await reservePorts(home, home);
    assert.equal(Number(held.env.SHARDYARD_PORT), usual);
    assert.ok(Math.abs((await firstPort()) - usual) >= 10);
    held.lock.release();

    const server = createServer().listen(usual + 7, '127.0.0.1');
    await once(server, 'listening');
    const other = await firstPort().finally(() => server.close());
    assert.ok(Math.abs(other - usual) >= 10);
  });
});
