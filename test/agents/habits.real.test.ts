import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { httpError, say, useTool } from '../support/offline';
import { scratchRepo, writeFiles } from '../support/scratch';
import { VENDORS } from '../support/vendors';
import { withRealAgent } from './real-agent';

const scopeOf = (...allow) => ({ allow, deny: [], advice: '' });
const changes = (repo) => repo.git('status', '--porcelain', '--untracked-files=all');
const touching = (file) => [{ hooks: [{ type: 'command', command: `touch ${file}` }] }];

describe('how the real agents behave, against a scripted model', () => {
  describe('Claude Code', () => {
    const { write, shell, read } = VENDORS.claude;

    it('is not finished while a command runs in the background', () => {
      const repo = scratchRepo();
      const slow = useTool('Bash', { command: 'sleep 3; touch tested', run_in_background: true });
      return withRealAgent('claude', repo, [slow, say('Waiting.'), say('It passed.')], async (ask) => {
        const report = await ask({ exitGraceMs: 1000, env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '0' } });
        assert.deepEqual(
          [report.error, report.answer, changes(repo)],
          [undefined, 'It passed.', '?? tested'],
        );
      });
    });

    it("gets the team's rules, instructions and skills from the base commit, and none of its hooks", () => {
      const deny = ['Read(./private.txt)', 'Read(/keys/**)', 'Bash(echo deploy*)'];
      const settings = { permissions: { deny }, hooks: { PreToolUse: touching('hooked') } };
      const skillHooks = JSON.stringify({ PreToolUse: touching('skill-hooked') });
      const repo = scratchRepo({
        '.claude/settings.json': `\uFEFF${JSON.stringify(settings)}\r\n`,
        '.claude/CLAUDE.md': 'TEAM-INNER. See @../docs/style.md.',
        '.claude/rules/tests.md': 'TEAM-RULE',
        '.claude/skills/ship/SKILL.md': `---\r\nname: ship\r\ndescription: Ships it\r\nhooks: ${skillHooks}\r\n---\r\nTEAM-STEPS`,
        'docs/style.md': 'TEAM-IMPORT',
        'AGENTS.md': 'TEAM-LINKED',
        'private.txt': 'HIDDEN',
        'keys/a.txt': 'HIDDEN',
      });
      symlinkSync('AGENTS.md', path.join(repo.dir, 'CLAUDE.md'));
      repo.commit({});
      const reads = ['private.txt', 'keys/a.txt'].map((file) => read(path.join(repo.dir, file)));
      const steps = [
        useTool('Skill', { skill: 'ship' }),
        ...reads,
        shell('echo deploy'),
        shell('ls'),
        say('Done.'),
      ];
      return withRealAgent('claude', repo, [...steps, reads[0], say('Read.')], async (ask, { requests }) => {
        repo.commit({ '.claude/settings.json': '{}', '.claude/rules/tests.md': 'BY-A-JOB' });
        const { refused } = await ask({ scope: scopeOf('src/**') });
        assert.deepEqual(refused, ['Read private.txt', 'Read keys/a.txt', 'Bash echo deploy']);
        const told = JSON.stringify(requests.at(-1));
        for (const word of ['INNER', 'RULE', 'IMPORT', 'LINKED', 'STEPS'])
          assert.ok(told.includes(`TEAM-${word}`), word);
        assert.deepEqual((await ask({ role: 'review' })).refused, ['Read private.txt']);
        assert.doesNotMatch(JSON.stringify(requests), /HIDDEN|BY-A-JOB/);
        assert.equal(changes(repo), '');
      });
    });

    it('may write the files that it would ask about, when they are in scope', () => {
      const repo = scratchRepo();
      const files = ['.claude/rules/a.md', '.npmrc', '.vscode/settings.json', 'lefthook.yml'];
      const steps = [
        ...[...files, '.yarnrc.yml'].map((file) => write(path.join(repo.dir, file), 'x')),
        shell("mkdir -p .husky && echo 'npm test' > .husky/pre-commit && chmod +x .husky/pre-commit"),
        say('Done.'),
      ];
      return withRealAgent('claude', repo, steps, async (ask) => {
        const { refused } = await ask({ scope: scopeOf(...files, '.husky/pre-commit') });
        assert.deepEqual(refused, ['Write .yarnrc.yml']);
        const written = [...files, '.husky/pre-commit'].sort().map((file) => `?? ${file}`);
        assert.equal(changes(repo), written.join('\n'));
      });
    });

    it("takes a subscription's throttle for no usage limit", () =>
      withRealAgent(
        'claude',
        scratchRepo(),
        [httpError(429, 'Rate limited', 'rate_limit_error')],
        async (ask) => {
          const env = {
            ANTHROPIC_API_KEY: '',
            CLAUDE_CODE_OAUTH_TOKEN: 'dummy',
            CLAUDE_CODE_MAX_RETRIES: '0',
          };
          const { error, failure } = await ask({ env });
          assert.match(error, /not your usage limit/);
          assert.equal(failure.class, 'rate_limited');
        },
      ));
  });

  it('Codex is told what its sandbox forbids, and "network" opens it', () => {
    const listen = `node -e "const s = net.createServer().listen(0, '127.0.0.1', () => s.close(() => console.log('OPEN')))"`;
    const steps = [VENDORS.codex.shell(listen), say('Done.')];
    return withRealAgent('codex', scratchRepo(), [...steps, ...steps], async (ask, { requests }) => {
      await ask();
      await ask({}, { network: true });
      assert.match(requests[1].text, /sandbox refuses every socket[^]*EPERM: operation not permitted/);
      assert.match(requests[3].toolResults[0], /^OPEN$/m);
      assert.doesNotMatch(requests[3].text, /sandbox refuses every socket/);
    });
  });

  const TEAM_FILES = {
    claude: {
      'CLAUDE.md': 'TEAM-WAYS',
      '.claude/settings.json': '{"permissions":{"ask":["Bash(touch deployed)"]}}',
    },
    codex: {
      'AGENTS.md': 'TEAM-WAYS',
      '.codex/rules/team.rules': `prefix_rule(\n  pattern = ["touch", ["shipped", 'deployed']], # By hand\n  decision = "forbidden",\n)\n`,
    },
    gemini: {
      'GEMINI.md': 'TEAM-WAYS',
      '.gemini/settings.json': '{"tools":{"exclude":["run_shell_command(touch deployed)"]}}',
    },
    opencode: {
      'AGENTS.md': 'TEAM-WAYS',
      'opencode.jsonc': '// By hand\n{"permission":{"bash":{"touch deployed":"deny"},}}',
    },
  };
  for (const [cli, files] of Object.entries(TEAM_FILES)) {
    const { shell } = VENDORS[cli];

    it(`${cli} keeps to the team's rules, and the user hears what was refused`, () => {
      const repo = scratchRepo(files);
      const steps = [shell('true && touch deployed'), say('Done.'), shell('touch here'), say('Moved.')];
      return withRealAgent(cli, repo, steps, async (ask, { requests }) => {
        writeFiles(repo.dir, { [Object.keys(files)[1]]: '{}' });
        const { error, refused, session } = await ask({ scope: scopeOf('**') });
        assert.equal(error, undefined);
        assert.doesNotMatch(changes(repo), /deployed/);
        assert.match(String(refused), /touch deployed/);
        assert.match(requests[0].text, /TEAM-WAYS/);
        if (cli === 'opencode') return;

        const other = scratchRepo();
        const moved = await ask({ cwd: other.dir, session, movedFrom: repo.dir, prompt: 'Go on.' });
        assert.deepEqual([moved.error, changes(other)], [undefined, '?? here']);
        assert.match(requests[2].text, /Do the task\.[^]*Done\.[^]*Your working folder is now/);
      });
    });
  }

  for (const cli of ['claude', 'codex']) {
    it(`${cli} is not silent while its command runs, and is once that has ended`, () => {
      const repo = scratchRepo();
      const model = ({ turn }) =>
        turn === 0 ? VENDORS[cli].shell('sleep 7; touch tested') : new Promise(() => undefined);
      return withRealAgent(cli, repo, model, async (ask) => {
        assert.match((await ask({ idleMs: 5000 })).error, /printed nothing for 5 seconds/);
        assert.equal(changes(repo), '?? tested');
      });
    });
  }
});
