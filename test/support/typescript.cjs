// Lets require() load TypeScript. tsx does too, but also parses every library, which doubles a test process's start.
const { createHash } = require('node:crypto');
const { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const path = require('node:path');
const { version } = require('esbuild/package.json');

const CACHE = path.resolve(__dirname, '../../.cache/typescript');

process.setSourceMapsEnabled(true);

require.extensions['.ts'] = (module, file) => {
  const source = readFileSync(file, 'utf8');
  const options = {
    loader: 'ts',
    format: 'cjs',
    platform: 'node',
    target: 'node20.19',
    banner: "'use strict';",
    sourcefile: file,
    sourcemap: 'inline',
    sourcesContent: false,
    // Node's own import() would not come through here.
    supported: { 'dynamic-import': !source.includes("import('.") },
  };
  const inputs = JSON.stringify([version, options, source]);
  const compiled = path.join(CACHE, createHash('sha256').update(inputs).digest('hex'));
  if (!existsSync(compiled)) {
    mkdirSync(CACHE, { recursive: true });
    writeFileSync(`${compiled}.${process.pid}`, require('esbuild').transformSync(source, options).code);
    renameSync(`${compiled}.${process.pid}`, compiled);
  }
  module._compile(readFileSync(compiled, 'utf8'), file);
};
