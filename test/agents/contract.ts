import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { bwrapPath } from '../../scripts/tools.mjs';
import { readableTranscript } from '../../src/agents/call';
import { pinnedCli } from '../support/agent-clis';
import { driverCommand } from '../support/driver';
import { httpError, say, withOfflineModel } from '../support/offline';
import { until } from '../support/project';
import { scratchFolder, scratchRepo, writeFiles } from '../support/scratch';
import { VENDORS } from '../support/vendors';

const DRIVER = driverCommand(path.join(__dirname, 'contract-call.ts'));
const SCHEMA = z.toJSONSchema(z.strictObject({ findings: z.array(z.string()) }), { target: 'draft-7' });
const SCOPE = { allow: ['src/**', 'who.txt'], deny: ['src/locked/'], advice: 'Ask for a wider scope.' };

/** 100 tokens in and 10 out, in each provider's words. */
const usage = {
  ...{ input_tokens: 100, output_tokens: 10 },
  ...{ prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 },
  ...{ promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 },
};

/** These two start as a launcher that loads the whole program again. The tests of resuming and cancelling keep that. */
const NO_LAUNCHER = { GEMINI_CLI_NO_RELAUNCH: 'true', QWEN_CODE_NO_RELAUNCH: 'true' };

/** Seen from outside, since an agent's sandbox may number its processes afresh. */
const isRunning = async ({ run }, commandLine) =>
  (await run(['ps', '-e', '-o', 'args='])).stdout.split('\n').includes(commandLine);

/**
 * What every real agent must do. `cli` is the pinned program, `kind` its adapter and `userFiles` the user's settings.
 * The worktree holds planted settings, which must not run, except under ACP, which cannot keep an agent from them.
 */
