// Runs inside the network namespace of test/support/offline.ts. It asks the test what the model answers,
// and starts the test's programs, which can reach this server and nothing else.
import { LLMock } from '@copilotkit/aimock';
import { execFileSync, spawn } from 'node:child_process';
import { networkInterfaces } from 'node:os';

execFileSync(process.argv[2], ['link', 'set', 'lo', 'up']);
const interfaces = Object.keys(networkInterfaces()).join();
if (interfaces !== 'lo') throw new Error(`Only loopback may be up, but these are: ${interfaces}`);

const awaitedAnswers = [];
const children = new Map();

let server;
const fixture = {
  match: { predicate: () => true },
  response: (request) =>
    new Promise((resolve) =>
      process.send({ type: 'request', id: awaitedAnswers.push(resolve) - 1, request }),
    ),
};
function listen(port) {
  server = new LLMock({ host: '127.0.0.1', port });
  server.addFixture(fixture);
  return server.start();
}
const url = await listen(0);

function run({ id, command: [program, ...args], cwd, env, input }) {
  const child = spawn(program, args, { cwd, env });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => (output[stream] += text));
  }
  child.stdin.on('error', () => undefined).end(input);
  child.on('error', (error) => (output.stderr += error.message));
  child.on('close', (code) => process.send({ type: 'exit', id, result: { code, ...output } }));
  children.set(id, child);
}

const handlers = {
  run,
  serve: ({ isUp }) => (isUp ? listen(Number(new URL(url).port)) : server.stop()),
  kill: ({ id, signal }) => children.get(id).kill(signal),
  answer: ({ id, step }) => awaitedAnswers[id](step),
};
process.on('message', (message) => handlers[message.type](message));
process.on('disconnect', () => process.exit());
process.send({ type: 'ready', url });
