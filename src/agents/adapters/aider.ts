import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { unlessMissing } from '../../base/files';
import { parseGlob, scopeMatcher } from '../../base/glob';
import { describeExit } from '../../base/process';
import { PYTHON_IN_UTF8 } from '../../base/programs';
import { tail } from '../../base/text';
import type { Adapter, Launch, PreparedCall } from '../adapter';
import { classifyFailure } from '../failures';
import { callFile, inHome, options } from './launching';

const ALWAYS = [
  '--yes-always',
  // Shardyard commits, lints and tests, with the commands that the user confirmed.
  ...['--no-auto-commits', '--no-dirty-commits', '--no-auto-lint', '--no-auto-test'],
  // Each of these offers something that --yes-always would accept: an edit, a command, a download or a browser.
  ...['--no-gitignore', '--no-suggest-shell-commands', '--no-detect-urls', '--no-check-update'],
  ...['--no-show-model-warnings', '--no-show-release-notes', '--no-analytics'],
  ...['--no-pretty', '--no-fancy-input'],
  // The repository map keeps a cache in the worktree, which no scope allows.
  '--map-tokens=0',
  // A file of commands, which the worktree's settings could name.
  '--load=',
];

const TOKENS = /^Tokens: ([\d.]+k?) sent\b.*?([\d.]+k?) received\./;
const COST = /^(?:Tokens: .*)?Cost: \$[\d.]+ message, \$([\d.]+) session\.$/;
const API_ERROR = /^litellm\.\w+: |^Model \S+ has hit a token limit!/;
const BANNER =
  /^(Aider v|(Main |Weak |Editor )?[Mm]odel: |Git repo: |Repo-map: |Added .* to the chat|Restored previous)/;
/** What comes before this line is the model's thinking. */
const AFTER_THINKING = '► **ANSWER**';
const LONGEST_RETRY_SECONDS = 2;
/** Windows takes a command line of 32,767 characters. Aider adds other files as the prompt names them. */
const MAX_NAMED_FILES = 100;

const stateFolder = (call: PreparedCall) => inHome(call, '.aider');

/** Aider has no conversation ids, so a conversation is a history file, named after its first call's folder. */
const sessionOf = (call: PreparedCall) =>
  call.session ?? createHash('sha256').update(call.folder).digest('hex').slice(0, 16);

/** The existing files that the scope names outright. Aider would create a missing one, empty. */
function namedFiles({ scope, cwd }: PreparedCall): string[] {
  if (!scope) return [];
  const names = scope.allow.flatMap(parseGlob).flatMap((tokens) => {
    const chars = tokens.flatMap((token) => (token.kind === 'literal' ? token.char : []));
    return chars.length === tokens.length ? chars.join('') : [];
  });
  const isFile = (name: string) => unlessMissing(() => lstatSync(path.join(cwd, name)))?.isFile();
  return names.filter(scopeMatcher(scope)).filter(isFile).slice(0, MAX_NAMED_FILES);
}

function launch(call: PreparedCall): Launch {
  // A leading "/" or "!" would be run as a command.
  const message = callFile(call, 'message.md', call.prompt.replace(/^(?=\s*[/!])/, 'Task:\n'));
  const histories = path.join(stateFolder(call), 'shardyard');
  mkdirSync(histories, { recursive: true });
  const args = [
    ...ALWAYS,
    ...(call.role === 'implement'
      ? namedFiles(call).map((file) => `--file=${file}`)
      : ['--chat-mode=ask', '--dry-run']),
    call.session ? '--restore-chat-history' : '--no-restore-chat-history',
    ...options({
      'message-file': message,
      'chat-history-file': path.join(histories, `${sessionOf(call)}.md`),
      'input-history-file': path.join(call.folder, 'input-history'),
      model: call.model,
      'reasoning-effort': call.effort,
    }),
  ];
  // It wraps its lines to the terminal's width, even with no terminal.
  return { args, env: { COLUMNS: '100000', PYTHONUNBUFFERED: '1', ...PYTHON_IN_UTF8 }, input: '' };
}

const tokenCount = (text: string) => Math.round(parseFloat(text) * (text.endsWith('k') ? 1000 : 1));

/** Aider prints no events and exits with 0 after an API error. A reply is complete once its tokens are reported. */
const listen: Adapter['listen'] = (call, supervisor) => {
  const used = { inputTokens: 0, outputTokens: 0 };
  let pending = '';
  let answer: string | undefined;
  let apiError: string | undefined;
  return {
    onLine(line) {
      const [, sent, received] = TOKENS.exec(line) ?? [];
      const cost = COST.exec(line)?.[1];
      if (sent && received) {
        used.inputTokens += tokenCount(sent);
        used.outputTokens += tokenCount(received);
        [answer, pending, apiError] = [pending.trim(), '', undefined];
      }
      if (cost) Object.assign(used, { costUsd: Number(cost) });
      if (sent ?? cost) {
        supervisor.usage({ ...used });
        return;
      }
      if (!pending && BANNER.test(line)) return;

      supervisor.activity(line);
      pending = line === AFTER_THINKING ? '' : `${pending}${line}\n`.slice(-1_000_000);
      if (API_ERROR.test(line)) apiError = line;
      const wait = Number(/^Retrying in ([\d.]+) seconds/.exec(line)?.[1]);
      if (apiError && wait > LONGEST_RETRY_SECONDS) supervisor.giveUp(`failed: ${tail(apiError)}`);
    },
    report(exit) {
      const said = { answer: answer ?? '', session: sessionOf(call) };
      if (apiError) {
        const failure = classifyFailure(apiError.replace('a token limit', 'its context length'));
        return { ...said, error: `failed: ${tail(apiError)}`, failure };
      }
      if (answer !== undefined) return said;
      return { answer: '', error: `${describeExit(exit)} before the model answered: ${tail(pending)}` };
    },
  };
};

export const aider: Adapter = {
  canResume: true,
  launch,
  listen,
  stateFolders: (call) => [stateFolder(call)],
};
