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

/** What to look for, by glob. The first match wins, so kinds of file come before languages. */
export const DEFAULT_RULES = Object.entries({
  '{.github/workflows/**,.gitlab-ci.yml}':
    'Look for event text that reaches a shell, secrets open to forks or logs, permissions wider than needed, and checks that can no longer fail.',
  '**/{*.test.*,*.spec.*,*_test.*,test_*.py,test/**,tests/**,__tests__/**}':
    'A test must fail when the behaviour breaks. Look for weakened, skipped or missing assertions, mocks of the thing under test, and reliance on time, order or the network.',
  '**/{*.sql,migrations/**}':
    'Look for lost data, long locks on large tables, new constraints that existing rows break, and changes that the running version of the code cannot work with.',
  '**/{package.json,pyproject.toml,requirements*.txt,Cargo.toml,go.mod,Gemfile,pom.xml}':
    'Each new dependency must be needed and rightly named. Look for loosened versions, install scripts, and checks that were switched off.',
  '**/{Dockerfile,Dockerfile.*,*.tf}':
    'Look for embedded secrets, needless privileges or public access, unpinned images, and resources that the change destroys.',
  '**/*.{proto,graphql,gql}':
    'Existing clients must keep working. Look for removed, renamed, renumbered or newly required fields.',
  '**/*.{ts,tsx,mts,cts,js,jsx,mjs,cjs,vue,svelte}':
    'Look for promises nobody awaits, casts that hide null, 0 or "" taken for absent, stale closures, listeners never removed, and input that reaches HTML, a query or a shell.',
  '**/*.{py,pyi}':
    'Look for mutable default arguments, broad except clauses, unhandled None, files and locks held outside with, blocking calls in async code, and input that reaches eval, pickle, a query or a shell.',
  '**/*.go':
    'Look for dropped or shadowed errors, nil maps and pointers, goroutines that never end, shared state without a lock, and contexts not passed on.',
  '**/*.rs':
    'Look for panics that input can cause, unsound unsafe blocks, casts that lose bits, discarded errors, and locks held across await.',
  '**/*.{java,kt,kts,scala,cs}':
    'Look for null values, resources left open, swallowed exceptions, equality that disagrees with hashing, and shared state without synchronisation.',
  '**/*.{c,h,cc,cpp,cxx,hpp}':
    'Check bounds, lifetimes, ownership on error paths, integer overflow and return values, and that declarations match definitions.',
  '**/*.{rb,php}':
    'Look for missing authorisation, mass assignment, a query inside a loop, and input that reaches HTML, a query or a shell.',
  '**/*.{sh,bash,zsh}':
    'Look for unquoted expansions, ignored failures, removals whose path may be empty, and predictable temporary files.',
  '**/*.{json,yaml,yml,toml,ini}':
    'Keys and values must match the code that reads them. Look for secrets and for changed defaults.',
  '**/*.{md,mdx,rst,adoc}': 'Commands, names and claims must match the code. Leave matters of taste alone.',
  '**': 'Check that the content is right for its purpose, agrees with the files that use it, and holds no secret.',
}).map(([path, rule]) => ({ path, rule }));
