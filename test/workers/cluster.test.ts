import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { onPath } from '../../scripts/tools.mjs';
import { unlessMissing } from '../../src/base/files';
import { journaled, shellProgram, startCluster, workerPackages } from '../support/cluster';
import { manifestOf, statuses, until } from '../support/project';
import { scratchFolder } from '../support/scratch';

const INCLUDED_SECRET = 'hunter2-9f8e7d6c5b4a39281706';
const WORKER_SECRET = 'worker-7c1d2e3f4a5b6c7d8e9f';
const HOME_SECRET = 'home-0a1b2c3d4e5f60718293';
const TEMPORAL_KEY = 'temporal-5d4c3b2a19087f6e5d4c';
const AT_ONCE = 4;

let cluster, server, serverFolder;

const eventsOf = (p, type) => p.journal().filter((it) => it.type === type);
const isAlive = (pid) => {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
};

/** Every byte of the server's database. */
const storedByTemporal = () =>
  readdirSync(serverFolder)
    .map((file) => unlessMissing(() => readFileSync(path.join(serverFolder, file), 'latin1')))
    .join('');

async function cli(p, code, ...args) {
  const result = await cluster.shardyard(p, ...args);
  assert.equal(result.code, code, result.output);
  return args.includes('--json') ? JSON.parse(result.stdout) : result.output;
}

/** What a worker's agent says comes with a later heartbeat than the start of its call. */
function shows(p, args, pattern) {
  let output;
  return until(
    async () => pattern.test((output = await cli(p, 0, ...args))),
    () => `${pattern} in:\n${output}`,
  );
}

const dispatch = (p) => cluster.shardyard(p, 'dispatch', 'plan.yaml', '--json');

async function reportOf(running, code = 0) {
  const result = await running;
  assert.equal(result.code, code, result.output);
  assert.doesNotMatch(result.stderr, /\(node:\d+\)/);
  return JSON.parse(result.stdout);
}

/** Its jobs are named by these letters. Each writes its file, and then waits for the signal `end`. */
function projectThatWaits(project, letters) {
  const each = (value) => Object.fromEntries([...letters].map((it) => [it, value(`${it}.js`)]));
  return project({
    jobs: each((file) => file),
    script: each((file) => ({ write: { [file]: '1;\n' }, wait: 'end' })),
  });
}

