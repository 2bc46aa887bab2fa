const OUT = "is outside the job's scope";
const protects = (what) =>
  `is protected because it ${what.startsWith('what') ? 'controls' : 'configures'} ${what}, so a wildcard does not allow it (approve it, or name it in the job's write_allowed)`;
const link = (target) => `is a symbolic link to ${target}, outside the repository's files`;
const windows = (name, cause) => `cannot be checked out on Windows, because ${JSON.stringify(name)} ${cause}`;
const twin = (other) => `differs only in letter case from ${other}, so they collide on macOS and Windows`;
const EDITED = 'is a submodule, so the edits inside it cannot land (they are saved at REF-submodule-1)';
const EDIT = 'echo x > src/a.js';
const DIVERGE =
  `${EDIT}; git commit -qam X; x=$(git rev-parse HEAD); git reset -q --hard HEAD^; ` +
  'echo y > src/a.js; git commit -qam Y';

/**
 * What an agent whose scope is src/** does, by the kind of repository. Each row has its shell line and the outcome:
 * the changes that pass (added, modified or deleted), the strays with their reasons, and the ignored paths.
 */
export const ACTIONS = {
  plain: {
    'does nothing': ['true', {}],
    'edits, deletes, moves and makes executable': [
      `${EDIT}; rm src/b.js; mv src/deep/c.js src/c.js; chmod +x src/kept.log`,
      { passes: ['M src/a.js', 'D src/b.js', 'A src/c.js', 'D src/deep/c.js', 'M src/kept.log'] },
    ],
    'makes a same-size edit at once': ['echo ONE > src/a.js', { passes: ['M src/a.js'] }],
    'commits, amends and stages': [
      `${EDIT}; git commit -qam X; echo x > top.txt; git commit -qa --amend -m Y; touch src/n.js; git add -A`,
      { passes: ['M src/a.js', 'A src/n.js'], strays: { 'top.txt': OUT } },
    ],
    'uses git mv across the scope, and git rm': [
      'git mv src/a.js lib/a.js; git mv lib/l.js src/l.js; git rm -q top.txt',
      { passes: ['D src/a.js', 'A src/l.js'], strays: { 'lib/a.js': OUT, 'lib/l.js': OUT, 'top.txt': OUT } },
    ],
    'resets to an earlier commit': ['git reset -q --hard HEAD~', { strays: { 'top.txt': OUT } }],
    'switches branch': ['git switch -q earlier', { strays: { 'top.txt': OUT } }],
    'commits on a new branch': [
      `git switch -qc mine; ${EDIT}; git commit -qam X`,
      { passes: ['M src/a.js'] },
    ],
    'turns a folder into a file': [
      'rm -r src/deep; touch src/deep',
      { passes: ['A src/deep', 'D src/deep/c.js'] },
    ],
    'turns files into links': [
      'ln -sf b.js src/a.js; ln -s ../.. src/up',
      { passes: ['M src/a.js'], strays: { 'src/up': link('../..') } },
    ],
    "links node_modules to the user's": [
      'ln -s "$CHECKOUT/node_modules" node_modules',
      { strays: { node_modules: `${OUT} and ${link('CHECKOUT/node_modules')}` } },
    ],
    'hides a file through .gitignore': [
      'echo hidden.js >> .gitignore; touch src/hidden.js',
      { strays: { '.gitignore': OUT }, ignored: ['src/hidden.js'] },
    ],
    'makes a folder that ignores itself': [
      'mkdir src/p; echo "*" > src/p/.gitignore; touch src/p/x.js',
      { ignored: ['src/p/', 'src/p/.gitignore', 'src/p/x.js'] },
    ],
    'hides a file through info/exclude': [
      'echo excluded.js >> "$(git rev-parse --git-path info/exclude)"; touch src/excluded.js',
      { passes: ['A src/excluded.js'] },
    ],
    'writes ignored files': [
      'mkdir src/dist node_modules; touch .env src/dist/x.js node_modules/x',
      { ignored: ['.env', 'node_modules/', 'src/dist/'] },
    ],
    'force-adds an ignored file': ['touch src/x.log; git add -f src/x.log', { ignored: ['src/x.log'] }],
    'untracks a tracked, ignored file': ['git rm -q --cached src/kept.log', {}],
    'edits behind assume-unchanged': [
      'git update-index --assume-unchanged top.txt; echo x > top.txt',
      { strays: { 'top.txt': OUT } },
    ],
    'edits behind skip-worktree': [
      'git update-index --skip-worktree top.txt; echo x > top.txt',
      { strays: { 'top.txt': OUT } },
    ],
    'edits outside a sparse checkout of its own': [
      `git sparse-checkout set docs; mkdir src lib; ${EDIT}; touch lib/n.js`,
      { passes: ['M src/a.js'], strays: { 'lib/n.js': OUT } },
    ],
    'starts a repository in a new folder': [
      'git init -q src/p; touch src/p/x.js',
      { passes: ['A src/p/x.js'] },
    ],
    'commits in a repository of its own': [
      'git init -q src/p; cd src/p; touch x.js; git add .; git commit -qm X',
      { passes: ['A src/p/x.js'] },
    ],
    'starts a repository in a tracked folder': [
      'git init -q src; touch src/n.js',
      { passes: ['A src/n.js'] },
    ],
    'adds a submodule': [
      'git -c protocol.file.allow=always submodule add -q "$LIBRARY" src/p',
      { passes: ['A src/p/s.js'], strays: { '.gitmodules': OUT } },
    ],
    'uses odd names that are portable': [
      'cd src; touch -- é.js "a b" -rf nullable.js',
      { passes: ['A src/-rf', 'A src/a b', 'A src/nullable.js', 'A src/é.js'] },
    ],
    'uses names that are not': [
      'cd src; touch nul a:b "x\ny" "$(printf "z\\377")"',
      {
        strays: {
          'src/a:b': windows('a:b', 'contains ":"'),
          'src/nul': windows('nul', 'is the name of a device there'),
          'src/x\ny': windows('x\ny', 'contains "\\n"'),
          'src/z\ufffd': 'cannot be checked out on macOS or Windows, because "z\ufffd" is not valid UTF-8',
        },
      },
    ],
    'uses names that git refuses': [
      `${EDIT}; mkdir src/.GIT; touch src/.GIT/x src/git~1`,
      { passes: ['M src/a.js'], ignored: ['src/.GIT/x', 'src/git~1'] },
    ],
    'renames by case only': ['mv src/a.js src/A.js', { passes: ['A src/A.js', 'D src/a.js'] }],
    'adds a twin by case': ['touch src/A.js', { strays: { 'src/A.js': twin('src/a.js') } }],
    'changes line ends': ['printf "one\\r\\n" > src/a.js', { passes: ['M src/a.js'] }],
    'touches a CRLF file that has the text attribute': ['touch dos.txt', {}],
    'leaves a conflicted merge': [
      `${DIVERGE}; git merge $x || true`,
      { passes: ['M src/a.js'], conflicted: true },
    ],
    'leaves a conflicted rebase': [
      `${DIVERGE}; git rebase $x || true`,
      { passes: ['M src/a.js'], conflicted: true },
    ],
    'leaves a bisection': ['git bisect start; git bisect bad', {}],
    'leaves index.lock': [
      `${EDIT}; touch "$(git rev-parse --git-dir)/index.lock"`,
      { passes: ['M src/a.js'] },
    ],
    'deletes .git': [`rm .git; ${EDIT}`, { passes: ['M src/a.js'] }],
    'replaces .git': [`rm .git; git init -q; ${EDIT}`, { passes: ['M src/a.js'] }],
    'leaves pipes': ['rm src/a.js; mkfifo src/a.js src/pipe pipe', { passes: ['D src/a.js'] }],
    'leaves a pipe beside its work': [`${EDIT}; mkfifo src/deep/pipe`, { passes: ['M src/a.js'] }],
    // Git compares times to the second.
    'makes a file read-only': ['sleep 1; chmod a-w src/a.js', {}],
    'leaves read-only folders': [
      'mkdir -p dist/x; touch dist/x/y; chmod a-w dist/x src/deep',
      { ignored: ['dist/'] },
    ],
    'leaves a new folder unreadable, and its git read-only': [
      'mkdir -p src/p/q; touch src/p/q/x.js; chmod 0 src/p/q; chmod -R a-w "$(git rev-parse --git-dir)"',
      { passes: ['A src/p/q/x.js'] },
    ],
    'leaves a process that writes later': [
      'setsid sh -c \'while :; do touch "$PWD/late.log"; done\' >/dev/null 2>&1 & until [ -e late.log ]; do :; done',
      { ignored: ['late.log'] },
    ],
    'adds settings inside its scope': [
      'touch src/.eslintrc.json src/.gitattributes',
      {
        strays: {
          'src/.eslintrc.json': protects('a linter'),
          'src/.gitattributes': protects('what git records'),
        },
      },
    ],
  },
  'core.fileMode=false': {
    'makes a file executable': ['chmod +x src/a.js', {}],
  },
  'core.ignoreCase=true': {
    'renames a file and a folder by case only': [
      'mv src/a.js src/A.js; mv src/deep src/Deep; mv src/Deep/c.js src/Deep/C.js',
      { passes: ['A src/A.js', 'A src/Deep/C.js', 'D src/a.js', 'D src/deep/c.js'] },
    ],
  },
  'core.autocrlf=true': {
    'changes line ends': ['echo one > src/a.js', {}],
  },
  'a submodule': {
    'bumps it': [
      'git -C src/sub checkout -q HEAD~',
      { strays: { 'src/sub': 'moves a submodule to another commit' } },
    ],
    'edits a file in it': ['echo x > src/sub/s.js', { strays: { 'src/sub': EDITED } }],
    'adds a file to it': ['touch src/sub/n.js', { strays: { 'src/sub': EDITED } }],
  },
};
