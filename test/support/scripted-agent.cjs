// A command backend that follows the script of test/support/project.ts. Arguments: the script's folder, its own name.
const { execSync } = process.getBuiltinModule('node:child_process');
const fs = process.getBuiltinModule('node:fs');
const path = process.getBuiltinModule('node:path');

const [stage, backend] = process.argv.slice(2);
const { SHARDYARD_JOB: job, SHARDYARD_ROLE: role, SHARDYARD_ATTEMPT, SHARDYARD_MODEL: model } = process.env;
const prompt = fs.readFileSync(0, 'utf8');
const signalFile = (name) => path.join(stage, 'signals', name);

const STEPS = {
  write(files) {
    for (const [file, text] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, text);
    }
  },
  delete: (files) => [files].flat().forEach((file) => fs.rmSync(file, { recursive: true })),
  sh: (line) => execSync(line, { stdio: ['ignore', 'inherit', 'inherit'] }),
  print: (text) => fs.writeSync(1, text),
  complain: (text) => fs.writeSync(2, text),
  findings: (findings) => fs.writeSync(1, JSON.stringify({ findings })),
  delegate: (tasks) =>
    fs.appendFileSync(process.env.SHARDYARD_DELEGATE, tasks.map((it) => `${JSON.stringify(it)}\n`).join('')),
  signal: (name) => fs.writeFileSync(signalFile(name), ''),
  wait(names) {
    while (![names].flat().every((name) => fs.existsSync(signalFile(name)))) {
      // The test is over once its folder is gone.
      if (!fs.existsSync(stage)) process.exit(1);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
  },
  exit: (code) => process.exit(code),
};

/** With no script, a reviewer finds nothing and an implementer adds to the first file that its prompt allows. */
function unscripted() {
  if (role !== 'implement') return { findings: [] };
  const [, glob] = /^## Files you may write\n\n- (.+)/m.exec(prompt);
  const file = glob
    .replace(/\{([^,{}]*),[^{}]*\}/g, '$1')
    .replace(/\/$/, '/*')
    .replace(/\*+|\?/g, 'x')
    .replace(/\\(.)/g, '$1');
  const fresh = file.endsWith('.json') ? '{}\n' : /\.(py|ya?ml)$/.test(file) ? `# ${job}\n` : `// ${job}\n`;
  return { write: { [file]: fs.existsSync(file) ? `${fs.readFileSync(file, 'utf8')}\n` : fresh } };
}

const log = path.join(stage, 'calls.jsonl');
const lead = JSON.stringify({ backend, job }).slice(0, -1);
const earlier = fs
  .readFileSync(log, 'utf8')
  .split('\n')
  .filter((line) => line.startsWith(lead)).length;
const attempt = Number(SHARDYARD_ATTEMPT);
const call = { backend, job, role, attempt, model, cwd: process.cwd(), pid: process.pid, prompt };
fs.appendFileSync(log, `${JSON.stringify(call)}\n`);

const script = JSON.parse(fs.readFileSync(path.join(stage, 'script.json'), 'utf8'));
const turns = [script[backend][job] ?? unscripted()].flat();
for (const [step, value] of Object.entries(turns[earlier] ?? turns.at(-1))) STEPS[step](value);