const SCENARIOS = {
  async 'give the job of one that is cut off to another, and land only that result'() {
    const { project, worker, git } = cluster.queue(server, 'cut', { heartbeatSeconds: 4 });
    const write = { sh: 'echo "// $WORKER" >a.js' };
    const script = {
      a: [
        { ...write, signal: 'far', wait: 'finish' },
        { ...write, wait: 'landing' },
      ],
    };
    const p = project({ jobs: { a: 'a.js' }, script });
    const far = worker('far', { isFar: true });
    const running = dispatch(p);
    await journaled(p, { type: 'attempt-started' });
    await p.signalled('far');
    cluster.setCable('down');
    worker('near');
    p.signal('finish');
    await journaled(p, { type: 'attempt-started', attempt: 2 });
    cluster.setCable('up');
    await far.prints(/attempt 1: (done|stopped)/);
    p.signal('landing');
    assert.equal((await reportOf(running)).jobs.a.worker, 'near');
    assert.equal(p.landed('a.js'), '// near');
    assert.equal(eventsOf(p, 'job-landed').length, 1);
    const replies = git('for-each-ref', '--format=%(refname)').match(/.*\/replies\/.*/g);
    assert.deepEqual(replies.map((it) => git('show', `${it}:a.js`)).sort(), ['// far\n', '// near\n']);
  },

  async 'wait for a server, and outlive its restart with or without its database'() {
    const own = cluster.server();
    const { project, worker } = cluster.queue(own, 'restart', { heartbeatSeconds: 20 });
    const write = (file) => ({ write: { [file]: '1;\n' }, wait: file });
    const jobs = { a: 'a.js', b: 'b.js' };
    const p = project({ jobs, script: { a: write('a.js'), b: write('b.js') } });
    const running = dispatch(p);
    // The package is missing until it is where the advice puts it.
    const prefix = scratchFolder('prefix');
    const bare = { programs: { npm: onPath('npm') }, env: { NODE_PATH: '', npm_config_prefix: prefix } };
    const refused = await worker('one', bare);
    assert.equal(refused.code, 2);
    assert.match(refused.output, /npm install --global @temporalio\/worker@1\.28$/m);
    mkdirSync(path.join(prefix, 'lib'));
    symlinkSync(workerPackages(), path.join(prefix, 'lib/node_modules'));
    worker('one', bare);
    await running.prints(/waiting for the Temporal server at 10\.77/);
    assert.match(await cli(p, 2, 'doctor'), /error +Temporal .* cannot be reached/);
    await journaled(p, { type: 'worker-status', job: 'a' });
    assert.match(await cli(p, 0, 'tell', 'demo', 'a', 'Be brief.'), /message when a worker takes the job/);
    const database = path.join(scratchFolder(), 'temporal.db');
    await own.start(database);
    await until(() => eventsOf(p, 'attempt-started').length === 2);

    await own.kill();
    p.signal('a.js');
    await own.start(database);
    await p.happened('job-landed', 'a');
    await own.kill();
    await own.start();
    await journaled(p, { waiting: 'it does not answer' });
    p.signal('b.js');
    assert.deepEqual(statuses(await reportOf(running)), { a: 'done', b: 'done' });
    assert.equal(p.calls().length, 2);
    assert.match(p.calls({ job: 'a' })[0].prompt, /The user says: Be brief\./);
  },

  async 'give the job of one that is killed to another, and keep the work of one that is stopped or comes back'() {
    const { project, worker } = cluster.queue(server, 'killed', { heartbeatSeconds: 5 });
    const add = (signal) => ({ sh: 'echo "// $WORKER" >>a.js', signal, wait: 'never' });
    const script = { a: [add('first'), add('second'), add('third'), { sh: 'echo "// last" >>a.js' }] };
    const p = project({ jobs: { a: 'a.js' }, script });
    const at = (attempt, signal) =>
      Promise.all([journaled(p, { type: 'attempt-started', attempt }), p.signalled(signal)]);
    const one = worker('one');
    const running = dispatch(p);
    await at(1, 'first');
    one.child.kill('SIGKILL');
    // This worker never comes back, and nothing else would count or limit what its agent spends.
    await until(() => !isAlive(p.calls()[0].pid));
    let two = worker('two');
    await running.prints(/goes back to the workers: worker one was lost/);

    await at(2, 'second');
    two.child.kill('SIGTERM');
    assert.equal((await two).code, 0);
    two = worker('two', { home: two.home });
    await at(3, 'third');
    two.child.kill('SIGKILL');
    await two;
    await worker('two', { home: two.home }).ready();
    const { jobs } = await reportOf(running, 2);
    assert.match(jobs.a.failure.message, /3 workers in a row were lost or stopped/);

    assert.match(await cli(p, 0, 'logs', 'demo', 'a'), /cut short: worker one was lost/);

    await reportOf(dispatch(p));
    assert.match(p.landed('a.js'), /^(\/\/ two\n){1,2}\/\/ last$/);
    assert.equal(eventsOf(p, 'job-landed').length, 1);
  },

  async 'are attached to by the runner after one that was killed, which pays for nothing twice, and passes on a message, a cancel and a budget cap'() {
    const { project, worker } = cluster.queue(server, 'attach', { heartbeatSeconds: 8 });
    const turn = (job) => ({
      print: `${job} began\n`,
      write: { [`${job}.js`]: '1;\n' },
      signal: job,
      wait: `end ${job}`,
    });
    const ids = ['a', 'b', 'c', 'd'];
    const p = project({
      jobs: Object.fromEntries(ids.map((it) => [it, `${it}.js`])),
      script: Object.fromEntries(ids.map((it) => [it, [turn(it), { sh: `echo '2;' >>${it}.js` }]])),
      config: { budget: { job: 10 } },
    });
    const only = worker('only', { places: 2 });
    const first = dispatch(p);
    await until(() => eventsOf(p, 'call-started').length === 2 && eventsOf(p, 'attempt-sent').length === 4);
    const [finished, running] = eventsOf(p, 'attempt-started').map((it) => it.job);
    await shows(p, ['logs', 'demo', running], new RegExp(`on worker only[^]*${running} began`));
    await shows(p, ['status', 'demo'], new RegExp(`${running} +running .*\\(on only: `));
    first.child.kill('SIGKILL');
    await first;
    assert.match(
      await cli(p, 0, 'status', 'demo'),
      new RegExp(`${running} +unwatched .*shardyard cancel demo`),
    );

    // With no runner, one job ends, one goes on, one begins and one stays in the queue.
    p.signal(`end ${finished}`);
    await until(() => p.calls().length === 3);
    const begun = p.calls()[2];
    const queued = ids.find((it) => p.calls({ job: it }).length === 0);
    await p.signalled(begun.job);
    const second = dispatch(p);
    await p.happened('job-landed', finished);
    assert.equal(p.calls().length, 3);
    await cli(p, 0, 'cancel', 'demo', queued);
    await journaled(p, { type: 'job-deferred', job: queued });
    await cli(p, 0, 'tell', 'demo', running, 'Add a line.');
    const { commit } = await p.happened('job-landed', running);
    assert.equal(p.git('show', `${commit}:${running}.js`), '1;\n2;');
    assert.match(p.calls({ job: running })[1].prompt, /The user says: Add a line\./);
    second.child.kill('SIGKILL');
    await second;

    await cli(p, 0, 'cancel', 'demo');
    assert.equal(isAlive(begun.pid), false);
    const { jobs, budget } = await cli(p, 0, 'status', 'demo', '--json');
    assert.equal(p.git('show', `${jobs[begun.job].ref}:${begun.job}.js`), '1;');
    assert.deepEqual(
      [p.calls().length, eventsOf(p, 'call-started').length, eventsOf(p, 'call-finished').length],
      [4, 4, 4],
    );
    // A scripted agent is charged a dollar for each minute begun. One whose runner was killed here would cost all ten.
    assert.ok(budget.charged.usd >= 4 && budget.charged.usd <= 8, JSON.stringify(budget));
    assert.match(
      await cli(p, 0, 'status', 'demo'),
      new RegExp(`${running} +done .*\\(2 attempts, on only\\)`),
    );

    // Nothing but the cap ends this agent.
    const spend = { sh: `echo '1;' >a.js; echo '{"costUsd": 3}' >"$SHARDYARD_REPORT"`, wait: 'never' };
    const capped = project({
      jobs: { a: 'a.js' },
      script: { a: [spend, { sh: `echo '2;' >>a.js` }] },
      config: { budget: { job: 2 } },
    });
    assert.equal((await reportOf(dispatch(capped), 3)).budget.charged.usd, 3);
    assert.deepEqual(
      capped.calls().map((it) => isAlive(it.pid)),
      [false],
    );
    await only.prints(/attempt 1: stopped at its budget/);
    const raised = await cli(capped, 0, 'dispatch', 'demo', '--job-budget', '10');
    assert.match(raised, /did not report what a call used, so the budget assumes \$1\.00 a minute/);
    assert.equal(capped.landed('a.js'), '1;\n2;');
    only.child.kill();
  },

  async 'do set-up, the agent, lint and commands with their own programs, and get and send no secret'() {
    const { project, worker, git } = cluster.queue(server, 'plain');
    const agent = shellProgram(`prompt=$(cat)
      case $SHARDYARD_JOB$SHARDYARD_ATTEMPT in
        a1) echo "// TODO" >a.js; test ! -e .env -a ! -e "$CHECKOUT/.env" -a -z "$TEMPORAL_API_KEY" ;;
        a2) echo "// $WORKER, $(cat made)" >a.js ;;
        big1) echo "$prompt" | wc -c >big.txt; echo "$prompt"; echo "key $SERVICE_TOKEN" ;;
        leak*) echo "export const key = '$SERVICE_TOKEN';" >leak.js
          echo "$prompt" | grep "Log in"; echo "leak has $SERVICE_TOKEN"
          until [ -e "$SEEN" ]; do sleep 0.2; done ;;
      esac`);
    const programs = { 'far-agent': agent, 'far-lint': shellProgram('! grep -Hn TODO "$@"') };
    const login = `Log in with ${INCLUDED_SECRET} or ${HOME_SECRET}.\n`;
    const body = `${login}${'Every word of this counts.\n'.repeat(90_000)}`;
    const team = { TEMPORAL_NAMESPACE: 'team', TEMPORAL_API_KEY: TEMPORAL_KEY, TEMPORAL_TLS: 'false' };
    const p = project({
      files: {
        '.gitignore': '.env\nmade\n',
        '.worktreeinclude': '.env\n',
        '.env': `DB_PASSWORD=${INCLUDED_SECRET}\n`,
      },
      env: { ...team, DEPLOY_TOKEN: HOME_SECRET },
      config: {
        backends: { far: { kind: 'command', command: ['far-agent'] } },
        setup: 'echo "set up on $WORKER" >made',
        gates: {
          lint: [{ files: 'a.js', command: ['far-lint', '{files}'] }],
          test: 'test -z "$WORKER" -a -e .env',
        },
        retries: 1,
        onViolation: 'continue',
      },
    });
    const verify = [{ command: 'grep "$WORKER, set up" a.js && test -n "$WORKER"' }];
    p.write({
      'plan.yaml': manifestOf({
        a: { write_allowed: ['a.js'], verify },
        big: { write_allowed: ['big.txt'], body },
        leak: { write_allowed: ['leak.js'], body: login },
      }),
    });
    const running = cluster.shardyard(p, 'dispatch', 'plan.yaml');
    await running.prints(
      /waiting for a worker: none serves queue plain\. Start one with: shardyard worker --temporal/,
    );
    await running.prints(/Your code, with its history, and the prompts will be pushed to git:/);
    const env = {
      ...team,
      SERVICE_TOKEN: WORKER_SECRET,
      CHECKOUT: p.dir,
      SEEN: path.join(p.env.SIGNALS, 'seen'),
    };
    const both = [worker('one', { programs, env }), worker('two', { programs, env })];
    // While its agent runs, this can only have come through Temporal.
    const live = path.join(p.dir, '.git/shardyard/demo/transcripts/leak/attempt-1.log');
    await until(() => unlessMissing(() => readFileSync(live, 'utf8'))?.includes('leak has'));
    const stored = storedByTemporal();
    p.signal('seen');
    const { code, output } = await running;
    assert.equal(code, 3, output);
    assert.match(output, /a attempt 2 .* on worker (one|two)/);

    const { jobs } = await cli(p, 0, 'status', 'demo', '--json');
    assert.deepEqual([jobs.a.status, jobs.big.status, jobs.leak.status], ['done', 'done', 'blocked']);
    const places = new Set(eventsOf(p, 'worker-status').flatMap((it) => (it.job === 'a' && it.worker) || []));
    assert.deepEqual([...places], [jobs.a.worker]);
    assert.equal(p.landed('a.js'), `// ${jobs.a.worker}, set up on ${jobs.a.worker}`);
    assert.ok(Number(p.landed('big.txt')) > body.length);
    const transcript = p.read('.git/shardyard/demo/transcripts/big/attempt-1.log');
    assert.ok(transcript.length > body.length && transcript.endsWith('key [redacted]\n'));
    assert.match(p.git('show', `${jobs.leak.ref}:leak.js`), /SECRET_NOT_SENT/);
    await cli(p, 0, 'skip', 'demo', 'leak');
    await cli(p, 0, 'dispatch', 'demo');
    assert.deepEqual(eventsOf(p, 'tests-finished').at(-1).problems, []);

    const sent = git('cat-file', '--batch-all-objects', '--batch');
    for (const [place, text] of Object.entries({ remote: sent, Temporal: stored + storedByTemporal() })) {
      assert.ok(/Log in with \[[a-z ]+\] or \[/.test(text) && text.includes('leak has [redacted]'), place);
      for (const secret of [INCLUDED_SECRET, HOME_SECRET, WORKER_SECRET, TEMPORAL_KEY, 'DB_PASSWORD'])
        assert.ok(!text.includes(secret), `${place} has ${secret}`);
    }

    both[1].child.kill();
    await worker('bare', { env: team }).ready();
    const doctor = await cli(p, 2, 'doctor');
    assert.match(
      doctor,
      /ok +remote[^]*ok +Temporal[^]*error +worker bare +Backend "far" runs far-agent[^]*ok +worker one +4 places/,
    );

    git(
      'update-ref',
      'refs/shardyard-workers/demo-of-another/1',
      git('for-each-ref', '--count=1', '--format=%(objectname)').trim(),
    );
    assert.match(await cli(p, 0, 'clean', 'demo', '--force', '--yes'), /and its refs in git:/);
    assert.equal(git('for-each-ref', '--format=%(refname)'), 'refs/shardyard-workers/demo-of-another/1\n');
  },

  async 'land no mark for a secret that they kept back, and leave no refs unsaid'() {
    const { project, worker, git } = cluster.queue(server, 'marks');
    const line = `export const fixture = 'ghp_${'aB3dE6gH9'.repeat(4)}';`;
    const p = project({
      jobs: { a: 'a.js' },
      script: { a: { write: { 'a.js': line } } },
      config: { retries: 0 },
    });
    worker('marking');
    const held = await cli(p, 3, 'dispatch', 'plan.yaml');
    assert.match(held, /a\.js.*has a mark in place of an unsent secret[^]*shardyard take-over demo a/);
    assert.doesNotMatch(held, /shardyard approve/);
    assert.match(await cli(p, 2, 'approve', 'demo', 'a'), /cannot be approved.*Take the job over/);
    const { folder } = await cli(p, 0, 'take-over', 'demo', 'a', '--json');
    writeFileSync(path.join(folder, 'a.js'), line);
    await cli(p, 0, 'hand-back', 'demo', 'a');
    assert.match(await cli(p, 3, 'dispatch', 'demo'), /a\.js.*holds a secret[^]*shardyard approve demo a/);
    await cli(p, 0, 'approve', 'demo', 'a');
    await reportOf(dispatch(p));
    assert.equal(p.landed('a.js'), line);

    git('update-ref', 'refs/shardyard-workers/other/1', p.git('rev-parse', 'HEAD'));
    const remote = git('rev-parse', '--absolute-git-dir').trim();
    renameSync(remote, `${remote}-away`);
    const cleaned = await cli(p, 0, 'clean', 'demo', '--force', '--yes');
    renameSync(`${remote}-away`, remote);
    assert.match(cleaned, /transcripts of run demo are still in its remote/);
    await cluster.inHub(['sh', '-c', /once it is back: (.*)/.exec(cleaned)[1]], { cwd: p.dir, env: p.env });
    assert.equal(git('for-each-ref', '--format=%(refname)'), 'refs/shardyard-workers/other/1\n');
  },

  async 'hand their one place from job to job, and to the next run'() {
    // Unless it is told, the worker keeps a linted job's place for longer than a test may take.
    const { project, worker } = cluster.queue(server, 'one-place', { heartbeatSeconds: 600 });
    const jobs = { a: 'a.js', b: 'b.js', c: { write_allowed: ['c.js'], depends_on: ['a', 'b'] } };
    const config = { gates: { lint: [{ files: '*.js', command: ['sh', '-c', ':'] }] } };
    const [first, next] = [project({ jobs, config }), project({ jobs: { d: 'd.js' } })];
    worker('small', { places: 1 });
    assert.deepEqual(statuses(await reportOf(dispatch(first))), { a: 'done', b: 'done', c: 'done' });
    assert.deepEqual(statuses(await reportOf(dispatch(next))), { d: 'done' });
  },

  async 'take the next job with no word from the runner, once the last has no more use for its place'() {
    const { project, worker } = cluster.queue(server, 'left', { heartbeatSeconds: 600 });
    const hold = 'touch "$SIGNALS/checking"; until [ -e "$SIGNALS/checked" ]; do sleep 0.1; done';
    const verify = [{ command: `test "$(cat a.js)" = '2;' && { ${hold}; }` }];
    const first = project({
      jobs: { a: { write_allowed: ['a.js'], verify } },
      script: { a: [{ write: { 'a.js': '1;' }, wait: 'queued' }, { write: { 'a.js': '2;' } }] },
    });
    const broken = (file) => [{ write: { [file]: '(' } }, { write: { [file]: '1;' } }];
    const next = project({
      jobs: { b: 'b.js', c: 'c.js' },
      script: { b: broken('b.js'), c: broken('c.js') },
    });
    worker('small', { places: 1, env: { SIGNALS: first.env.SIGNALS } });
    const runners = [dispatch(first)];
    await until(() => first.calls().length === 1);
    runners.push(dispatch(next));
    for (const job of ['b', 'c'])
      await journaled(next, { job, waiting: 'waiting for a free worker on queue left' });
    first.signal('queued');
    await first.signalled('checking');
    assert.deepEqual([first.calls().length, next.calls().length], [2, 0]);

    for (const { child } of runners) child.kill('SIGKILL');
    await Promise.all(runners);
    first.signal('checked');
    await until(() => next.calls().length === 2);
    // Their fix rounds find a place again.
    assert.deepEqual(statuses(await reportOf(dispatch(next))), { b: 'done', c: 'done' });
    assert.equal(next.calls().length, 4);
  },

  async 'are spared the queued jobs while the run is paused or a job is blocked'() {
    const { project, worker } = cluster.queue(server, 'held', { heartbeatSeconds: 600 });
    // Each goes outside its scope, and so keeps its place until the gates have spoken.
    const stray = { write: { 'other.js': '1;\n' }, wait: 'go' };
    const p = project({
      jobs: { a: 'a.js', b: 'b.js', c: 'c.js', d: 'd.js' },
      script: { a: stray, b: stray, c: stray, d: stray },
      config: { retries: 0 },
    });
    const sent = (count) =>
      until(() => eventsOf(p, 'attempt-sent').filter((it) => it.commit).length === count);
    const paused = dispatch(p);
    await sent(4);
    await cli(p, 0, 'pause', 'demo');
    await paused;
    assert.equal(eventsOf(p, 'job-deferred').length, 4);

    await cli(p, 0, 'resume', 'demo');
    const running = dispatch(p);
    await sent(8);
    worker('small', { places: 1 });
    p.signal('go');
    // The place may reach one more job before the others are taken back.
    const left = Object.values(statuses(await reportOf(running, 3))).filter((it) => it === 'pending');
    assert.ok(
      left.length >= 2 && p.calls().length <= 2,
      `${left.length} left after ${p.calls().length} calls`,
    );
  },

  async 'stop what the user stops while there is no runner, and nothing else'() {
    const { project, worker, git } = cluster.queue(server, 'unwatched', { heartbeatSeconds: 600 });
    const p = projectThatWaits(project, 'abcdefgh');
    const only = worker('only');
    const runner = dispatch(p);
    await until(() => eventsOf(p, 'call-started').length === 4 && p.calls().length === 4);
    await until(() => eventsOf(p, 'attempt-sent').length === 8);
    runner.child.kill('SIGKILL');
    await runner;
    const running = p.calls().map((it) => it.job);
    const queued = [...'abcdefgh'].filter((it) => !running.includes(it));
    const atWork = () => p.calls().flatMap((it) => (isAlive(it.pid) ? it.job : []));
    const unwatched = (output) => output.match(/\w(?= +unwatched)/g) ?? [];
    assert.match(await cli(p, 0, 'logs', 'demo', queued[0]), /is unwatched: .* shardyard dispatch demo/);

    assert.ok(!unwatched(await cli(p, 0, 'cancel', 'demo', queued[0])).includes(queued[0]));
    assert.equal(unwatched(await cli(p, 0, 'skip', 'demo', queued[1])).length, 6);
    assert.deepEqual(unwatched(await cli(p, 0, 'pause', 'demo')), running.toSorted());
    await cli(p, 0, 'cancel', 'demo', running[0]);
    assert.deepEqual(atWork(), running.slice(1));
    const { folder } = await cli(p, 0, 'take-over', 'demo', running[1], '--json');
    assert.equal(readFileSync(path.join(folder, `${running[1]}.js`), 'utf8'), '1;\n');
    assert.deepEqual(atWork(), running.slice(2));

    assert.match(await cli(p, 0, 'clean', 'demo', '--force'), /Would first stop \w.* on workers/);
    assert.doesNotMatch(await cli(p, 0, 'clean', 'demo', '--force', '--yes'), /could not be told/);
    assert.deepEqual([atWork(), p.calls().length, git('for-each-ref')], [[], 4, '']);
    only.child.kill();
  },

  async 'are told of a stop that is repeated once the server is back'() {
    const own = cluster.server();
    const database = path.join(scratchFolder(), 'temporal.db');
    await own.start(database);
    const { project, worker } = cluster.queue(own, 'outage', { heartbeatSeconds: 600 });
    const live = projectThatWaits(project, 'ab');
    const stops = [['cancel'], ['pause'], ['pause', 'c'], ['cancel', 'c'], ['take-over', 'c']].map(
      ([command, ...job]) => ({ p: projectThatWaits(project, 'c'), args: [command, 'demo', ...job] }),
    );
    const [running, ...runners] = [live, ...stops.map(({ p }) => p)].map(dispatch);
    for (const job of 'ab') await journaled(live, { type: 'worker-status', job });
    for (const { p } of stops) await journaled(p, { type: 'worker-status' });
    await own.kill();
    // The first run is cancelled with its runner alive.
    for (const runner of runners.slice(1)) runner.child.kill('SIGKILL');
    await Promise.all(runners.slice(1));

    await cli(live, 0, 'cancel', 'demo', 'a');
    const tryAll = (code) => Promise.all(stops.map(({ p, args }) => cli(p, code, ...args)));
    for (const output of await tryAll(2))
      assert.match(output, /could not be told to stop c\. The Temporal .* cannot be reached.* try again/);
    stops[2].args[0] = 'skip';
    assert.match(await cli(stops[2].p, 2, ...stops[2].args), /could not be told to stop c/);
    assert.match(await cli(stops[0].p, 0, 'status', 'demo'), /To tell them: shardyard cancel demo/);
    await own.start(database);
    for (const output of await tryAll(0)) assert.doesNotMatch(output, /unwatched|cannot be|already ended/);
    await journaled(live, { type: 'job-deferred', job: 'a' });

    const only = worker('only');
    live.signal('end');
    assert.deepEqual(statuses(JSON.parse((await running).stdout)), { a: 'cancelled', b: 'done' });
    assert.deepEqual([live.calls().length, stops.flatMap(({ p }) => p.calls())], [1, []]);
    only.child.kill();
    await own.kill();
  },

  async 'start no job and leave no ref of a run that was cleaned while they could not be told'() {
    const own = cluster.server();
    const database = path.join(scratchFolder(), 'temporal.db');
    await own.start(database);
    const { project, worker, git } = cluster.queue(own, 'late', { heartbeatSeconds: 600 });
    const [ends, queued] = ['a', 'bcde'].map((it) => projectThatWaits(project, it));
    const runners = [dispatch(ends)];
    const first = worker('only');
    await until(() => ends.calls().length === 1);
    // All its requests are pushed before the worker fetches any.
    first.child.kill('SIGSTOP');
    runners.push(dispatch(queued));
    for (const job of 'bcde') await journaled(queued, { type: 'worker-status', job });
    first.child.kill('SIGCONT');
    await until(() => queued.calls().length === 3);
    for (const runner of runners) runner.child.kill('SIGKILL');
    await Promise.all([...runners, own.kill()]);
    const removals = [ends, queued].map((p) => cli(p, 0, 'clean', 'demo', '--force', '--yes'));
    for (const output of await Promise.all(removals))
      assert.match(output, /Removed run demo[^]*could not be told to stop/);

    ends.signal('end');
    await first.prints(/attempt 1: done/);
    await until(() => git('for-each-ref') === '');
    first.child.kill();
    await first;
    assert.equal(git('for-each-ref'), '');
    await own.start(database);
    const second = worker('only', { home: first.home });
    await second.prints(/The job is not started: its run's refs have been removed/);
    assert.equal(queued.calls().length, 3);
    second.child.kill();
    await own.kill();
  },

  async 'are refused without the API key, as runners are, and take the jobs of all runs by priority'() {
    // Temporal keeps the order only within a partition.
    const own = cluster.server();
    const partitions = ['Read', 'Write'].map((it) => `matching.numTaskqueue${it}Partitions=1`);
    await own.start(undefined, ...partitions.map((it) => `--dynamic-config-value=${it}`));
    const { project, worker } = cluster.queue(await cluster.behindKey(own, TEMPORAL_KEY), 'keyed');
    const [wrong, env] = ['expired', TEMPORAL_KEY].map((it) => ({
      TEMPORAL_API_KEY: it,
      TEMPORAL_TLS: 'false',
    }));
    const job = (id, priority) => ({ [id]: { write_allowed: [`${id}.js`], priority } });
    const first = project({ jobs: { ...job('usual'), ...job('late', 9) }, env: wrong });
    const second = project({ jobs: job('urgent', 1), env });

    for (const { code, output } of [await worker('one', { env: wrong }), await dispatch(first)]) {
      assert.notEqual(code, 0);
      assert.match(output, /refused: Request unauthorized\..* TEMPORAL_API_KEY/);
    }
    Object.assign(first.env, env);
    const queued = (p, ...jobs) =>
      Promise.all(jobs.map((job) => journaled(p, { job, type: 'worker-status' })));
    const runners = [dispatch(first)];
    await queued(first, 'usual', 'late');
    runners.push(dispatch(second));
    await queued(second, 'urgent');
    const only = worker('one', { env, places: 1 });
    for (const running of runners) await reportOf(running);
    only.child.kill();
    assert.deepEqual((await only).output.match(/\w+(?=, attempt 1: done)/g), ['urgent', 'usual', 'late']);
    await own.kill();
  },

  async 'have the earlier work that a prompt names after a conflict'() {
    const { project, worker } = cluster.queue(server, 'conflict');
    const b = [
      { write: { 'b.js': '', 'a.js': '// by b\n' } },
      { signal: 'again', wait: 'looked', write: { 'b.js': '' } },
    ];
    const p = project({ jobs: { a: 'a.js', b: 'b.js' }, script: { b }, config: { onViolation: 'continue' } });
    worker('merging');
    await reportOf(dispatch(p), 3);
    await cli(p, 0, 'approve', 'demo', 'b');
    const running = dispatch(p);
    await p.signalled('again');
    const { prompt, cwd } = p.calls({ job: 'b' })[1];
    const range = /git diff (HEAD\.{3}\w+)/.exec(prompt)[1];
    assert.match(execFileSync('git', ['diff', range], { cwd, encoding: 'utf8' }), /^\+\/\/ by b$/m);
    p.signal('looked');
    await reportOf(running);
  },

  async 'are not believed: the tree that one returns is gated here, and its reply is parsed'() {
    const { project, worker } = cluster.queue(server, 'false');
    const p = project({
      jobs: { outside: 'outside.js', broken: 'broken.js', refund: 'refund.js' },
      config: { retries: 0, onViolation: 'continue' },
    });
    const impostor = worker('impostor', {
      command: [process.execPath, path.join(__dirname, 'false-worker.cjs'), server.address, 'false'],
    });
    const { jobs } = JSON.parse((await dispatch(p)).stdout);
    assert.deepEqual([jobs.outside.status, jobs.outside.violations], ['blocked', ['other.js']]);
    assert.deepEqual([jobs.broken.status, jobs.broken.gates.at(-1).gate], ['failed', 'syntax']);
    assert.match(
      jobs.refund.failure.message,
      /Worker impostor sent a reply that cannot be used \(report\.usage\.costUsd/,
    );
    assert.deepEqual(p.landed(), []);
    impostor.child.kill('SIGKILL');
  },
};

describe("workers, on Temporal's dev server,", function () {
  this.timeout(480_000);
  const outcomes = new Map();
  const isFiltered = process.argv.some((it) => /^(-[fg]|--f?grep)$/.test(it));

  before(async () => {
    cluster = await startCluster();
    server = cluster.server();
    serverFolder = scratchFolder('temporal');
    await server.start(
      path.join(serverFolder, 'temporal.db'),
      '--namespace',
      'team',
      '--sqlite-pragma',
      'synchronous=off',
    );
    if (isFiltered) return;
    // Most of their time is spent in waiting, so they run side by side.
    const lanes = Array.from({ length: AT_ONCE }, () => Promise.resolve());
    for (const [at, [title, scenario]] of Object.entries(SCENARIOS).entries()) {
      const lane = at % AT_ONCE;
      outcomes.set(title, lanes[lane].then(scenario));
      lanes[lane] = outcomes.get(title).catch(() => undefined);
    }
  });
  after(() => cluster?.end());

  for (const [title, scenario] of Object.entries(SCENARIOS))
    it(title, () => outcomes.get(title) ?? scenario());
});
