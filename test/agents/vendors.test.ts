import assert from 'node:assert/strict';
import fc from 'fast-check';
import * as z from 'zod';
import { adapterFor } from '../../src/agents/adapters';
import { scopePolicy } from '../../src/agents/adapters/gemini-policy';
import { scopeMatcher } from '../../src/base/glob';
import { ANSWER_SCHEMA } from '../../src/review/prompts';
import { scratchFolder } from '../support/scratch';

function launch(kind, { environment, ...call } = {}) {
  const folder = scratchFolder();
  return adapterFor(kind).launch({
    ...{ role: 'implement', prompt: 'Do the task.', job: 'greet', cwd: folder, folder },
    environment: { HOME: folder, ...environment },
    ...call,
  });
}

/** The report after these events and exit code 0. */
function reportOf(kind, events) {
  let usage;
  const ignore = () => undefined;
  const supervisor = {
    session: ignore,
    activity: ignore,
    turn: ignore,
    finished: ignore,
    usage: (used) => (usage = used),
  };
  const listener = adapterFor(kind).listen({ environment: { HOME: scratchFolder() } }, supervisor);
  for (const event of events) listener.onLine(JSON.stringify(event));
  return { ...listener.report({ exitCode: 0, stdout: '', stderr: '' }), usage };
}

describe("the vendors' command lines", () => {
  it('never let a model or an effort be read as an option', () => {
    for (const kind of ['codex', 'gemini', 'opencode', 'aider']) {
      const { args } = launch(kind, { model: '--help', effort: '--version' });
      assert.ok(args.includes('--model=--help'), kind);
      assert.ok(!args.includes('--help') && !args.includes('--version'), kind);
    }
  });

  it('fit a .cmd launcher, which takes 8,191 characters and no line break', () => {
    const folder = scratchFolder('x'.repeat(150));
    const asImplementer = { guard: [process.execPath, folder, folder], tasks: { file: folder } };
    for (const kind of ['claude', 'codex', 'gemini', 'opencode']) {
      for (const call of [asImplementer, { role: 'review', schema: ANSWER_SCHEMA }]) {
        const line = launch(kind, { ...call, folder, prompt: 'Two\nlines' })
          .args.join('" "')
          .replaceAll('"', '""');
        assert.ok(line.length < 7000 && !line.includes('\n'), `${kind}: ${line.length}`);
      }
    }
  });

  it('give Codex a schema only when the API would accept it as strict', () => {
    const takes = (schema) =>
      launch('codex', { role: 'plan', schema }).args.join(' ').includes('--output-schema');
    const loose = z.object({ jobs: z.array(z.object({ id: z.string().optional() })) });
    assert.deepEqual([takes(ANSWER_SCHEMA), takes(z.toJSONSchema(loose))], [true, false]);
  });

  it('keep Gemini from reading a prompt as a command or a list of files', () => {
    assert.equal(launch('gemini', { prompt: '/quit' }).input, 'Task:\n/quit');
    assert.match(launch('gemini', { prompt: 'See @param.' }).input, /backslash.*\n\nSee \\@param\.$/);
  });

  it('refuse a Gemini review whose policy would not be found', () => {
    assert.throws(() => launch('gemini', { role: 'review', folder: scratchFolder('a,b') }), /has a comma/);
  });

  it("keep the user's inline opencode configuration", () => {
    const configured = (text) => launch('opencode', { environment: { OPENCODE_CONFIG_CONTENT: text } });
    const { env } = configured('{"model":"own/model","plugin":["sign-in"]}');
    const { model, plugin } = JSON.parse(env.OPENCODE_CONFIG_CONTENT);
    assert.deepEqual([model, plugin], ['own/model', ['sign-in']]);
    assert.throws(() => configured('{model'), /OPENCODE_CONFIG_CONTENT is not a plain JSON object/);
  });
});

