// Preloaded into the bundles that tests start: see bundleCommand in programs.ts. The suite starts them many hundreds of
// times, and compiling is much of each start. Node 22 does the same with NODE_COMPILE_CACHE.
const fs = process.getBuiltinModule('node:fs');
const Module = process.getBuiltinModule('node:module');
const path = process.getBuiltinModule('node:path');
const { Script } = process.getBuiltinModule('node:vm');

const filename = process.argv[1];
const isCli = path.basename(filename) === 'cli.js';
const CACHE = isCli ? path.resolve(__dirname, '../../.cache/cli.bytecode') : `${filename}.bytecode`;

// The CLI tunes V8 for long runs. Bytecode loads only under the flags that it was saved with, so the command sets them.
process.getBuiltinModule('node:v8').setFlagsFromString = () => undefined;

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

/** The bundle as a function. It is edited as bytes, since each edit of the text would copy it all. */
function wrapped() {
  const head = '(function (exports, require, module, __filename, __dirname, $built) {';
  const bytes = Buffer.concat([Buffer.from(head), fs.readFileSync(filename), Buffer.from('\n})')]);
  if (bytes.indexOf('#!') === head.length) bytes.write('//', head.length);
  // A script has no import(). The bundle uses it only for Node's own modules.
  for (let at = 0; (at = bytes.indexOf('import("', at)) !== -1;) bytes.write('$built', at);
  return bytes.toString();
}

const loadAsUsual = Module._extensions['.js'];
Module._extensions['.js'] = (module, file) => {
  if (file !== filename) return loadAsUsual(module, file);
  const stamp = Buffer.from(String(fs.statSync(filename).mtimeMs).padEnd(32));
  const cachedData = load(stamp);
  const script = new Script(wrapped(), { filename, cachedData });
  // Only functions that have run are saved, and a whole dispatch runs most of them.
  if ((!cachedData || script.cachedDataRejected) && (!isCli || process.argv[2] === 'dispatch'))
    process.on('exit', (code) => code === 0 && save(stamp, script));
  const require = Module.createRequire(filename);
  const importBuiltin = async (name) => ({ ...require(name), default: require(name) });
  script.runInThisContext()(module.exports, require, module, filename, path.dirname(filename), importBuiltin);
};
