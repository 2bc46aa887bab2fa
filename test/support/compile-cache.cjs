// Preloaded into the bundles that tests start: see bundleCommand in programs.ts. The suite starts them many hundreds of
// times, and compiling is much of each start. Node 22 does the same with NODE_COMPILE_CACHE.
const fs = process.getBuiltinModule('node:fs');
const Module = process.getBuiltinModule('node:module');
const path = process.getBuiltinModule('node:path');
const { Script } = process.getBuiltinModule('node:vm');

const DIST = path.resolve(__dirname, '../../dist');
/** Only functions that have run are saved, so one start in this many adds its own. */
const ADDING = 8;

// The CLI tunes V8 for long runs. Bytecode loads only under the flags that it was saved with, so the command sets them.
process.getBuiltinModule('node:v8').setFlagsFromString = () => undefined;

function cacheOf(file) {
  if (path.dirname(file) === DIST) return path.join(DIST, '../.cache/bytecode', path.basename(file));
  return file === process.argv[1] ? `${file}.bytecode` : undefined;
}

/** V8 would accept the bytecode of any source of the same length, so the file starts with the build's time. */
function load(cache, stamp) {
  const saved = fs.existsSync(cache) ? fs.readFileSync(cache) : Buffer.alloc(0);
  return saved.subarray(0, stamp.length).equals(stamp) ? saved.subarray(stamp.length) : undefined;
}

function saveIfLarger(cache, stamp, bytecode, size) {
  if (bytecode.length < size * 1.01) return;
  const draft = `${cache}.${process.pid}`;
  fs.mkdirSync(path.dirname(cache), { recursive: true });
  fs.writeFileSync(draft, Buffer.concat([stamp, bytecode]));
  fs.renameSync(draft, cache);
}

/** The bundle as a function. It is edited as bytes, since each edit of the text would copy it all. */
function wrapped(file) {
  const head = '(function (exports, require, module, __filename, __dirname, $built) {';
  const bytes = Buffer.concat([Buffer.from(head), fs.readFileSync(file), Buffer.from('\n})')]);
  if (bytes.indexOf('#!') === head.length) bytes.write('//', head.length);
  // A script has no import(). The bundle uses it only for Node's own modules.
  for (let at = 0; (at = bytes.indexOf('import("', at)) !== -1;) bytes.write('$built', at);
  return bytes.toString();
}

const loadAsUsual = Module._extensions['.js'];
Module._extensions['.js'] = (module, filename) => {
  const cache = cacheOf(filename);
  if (!cache) return loadAsUsual(module, filename);
  const stamp = Buffer.from(String(fs.statSync(filename).mtimeMs).padEnd(32));
  const cachedData = load(cache, stamp);
  const script = new Script(wrapped(filename), { filename, cachedData });
  const size = cachedData && !script.cachedDataRejected ? cachedData.length : 0;
  if (size === 0 || process.pid % ADDING === 0)
    process.on('exit', (code) => code === 0 && saveIfLarger(cache, stamp, script.createCachedData(), size));
  const require = Module.createRequire(filename);
  const importBuiltin = async (name) => ({ ...require(name), default: require(name) });
  const args = [module.exports, require, module, filename, path.dirname(filename), importBuiltin];
  script.runInThisContext().apply(module.exports, args);
};
