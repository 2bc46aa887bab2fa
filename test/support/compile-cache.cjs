// Preloaded into the CLI by test/support/project.ts. The suite starts the CLI many hundreds of times, and compiling the
// bundle is much of each start. Node 22 does the same with NODE_COMPILE_CACHE.
const fs = process.getBuiltinModule('node:fs');
const Module = process.getBuiltinModule('node:module');
const path = process.getBuiltinModule('node:path');
const { Script } = process.getBuiltinModule('node:vm');

const CACHE = path.resolve(__dirname, '../../.cache/cli.bytecode');
const compileAsUsual = Module.prototype._compile;

/** V8 would accept the bytecode of any source of the same length, so the file starts with the build's time. */
function load(stamp) {
  const saved = fs.existsSync(CACHE) ? fs.readFileSync(CACHE) : Buffer.alloc(0);
  return saved.subarray(0, stamp.length).equals(stamp) ? saved.subarray(stamp.length) : undefined;
}

function save(stamp, script) {
  const draft = `${CACHE}.${process.pid}`;
  fs.mkdirSync(path.dirname(CACHE), { recursive: true });
  fs.writeFileSync(draft, Buffer.concat([stamp, script.createCachedData()]));
  fs.renameSync(draft, CACHE);
}

Module.prototype._compile = function (source, filename) {
  if (filename !== process.argv[1]) return compileAsUsual.call(this, source, filename);
  const stamp = Buffer.from(String(fs.statSync(filename).mtimeMs).padEnd(32));
  // A script has no import(). The bundle uses it only for Node's own modules.
  const body = source.replace(/^#!.*/, '').replaceAll('import("', 'importBuiltin("');
  const cachedData = load(stamp);
  const script = new Script(
    `(function (exports, require, module, __filename, __dirname, importBuiltin) {${body}\n})`,
    { filename, cachedData },
  );
  // Only functions that have run are saved, and a whole dispatch runs most of them.
  if ((!cachedData || script.cachedDataRejected) && process.argv[2] === 'dispatch') {
    // Bytecode loads only under the V8 flags that it was saved with, so this one run does without the CLI's tuning.
    process.getBuiltinModule('node:v8').setFlagsFromString = () => undefined;
    process.on('exit', (code) => code === 0 && save(stamp, script));
  }
  const importBuiltin = async (name) => ({ ...this.require(name), default: this.require(name) });
  script.runInThisContext()(
    this.exports,
    Module.createRequire(filename),
    this,
    filename,
    path.dirname(filename),
    importBuiltin,
  );
};
