import assert from 'node:assert/strict';
import { say, useTool, withOfflineModel } from '../support/offline';
import { SHARDYARD, manifestOf, statuses } from '../support/project';
import { scratchRepo } from '../support/scratch';

const write = (name) =>
  useTool('Write', { file_path: `src/${name}.js`, content: `export const ${name} = 1;\n` });
const delegate = (name) =>
  useTool('mcp__shardyard__delegate', {
    title: `The ${name}`,
    task: `Write only the ${name}.`,
    write_allowed: [`src/${name}.js`],
    share: 0.6,
  }).toolCalls;

const STEPS = {
  parent: [{ toolCalls: [...delegate('lexer'), ...delegate('printer')] }, say('Delegated.')],
  resumed: [write('index'), say('All done.')],
  lexer: [write('lexer'), say('Wrote the lexer.')],
  printer: [write('printer'), say('Wrote the printer.')],
};

describe('delegation by the real Claude Code, against a scripted model', () => {
  it('runs two children under a budget that fits one at a time, and lands the whole once', async () => {
    const repo = scratchRepo({
      'plan.yaml': manifestOf({ tool: { write_allowed: ['src/'], body: 'Build it.' } }),
    });
    const speakers = [];
    let shardyard, meanwhile;
    const model = async ({ text, turn }) => {
      const parent = text.includes('The parts that you delegated') ? 'resumed' : 'parent';
      const who = /Write only the (lexer|printer)/.exec(text)?.[1] ?? parent;
      speakers.push(who);
      if (who === 'lexer') meanwhile ??= await shardyard('status', 'demo');
      return { ...STEPS[who][turn], usage: { input_tokens: 1000, output_tokens: 100 } };
    };
    await withOfflineModel(model, async ({ run, requests }) => {
      shardyard = async (...args) => {
        const { code, stdout, stderr } = await run([...SHARDYARD, ...args, '--json'], { cwd: repo.dir });
        assert.equal(code, 0, stdout + stderr);
        return JSON.parse(stdout);
      };
      const report = await shardyard('dispatch', 'plan.yaml', '--job-budget', '1', '--no-review');
      assert.deepEqual(statuses(report), { tool: 'done', 'tool-part-1': 'done', 'tool-part-2': 'done' });
      assert.match(meanwhile.jobs['tool-part-2'].waiting, /budget that it reserved/);
      assert.equal(speakers.join(' '), 'parent parent lexer lexer printer printer resumed resumed');
      assert.match(
        requests.at(-2).prompt,
        /```untrusted[^]*Wrote the lexer\.[^]*```untrusted[^]*Wrote the printer\./,
      );
      assert.deepEqual([report.usage.inputTokens, report.usage.costUnknown], [8000, false]);
    });
    assert.equal(repo.git('rev-list', '--count', 'HEAD..shardyard/demo'), '1');
    assert.equal(
      repo.git('diff', '--name-only', 'HEAD', 'shardyard/demo'),
      'src/index.js\nsrc/lexer.js\nsrc/printer.js',
    );
  });
});
