const GENERATED_ANYWHERE = [
  '*.lock',
  'package-lock.json',
  'npm-shrinkwrap.json',
  'pnpm-lock.yaml',
  'go.sum',
  '*.generated.*',
  '*.gen.py',
  '*.pb.go',
  '*.pb2.py',
  '*_pb2.py',
  '*.snap',
  '*.min.js',
  '*.min.css',
  'node_modules/**',
  '__snapshots__/**',
  '.review-cache/**',
];

/** Deeper down, a folder named build, dist or vendor is as likely to hold source. */
export const GENERATED_PATHS = [
  ...GENERATED_ANYWHERE.map((glob) => `**/${glob}`),
  '{build,dist,vendor}/**',
  '{apps,packages}/*/{build,dist,vendor}/**',
];

/** The first match wins, so kinds of file come before languages. */
export const DEFAULT_RULES = [
  {
    path: '{.github/workflows/**,.gitlab-ci.yml}',
    rule: 'Look for event text that reaches a shell, secrets open to forks or logs, permissions wider than needed, and checks that can no longer fail.',
  },
  {
    path: '**/{*.test.*,*.spec.*,*_test.*,test_*.py,test/**,tests/**,__tests__/**}',
    rule: 'A test must fail when the behaviour breaks. Look for weakened, skipped or missing assertions, mocks of the thing under test, and reliance on time, order or the network.',
  },
  {
    path: '**/{*.sql,migrations/**}',
    rule: 'Look for lost data, long locks on large tables, new constraints that existing rows break, and changes that the running version of the code cannot work with.',
  },
  {
    path: '**/{package.json,pyproject.toml,requirements*.txt,Cargo.toml,go.mod,Gemfile,pom.xml}',
    rule: 'Each new dependency must be needed and rightly named. Look for loosened versions, install scripts, and checks that were switched off.',
  },
  {
    path: '**/{Dockerfile,Dockerfile.*,*.tf}',
    rule: 'Look for embedded secrets, needless privileges or public access, unpinned images, and resources that the change destroys.',
  },
  {
    path: '**/*.{proto,graphql,gql}',
    rule: 'Existing clients must keep working. Look for removed, renamed, renumbered or newly required fields.',
  },
  {
    path: '**/*.{ts,tsx,mts,cts,js,jsx,mjs,cjs,vue,svelte}',
    rule: 'Look for promises nobody awaits, casts that hide null, 0 or "" taken for absent, stale closures, listeners never removed, and input that reaches HTML, a query or a shell.',
  },
  {
    path: '**/*.{py,pyi}',
    rule: 'Look for mutable default arguments, broad except clauses, unhandled None, files and locks held outside with, blocking calls in async code, and input that reaches eval, pickle, a query or a shell.',
  },
  {
    path: '**/*.go',
    rule: 'Look for dropped or shadowed errors, nil maps and pointers, goroutines that never end, shared state without a lock, and contexts not passed on.',
  },
  {
    path: '**/*.rs',
    rule: 'Look for panics that input can cause, unsound unsafe blocks, casts that lose bits, discarded errors, and locks held across await.',
  },
  {
    path: '**/*.{java,kt,kts,scala,cs}',
    rule: 'Look for null values, resources left open, swallowed exceptions, equality that disagrees with hashing, and shared state without synchronisation.',
  },
  {
    path: '**/*.{c,h,cc,cpp,cxx,hpp}',
    rule: 'Check bounds, lifetimes, ownership on error paths, integer overflow and return values, and that declarations match definitions.',
  },
  {
    path: '**/*.{rb,php}',
    rule: 'Look for missing authorisation, mass assignment, a query inside a loop, and input that reaches HTML, a query or a shell.',
  },
  {
    path: '**/*.{sh,bash,zsh}',
    rule: 'Look for unquoted expansions, ignored failures, removals whose path may be empty, and predictable temporary files.',
  },
  {
    path: '**/*.{json,yaml,yml,toml,ini}',
    rule: 'Keys and values must match the code that reads them. Look for secrets and for changed defaults.',
  },
  {
    path: '**/*.{md,mdx,rst,adoc}',
    rule: 'Commands, names and claims must match the code. Leave matters of taste alone.',
  },
  {
    path: '**',
    rule: 'Check that the content is right for its purpose, agrees with the files that use it, and holds no secret.',
  },
];
