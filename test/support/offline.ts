import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { ipPath, onPath } from '../../scripts/tools.mjs';
import { killMarked } from '../../src/base/process-tree';
import { CLIS_FOLDER, pinnedCli, USER_SETTINGS } from './agent-clis';
import { bareEnvironment } from './programs';
import { writeFiles } from './scratch';

const MARK = 'SHARDYARD_TEST_NAMESPACE';

/** The model ends its turn with this text. */
export const say = (content) => ({ content });

/** The model calls one tool, such as `useTool('Write', { file_path, content })`. */
export const useTool = (name, input) => ({ toolCalls: [{ name, arguments: JSON.stringify(input) }] });

export const httpError = (status, message, type = 'api_error') => ({ status, error: { message, type } });

const textOf = ({ content }) =>
  Array.isArray(content) ? content.map((part) => part.text ?? '').join('\n') : (content ?? '');

/** What a test wants to know of a request, beside its `model` and its `messages` in chat-completions shape. */
function describeRequest(request) {
  const { messages } = request;
  const texts = (role, among = messages) => among.filter((message) => message.role === role).map(textOf);
  const sinceAnswer = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
  return {
    ...request,
    /** Every message, as one text. */
    text: messages.map(textOf).join('\n'),
    /** What the user said since the model last spoke. */
    prompt: texts('user', sinceAnswer).join('\n'),
    /** How often the model has spoken in this conversation, resumed calls included. */
    turn: texts('assistant').length,
    toolNames: (request.tools ?? []).map((tool) => tool.function.name),
    toolResults: texts('tool'),
  };
}

function startServer(env) {
  const unshare = onPath('unshare');
  if (!unshare)
    throw new Error('Real agent CLIs are run only in a network namespace, which needs Linux and unshare.');
  const asRoot = process.getuid() === 0 ? [] : ['--map-root-user'];
  const server = [process.execPath, path.join(CLIS_FOLDER, 'model-server.mjs'), ipPath()];
  return spawn(unshare, ['--net', ...asRoot, ...server], { env, stdio: ['ignore', 'ignore', 'pipe', 'ipc'] });
}

/**
 * Gives `work` a network namespace that holds only a scripted model server, and ends all in it afterwards.
 * `model` is a list of steps, taken in order, or a function from a request to a step or the promise of one.
 * Programs run there with a bare environment, a dummy key, and the pinned `clis` on PATH, set up to find the model.
 */
export async function withOfflineModel(model, work, { clis = ['claude'], programs = {} } = {}) {
  const pinned = Object.fromEntries(clis.map((name) => [name, pinnedCli(name)]));
  const env = { ...bareEnvironment({ ...pinned, ...programs }), [MARK]: randomUUID() };
  const server = startServer(env);
  const endAll = () => killMarked(MARK, env[MARK]);
  process.once('exit', endAll);

  const requests = [];
  const exits = [];
  const run = (command, { cwd = env.HOME, env: more = {}, input = '' } = {}) => {
    const id = exits.length;
    const exited = new Promise((resolve) => exits.push(resolve));
    server.send({ type: 'run', id, command, cwd, env: { ...env, ...more }, input });
    return Object.assign(exited, { kill: (signal = 'SIGTERM') => server.send({ type: 'kill', id, signal }) });
  };
  const begin = async ({ url }) => {
    for (const settings of clis.map((name) => USER_SETTINGS[name](url))) {
      Object.assign(env, settings.env);
      writeFiles(env.HOME, settings.files);
    }
    const serve = (isUp) => server.send({ type: 'serve', isUp });
    return work({ run, serve, requests, home: env.HOME });
  };
  const answer = async ({ id, request: raw }) => {
    const request = describeRequest(raw);
    const number = requests.push(request);
    const step = await (Array.isArray(model) ? model[number - 1] : model(request));
    if (!step)
      throw new Error(`The model has no step for request ${number}, which ends: ${request.text.slice(-500)}`);
    server.send({ type: 'answer', id, step });
  };

  try {
    return await new Promise((resolve, reject) => {
      let stderr = '';
      server.stderr.on('data', (text) => (stderr += text));
      server.on('error', reject).on('close', () => reject(new Error(`The model server ended: ${stderr}`)));
      server.on('message', (message) => {
        if (message.type === 'request') answer(message).catch(reject);
        else if (message.type === 'exit') exits[message.id](message.result);
        else begin(message).then(resolve, reject);
      });
    });
  } finally {
    process.off('exit', endAll);
    endAll();
  }
}
