/**
 * Leaves out of secretlint what the content gate never uses: a profiler that keeps every measurement for good, and
 * a megabyte of code for reading .p12 files from disk.
 */
export const leanSecretlint = {
  name: 'lean-secretlint',
  setup({ onResolve, onLoad }) {
    const namespace = 'lean-secretlint';
    onResolve({ filter: /^@secretlint\/profiler$/ }, () => ({ path: 'unused', namespace }));
    onResolve({ filter: /^\.\/index-/ }, ({ kind, importer }) =>
      kind === 'dynamic-import' && importer.includes('secretlint')
        ? { path: 'unused', namespace }
        : undefined,
    );
    onLoad({ filter: /./, namespace }, () => ({
      contents: 'export const secretLintProfiler = { mark() {} };',
    }));
  },
};