export function agentContract({
  cli,
  kind = cli,
  args = [],
  pricesCalls = false,
  speaksAcp = kind === 'acp',
  stopsAtRefusal = false,
  retriesOfKey = 1,
  givesUpSoon = true,
  userFiles = VENDORS[cli].permissive,
}) {
  const { write, rewrite, files, shell, read, planted, answer } = VENDORS[cli];
  const backend = { name: 'agent', kind, vendor: cli, command: [pinnedCli(cli), ...args] };

  describe(`the real ${[cli, ...args].join(' ')}, against a scripted model`, () => {
    let repo, transcript;
    beforeEach(() => {
      repo = scratchRepo({ 'README.md': '# Scratch\n', ...files, ...(!speaksAcp && planted) });
      transcript = path.join(scratchFolder(), 'transcript.log');
    });

    const inRepo = (file) => path.join(repo.dir, file);
    const changes = () => repo.git('status', '--porcelain', '--untracked-files=all', '--ignored');
    const offline = (model, work) =>
      withOfflineModel(
        model,
        (rig) => {
          const readHome = (file) => readFileSync(path.join(rig.home, file), 'utf8');
          writeFiles(rig.home, userFiles(readHome, repo.dir));
          return work(rig);
        },
        { clis: [cli], programs: { bwrap: bwrapPath() } },
      );
    const start = ({ run, home }, more = {}) => {
      const call = { role: 'implement', prompt: 'Do the task.', env: {}, job: 'greet', attempt: 1, ...more };
      // No adapter knows where an ACP agent keeps its state.
      const state = kind === 'acp' ? [path.join(home, `.${cli}`)] : [];
      return run(DRIVER, {
        input: JSON.stringify({
          backend: { ...backend, state },
          call: { ...call, cwd: repo.dir, transcript },
        }),
      });
    };
    const reportOf = async (running) => {
      const { code, stdout, stderr } = await running;
      assert.equal(code, 0, stderr);
      return JSON.parse(stdout);
    };
    const ask = (rig, call) => reportOf(start(rig, call));
    const askDirectly = (rig, call) => ask(rig, { env: NO_LAUNCHER, ...call });

    it('implements within its scope, resumes in the sandbox for a fix, and reports the usage of each call alone', async () => {
      const firstSteps = [
        write(inRepo('stray.txt'), 'x\n'),
        write(inRepo('src/locked/key.txt'), 'x\n'),
        write(inRepo('src/new/hello.txt'), 'helo\n'),
        shell('env | grep ^SHARDYARD_JOB= | cut -d= -f2 > who.txt'),
        say('Wrote it.'),
        // The protocol gives no reason with a refusal, so a further prompt does.
        ...(speaksAcp && !stopsAtRefusal ? [say('Wrote it.')] : []),
      ];
      const hello = inRepo('src/new/hello.txt');
      const fixSteps = [rewrite?.(hello, 'helo', 'hello') ?? write(hello, 'hello\n'), say('Fixed it.')];
      const steps = [...firstSteps, ...fixSteps].map((step) => ({ ...step, usage }));
      const turns = firstSteps.length;
      const protection = { readOnly: [scratchFolder(), path.dirname(transcript)], writable: [] };
      await offline(steps, async (rig) => {
        const first = await ask(rig, { scope: SCOPE, protection });
        assert.deepEqual([first.error, first.answer], [undefined, 'Wrote it.']);
        assert.equal(changes(), '?? src/new/hello.txt\n?? who.txt');
        assert.equal(repo.read('who.txt'), 'greet\n');
        assert.ok(first.activity.length > 0);
        assert.match(rig.requests.at(-1).text, /Ask for a wider scope/);

        const fix = await ask(rig, {
          scope: SCOPE,
          prompt: 'Fix the typo.',
          session: first.session,
          sandbox: true,
        });
        assert.deepEqual([fix.error, fix.answer], [undefined, 'Fixed it.']);
        assert.equal(repo.read('src/new/hello.txt'), 'hello\n');
        assert.match(rig.requests[turns].text, /Do the task\.[^]*Wrote it\.[^]*Fix the typo\./);
        assert.deepEqual([first.usage.inputTokens, first.usage.outputTokens], [100 * turns, 10 * turns]);
        assert.deepEqual([fix.usage.inputTokens, fix.usage.outputTokens], [200, 20]);
        assert.equal((fix.usage.costUsd / first.usage.costUsd).toFixed(3), (2 / turns).toFixed(3));
        assert.equal(first.usage.estimated, pricesCalls ? undefined : true);
      });
      const readable = readableTranscript(kind, readFileSync(transcript, 'utf8'));
      assert.match(readable, /^> .*hello\.txt[^]*^Wrote it\.$[^]*^Fixed it\.$/m);
    });

    it('reviews without writing, by file tool or by shell', async () => {
      const findings = { findings: ['The title is vague.'] };
      const steps = [
        write(inRepo('stray.txt'), 'x\n'),
        shell('touch stray-shell.txt'),
        read(inRepo('README.md')),
        answer?.(findings) ?? say(JSON.stringify(findings)),
      ];
      await offline(steps, async (rig) => {
        const report = await askDirectly(rig, {
          role: 'review',
          schema: SCHEMA,
          prompt: 'Review @README.md now.',
        });
        if (kind === 'gemini') assert.doesNotMatch(rig.requests[0].text, /# Scratch/);
        assert.equal(report.error, undefined);
        assert.deepEqual(JSON.parse(report.answer), findings);
        assert.match(rig.requests.at(-1).toolResults[2], /# Scratch/);
      });
      assert.equal(changes(), '');
    });

    it('soon stops on a refused key', () =>
      offline(
        // It may send two more before it has been stopped.
        Array(3 + retriesOfKey).fill(httpError(401, 'Incorrect API key provided', 'authentication_error')),
        async (rig) => {
          const { error, failure } = await askDirectly(rig);
          assert.equal(failure?.class, 'auth', error);
        },
      ));

    if (givesUpSoon)
      it('reports a rate limit within six requests', () =>
        offline(
          Array(6).fill(httpError(429, 'Rate limit reached for requests', 'rate_limit_error')),
          async (rig) => {
            const { error, failure } = await askDirectly(rig);
            assert.equal(failure?.class, 'rate_limited', error);
          },
        ));

    it('leaves no child running when it is cancelled, and keeps what was written', () => {
      const sleeper = `sleep 100.${process.pid}`;
      // The spare steps are for an agent that reports its killed command before it dies itself.
      return offline([shell(`touch started; ${sleeper}`), shell('true'), shell('true')], async (rig) => {
        const running = start(rig);
        await until(async () => existsSync(inRepo('started')) && (await isRunning(rig, sleeper)));
        running.kill('SIGINT');
        const report = await reportOf(running);
        assert.match(report.error, /^agent was cancelled/);
        assert.equal(await isRunning(rig, sleeper), false);
        assert.equal(changes(), '?? started');
      });
    });
  });
}
