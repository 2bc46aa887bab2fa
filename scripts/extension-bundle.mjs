import { build } from 'esbuild';

export const buildExtension = (options) =>
  build({
    ...options,
    entryPoints: ['src/editor/extension.ts'],
    outfile: 'dist/extension.js',
    external: ['vscode'],
    // zod reads it to recognise Cloudflare's runtime, and the extension host logs an error at any read.
    define: { navigator: 'undefined' },
  });
