const fileOf = (library) => `lib-${library.replace(/^@/, '').replaceAll('/', '-')}`;

/**
 * Gives each library that the source loads with `import()` a file of its own. Inside a bundle it would be parsed at
 * every start, and be held in memory once for each bundle. `entryPoints` is filled while the bundles are built.
 */
export function lazyLibraries() {
  const entryPoints = {};
  const plugin = {
    name: 'lazy-libraries',
    setup({ onResolve }) {
      onResolve({ filter: /^[@\w][^:]*$/ }, ({ kind, importer, path }) => {
        if (kind !== 'dynamic-import' || importer.includes('node_modules')) return undefined;
        entryPoints[fileOf(path)] = path;
        return { path: `./${fileOf(path)}.js`, external: true };
      });
    },
  };
  return { plugin, entryPoints };
}