describe("the vendors' events", () => {
  const step = (reason) => ({
    type: 'step_finish',
    sessionID: 's',
    part: { reason, cost: 0, tokens: { input: 5, output: 2, reasoning: 1, cache: { read: 10, write: 20 } } },
  });

  it('make exit code 0 a failure without a closing event', () => {
    assert.match(reportOf('codex', [{ type: 'thread.started', thread_id: 't' }]).error, /before it finished/);
    assert.match(reportOf('gemini', [{ type: 'init', session_id: 's' }]).error, /before it gave a result/);
    assert.match(reportOf('opencode', [step('tool-calls')]).error, /ended with "tool-calls"/);
  });

  it('do not take the word of Gemini for a success after it has cut the model short', () => {
    const after = (message) =>
      reportOf('gemini', [
        { type: 'error', message },
        { type: 'result', status: 'success' },
      ]);
    assert.match(after('Loop detected, stopping execution').error, /Loop detected/);
    assert.deepEqual(after('Maximum session turns exceeded').failure, { class: 'turns' });
    assert.equal(after('Agent execution blocked: by a hook').error, undefined);
  });

  it("class each wording of Gemini's retries", () => {
    const classes = [];
    const supervisor = { activity: () => undefined, giveUp: (_, failure) => classes.push(failure.class) };
    const { onNotice } = adapterFor('gemini').listen({}, supervisor);
    for (const cause of ['status 503', '5xx error', '429 error (no Retry-After header)'])
      for (const attempt of [1, 2])
        onNotice(`Attempt ${attempt} failed with ${cause}. Retrying with backoff...`);
    assert.deepEqual(classes, ['overloaded', 'overloaded', 'rate_limited']);
  });

  it('count cached and thinking tokens, and leave an unpriced model unpriced', () => {
    const { usage } = reportOf('opencode', [step('tool-calls'), step('stop')]);
    assert.deepEqual(usage, { inputTokens: 70, outputTokens: 6, costUsd: undefined });
    const stats = { total_tokens: 130, input_tokens: 100, output_tokens: 10 };
    const thought = reportOf('gemini', [{ type: 'result', status: 'success', stats }]);
    assert.deepEqual([thought.usage.inputTokens, thought.usage.outputTokens], [100, 30]);
  });
});

describe("Gemini's scope policy", () => {
  const cwd = '/work tree/a';
  function refuses(scope, file) {
    const patterns = [...scopePolicy({ ...scope, advice: '' }, cwd).matchAll(/^argsPattern = (.*)$/gm)];
    const args = `{\0"file_path":${JSON.stringify(file)}\0}`;
    return patterns.some(([, pattern]) => new RegExp(JSON.parse(pattern)).test(args));
  }
  const spellings = (file) => [file, `./${file}`, `${cwd}/${file}`];

  it('refuses a stray file however its path is spelled', () => {
    const scope = { allow: ['src/**', 'a.js'], deny: ['src/*.lock'] };
    for (const file of ['b.js', 'a.j', 'a.jsx', 'srcs/a.js', '.env', 'src/a.lock'].flatMap(spellings)) {
      assert.ok(refuses(scope, file), file);
    }
  });

  it('leaves the other Unicode form of an allowed name to the gate', () => {
    assert.equal(refuses({ allow: ['caf\u00e9/'], deny: [] }, 'cafe\u0301/a.js'), false);
  });

  it('never refuses a file in scope', () => {
    const names = ['a', 'ab', '.a', '[a]', 'é-^'];
    const pathOf = (parts) =>
      fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 3 }).map((chosen) => chosen.join('/'));
    const globs = fc.array(pathOf([...names, '*', '**', 'a?', '{a,ab}']), { maxLength: 3 });
    const property = fc.property(globs, globs, pathOf(names), (allow, deny, file) => {
      fc.pre(scopeMatcher({ allow, deny })(file));
      return !spellings(file).some((spelled) => refuses({ allow, deny }, spelled));
    });
    fc.assert(property, { seed: 4, numRuns: 300 });
  });
});
