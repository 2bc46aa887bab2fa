import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect as connectTo } from 'node:net';
import * as z from 'zod';
import { connect, githubRepoOf } from '../../src/github/client';
import { githubServer, REMOTE_URL, TOKEN } from '../support/github-server';
import { scratchFolder, writeFiles } from '../support/scratch';

describe('reaching GitHub', () => {
  it("takes the token from the gh command, and goes through the user's proxy", async () => {
    const hub = await githubServer();
    const tunnels = [];
    const proxy = createServer().on('connect', ({ url }, client) => {
      tunnels.push(client);
      const server = connectTo(Number(url.split(':')[1]), '127.0.0.1');
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(server).pipe(client);
      client.on('close', () => server.destroy());
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const bin = scratchFolder();
    writeFiles(bin, { gh: `#!/bin/sh\n[ "$1 $2" = "auth token" ] && echo ${TOKEN}\n` });
    const before = { ...process.env };
    const noTokens = { GH_TOKEN: '', GITHUB_TOKEN: '', SHARDYARD_GITHUB_TOKEN: '' };
    const address = `http://127.0.0.1:${proxy.address().port}`;
    Object.assign(process.env, hub.env, noTokens, { PATH: bin, http_proxy: address, no_proxy: '' });
    try {
      const github = connect(githubRepoOf(REMOTE_URL));
      assert.equal(github.hasToken, true);
      assert.deepEqual(await github.list('GET /pulls', {}, z.array(z.unknown())), []);
      assert.equal(tunnels.length, 1);
    } finally {
      for (const name of Object.keys(process.env)) Reflect.deleteProperty(process.env, name);
      Object.assign(process.env, before);
      tunnels.forEach((it) => it.destroy());
      proxy.close();
      await hub.close();
    }
  });
});
