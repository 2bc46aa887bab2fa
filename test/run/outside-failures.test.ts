import assert from 'node:assert/strict';
import { outsideCauses } from '../../src/gates/outside-causes';
import { project } from '../support/project';

const connect = (port) => `node -e "require('net').connect(${port}, '127.0.0.1')"`;

describe('a command that fails on the base too', () => {
  it('costs a fix round only when the job could have made it pass', async () => {
    const down = 'echo "Error: connect ECONNREFUSED 127.0.0.1:5432"';
    const commands = {
      service: `test -e "$SIGNALS/up" || { ${down}; exit 1; }`,
      program: 'test -e "$SIGNALS/up" || { no-such-tool; exit 2; }',
      unwritten: 'grep fixed unwritten.txt',
      server: `grep fixed server.txt || ${connect('$PORT')}`,
      broken: `test ! -e broken.txt || grep fixed broken.txt || { ${down}; exit 1; }`,
    };
    const each = (make) => Object.fromEntries(Object.keys(commands).map((id) => [id, make(id)]));
    const p = project({
      jobs: each((id) => ({ write_allowed: [`${id}.txt`], verify: [commands[id]] })),
      script: each((id) => ['first', 'fixed'].map((text) => ({ write: { [`${id}.txt`]: text } }))),
    });
    const { jobs } = await p.dispatch(2);
    assert.match(jobs.service.failure.message, /outside the repository: .*ECONNREFUSED/);
    assert.match(jobs.program.failure.message, /outside the repository: .*no-such-tool/);
    p.signal('up');
    await p.dispatch(0);
    assert.deepEqual(
      each((job) => p.calls({ job }).length),
      { service: 1, program: 1, unwritten: 2, server: 2, broken: 2 },
    );
  });

  it('is a set-up error in the tests of the result as well', async () => {
    const test = 'echo "Cannot connect to the Docker daemon"; exit 1';
    const p = project({ jobs: { a: 'a.txt' }, config: { gates: { test } } });
    const { output } = await p.exits(2, 'dispatch', 'plan.yaml');
    assert.match(output, /outside the repository: Cannot connect/);
  });
});

describe('the output of a failed command', () => {
  const cases = {
    'psql: error: connection to server at "localhost" (::1), port 5432 failed: Connection refused':
      'service 5432',
    'redis.exceptions.ConnectionError: Error 111 connecting to localhost:6379. Connection refused.':
      'service 6379',
    'dial tcp [::1]:9000: connect: connection refused': 'service 9000',
    'Error: getaddrinfo ENOTFOUND db.example': 'service db.example',
    'make: protoc: No such file or directory\r\nmake: *** [Makefile:2: test] Error 127': 'program protoc',
    'Error: spawnSync ffmpeg ENOENT': 'program ffmpeg',
    '/usr/bin/python3: No module named pytest': 'package pytest',
    'check.sh: line 2: DATABASE_URL: unbound variable': 'variable DATABASE_URL',
    "Error: Cannot find module './sum.js'": '',
    "FileNotFoundError: [Errno 2] No such file or directory: 'data.csv'": '',
    'Error: user: not found': '',
    'warning: cache: Connection refused\n1 failed': '',
    'connect ECONNREFUSED 127.0.0.1:6379\nAssertionError: 1 == 2': '',
  };
  it('names a cause outside the repository only when there is one', () => {
    for (const [output, cause] of Object.entries(cases)) {
      const found = outsideCauses(output).map(({ kind, subject }) => `${kind} ${subject}`);
      assert.equal(found.join(), cause, output);
    }
  });
});
