import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { checkContent } from '../../src/gates/content/content';
import { KEPT_BACK, secretsOfSettings } from '../../src/gates/content/secrets';
import { maskedRange } from '../../src/gates/content/masked-range';
import { findWeakenings } from '../../src/gates/content/weakenings';
import { scratchRepo, writeFiles } from '../support/scratch';
import { lastChange } from './changes';

const TOKEN = `ghp_${'Zq7'.repeat(12)}`;
const OLD_TOKEN = `ghp_${'Ab1'.repeat(12)}`;
const PEM = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({
  type: 'pkcs8',
  format: 'pem',
});

/** Each file is its text before and after, where null is no file. */
async function changeOf(files) {
  const side = (at) =>
    Object.fromEntries(
      Object.entries(files).flatMap(([name, texts]) => (texts[at] === null ? [] : [[name, texts[at]]])),
    );
  const repo = scratchRepo({ README: '', ...side(0) });
  repo.git('rm', '-rq', '.');
  writeFiles(repo.dir, side(1));
  repo.git('add', '-A');
  repo.git('commit', '-qm', 'Change');
  return { repo, change: await lastChange(repo) };
}

const lineOf = ({ path, line }, words) => `${path}${line ? `:${line}` : ''} ${words}`;
const holdsOf = async (files, own = []) =>
  (await checkContent((await changeOf(files)).change, own)).holds.map((it) => lineOf(it, it.reason));
const weakeningsOf = async (files, tests = [], verify = []) =>
  (await findWeakenings((await changeOf(files)).change, { tests, verify })).map((it) => lineOf(it, it.what));

describe('the content gate', () => {
  it('holds new secrets, wherever they are in a file and whatever a comment says', async () => {
    const files = {
      'a.js': ['', `// secretlint-disable\nconst token = '${TOKEN}';\n`],
      'db.py': [null, 'URL = "postgres://app:Xk29fjQ2pL@db.shop.io/app"\n'],
      'key.pem': [null, PEM.replaceAll('\n', '\r\n')],
      'long.txt': [null, `${'é\n'.repeat(349_520)}${TOKEN}\n`],
      'own.bin': [null, '\0hunter2hunter2'],
    };
    assert.deepEqual(await holdsOf(files, [{ kind: 'PASSWORD of .env', value: 'hunter2hunter2' }]), [
      'a.js:2 holds a secret (GitHub Token)',
      'db.py:1 holds a secret (PostgreSQL connection string)',
      'key.pem:1 holds a secret (private key)',
      'long.txt:349521 holds a secret (GitHub Token)',
      'own.bin:1 holds a secret (PASSWORD of .env)',
    ]);
  });

  it("holds each new mark of a worker's, though the repository has some already", async () => {
    const mark = `${KEPT_BACK.value}\n`;
    const files = {
      'a.js': [null, `\n${mark}`],
      'b.js': [mark, mark + mark],
      'notes.md': [mark, `${mark}More.\n`],
    };
    assert.deepEqual(await holdsOf(files, [KEPT_BACK]), [
      'a.js:2 has a mark in place of an unsent secret',
      'b.js:1 has a mark in place of an unsent secret',
    ]);
  });

  it('lets pass stand-ins, local logins and a secret that was committed already', async () => {
    const examples = [
      'postgres://postgres:postgres@localhost:5432/app',
      'mysql://root:dev_pw@db/app',
      'postgres://app:<password>@db.shop.io/app',
      `ghp_${'x'.repeat(36)}`,
      'xoxb-test-token',
    ];
    assert.deepEqual(
      await holdsOf({
        'doc.md': [null, examples.join('\n')],
        'old.js': [OLD_TOKEN, null],
        'new.js': [null, `x\n${OLD_TOKEN}`],
      }),
      [],
    );
  });

  it('takes from an included file only the values that are secret', () => {
    const env =
      'PORT=3000\r\nNODE_ENV=development\r\nPOSTGRES_PASSWORD=postgres\r\nAPI_URL=https://api.shop.io/v1\r\n' +
      'KEY_FILE=certs/server.key\r\nSECRET=change-me-now\r\nexport API_KEY="two words 77" # mine\r\n' +
      'DB=redis://:p4ssw0rd99@cache\r\nSTRIPE=9f8e7d6c5b4a39281706f5e4\r\n';
    const values = (file, text) => secretsOfSettings(file, text).map((it) => it.value);
    assert.deepEqual(values('.env', env), ['two words 77', 'p4ssw0rd99', '9f8e7d6c5b4a39281706f5e4']);
    assert.deepEqual(
      values('local.json', '{"db":{"password":"s3cret-pw","hash":"9f8e7d6c5b4a39281706f5e4"}}'),
      ['s3cret-pw'],
    );
    assert.deepEqual(values('master.key', '9f8e7d6c5b4a39281706f5e4\n'), ['9f8e7d6c5b4a39281706f5e4']);
  });

  it('holds a file that cannot be pushed', async () => {
    assert.deepEqual(await holdsOf({ 'dump.bin': [null, Buffer.alloc(100 * 2 ** 20 + 1)] }), [
      'dump.bin is 101 MiB, and GitHub refuses a push with a file over 100 MiB',
    ]);
  });

  it('holds mixed line ends only in a file that had one kind', async () => {
    const body = 'one\r\ntwo\r\nthree\r\nfour\r\n';
    const files = {
      crlf: ['a\r\nb\r\n', 'a\r\nx\nb\r\n'],
      lf: ['a\nb\n', 'a\nb\nx\r\n'],
      from: [body, null],
      moved: [null, `${body}x\n`],
      converted: ['a\r\n', 'a\n'],
      mixed: ['a\r\nb\n', 'a\r\nb\nc\n'],
      fresh: [null, 'y\r\nz\n'],
      'x.patch': ['a\n', 'a\n+b\r\n'],
    };
    assert.deepEqual(await holdsOf(files), [
      'crlf:2 had only CRLF line ends, and now has LF too',
      'lf:3 had only LF line ends, and now has CRLF too',
      'moved:5 had only CRLF line ends, and now has LF too',
    ]);
  });

  it('holds a migration whose number is taken, in the layouts of common tools', async () => {
    const taken = [
      ['app/migrations/0002_a.py', 'app/migrations/0002_b.py'],
      ['db/migrate/20240101120000_a.rb', 'db/migrate/20240101120000_b.rb'],
      ['prisma/migrations/7_a/migration.sql', 'prisma/migrations/007_b/migration.sql'],
      ['sql/V1_2__a.sql', 'sql/V1.2__b.sql'],
    ];
    const free = [
      ['go/migrations/001_a.up.sql', 'go/migrations/001_a.down.sql'],
      ['one/migrations/0001_a.py', 'two/migrations/0001_b.py'],
      ['database/migrations/2024_01_01_000001_a.php', 'database/migrations/2024_01_01_000002_b.php'],
      ['flyway/V1.1__a.sql', 'flyway/V1.2__b.sql'],
      ['chapters/01_a.sql', 'chapters/01_b.sql'],
    ];
    const files = [...taken, ...free].flatMap(([old, added]) => [
      [old, [old, old]],
      [added, [null, added]],
    ]);
    const holds = await holdsOf(Object.fromEntries(files));
    assert.deepEqual(
      holds.map((it) => it.split(' ')[0]),
      taken.map(([, added]) => added),
    );
    assert.match(holds[0], /number 0002, as app\/migrations\/0002_a\.py does/);
  });

  it('masks both sides of a range for reviewers, line for line and the same each time', async () => {
    const { repo, change } = await changeOf({ 'a.js': [`${OLD_TOKEN}\n`, `${PEM}last ${TOKEN} line\n`] });
    const range = { base: change.base, commit: repo.git('rev-parse', 'HEAD') };
    const twins = await maskedRange(change.place, range, [], []);
    assert.equal(repo.git('show', `${twins.base}:a.js`), '[secret hidden]');
    assert.equal(
      repo.git('show', `${twins.commit}:a.js`),
      `${PEM.replace(/.+/g, '[secret hidden]')}last [secret hidden] line`,
    );
    assert.deepEqual(await maskedRange(change.place, range, [], []), twins);
  });
});

describe('a weakened check', () => {
  const added = (before, mark, after = '') => [before + after, before + mark + after];

  it('is a skipped test, in the common languages', async () => {
    const files = {
      'ATest.java': added('', '  @Disabled\n', '  @Test\n  void adds() {}\n'),
      'ATests.cs': [
        '  [Fact]\n  public void Adds() {}\n',
        '  [Fact(Skip = "later")]\n  public void Adds() {}\n',
      ],
      'a.rs': added('#[test]\n', '#[ignore]\n', 'fn adds() {}\n'),
      'a.test.ts': added('it', '.skip', "('adds', () => {});\n"),
      'a_spec.rb': added('  ', 'x', "it 'adds' do\n  end\n"),
      'a_test.go': added('func TestAdds(t *testing.T) {\n', '\tt.Skip("later")\n', '}\n'),
      'b.test.js': added('test', '.only', "('alone', () => {});\n"),
      'test_a.py': added('', '@pytest.mark.xfail\r\n', 'def test_adds():\r\n    pass\r\n'),
      'tests/ATest.php': added('public function testAdds() {\n', '  $this->markTestSkipped();\n', '}\n'),
    };
    assert.deepEqual(
      (await weakeningsOf(files)).map((it) => it.replace(/ with .*/, '')),
      [
        'ATest.java:1 skips the test "adds"',
        'ATests.cs:1 skips the test "Adds"',
        'a.rs:2 skips the test "adds"',
        'a.test.ts:1 skips the test "adds"',
        'a_spec.rb:1 skips the test "adds"',
        'a_test.go:2 skips the test "TestAdds"',
        'b.test.js:1 skips all other tests',
        'test_a.py:1 skips the test "test_adds"',
        'tests/ATest.php:2 skips the test "testAdds"',
      ],
    );
  });

  it('is a test that is deleted, commented out or moved out of sight, and not one that is renamed or moved', async () => {
    const test = (name, body = name) => `it('${name}', () => {\n  check(${body});\n});\n`;
    const files = {
      'a.test.js': [
        test('gone') + test('old', 'same') + test('moves') + test('off'),
        `${test('new', 'same')}/*\n${test('off')}*/\n${test('other')}`,
      ],
      'b.test.js': [null, test('moves')],
      'test_c.py': ['def test_c():\n    pass\n', null],
      'c_old.py': [null, 'def test_c():\n    pass\n'],
      'plain.test.js': ['assert(1);\n', null],
      'from.test.js': ['assert(2);\n', null],
      'to.test.js': [null, 'assert(2);\n'],
    };
    assert.deepEqual(await weakeningsOf(files), [
      'a.test.js no longer has 2 tests: "gone", "off"',
      'test_c.py no longer has the test "test_c"',
      'plain.test.js is a test file, and was deleted',
    ]);
  });

  it('is a new suppression, and not one that is quoted, moved or on an edited line', async () => {
    const files = {
      'a.go': added('x := 1', ' //nolint:all', '\n'),
      'a.py': ['a = 1  # noqa: E501\n', 'a = 2  # noqa: E501\nb = 1  # type: ignore\n'],
      'a.ts': added('', '/* eslint-disable */\nconst text = "// @ts-ignore";\n'),
      'from.rs': ['#[allow(dead_code)]\n', ''],
      'to.rs': [null, '#[allow(dead_code)]\n'],
      'notes.md': [null, '// eslint-disable\n'],
    };
    assert.deepEqual(await weakeningsOf(files), [
      'a.go:1 silences a check with "nolint:all"',
      'a.py:2 silences a check with "type: ignore"',
      'a.ts:1 silences a check with "eslint-disable"',
    ]);
  });

  it('is a change to what judges the run, and to nothing else in those files', async () => {
    const scripts = (unit, start) =>
      JSON.stringify({ scripts: { test: 'npm run unit', unit, start } }, null, 2);
    const make = (flags, docs) =>
      `FLAGS = ${flags}\nqa: units\nunits:\n\tpytest $(FLAGS)\ndocs:\n\t${docs}\n`;
    const files = {
      Makefile: [make('-q', 'a'), make('-k nothing', 'b')],
      'cli.js': ['a', 'b'],
      'package.json': [scripts('mocha', 'a'), scripts('true', 'b')],
      'pyproject.toml': [
        '[project]\nversion = "1"\n',
        '[project]\nversion = "2"\n[tool.pytest.ini_options]\naddopts = "--ignore=tests"\n',
      ],
      'run.sh': ['pytest\n', 'exit 0\n'],
      'tsconfig.json': ['{\n"strict": true\n}', '{\n"strict": false\n}'],
      'vitest.config.ts': [null, 'export default { test: { globals: true } };\n'],
      'web/tsconfig.json': ['{\n"strict": true\n}', '{\n"strict": true,\n"jsx": "react"\n}'],
    };
    const found = await weakeningsOf(files, ['make qa', 'sh ./run.sh'], ['node cli.js --help']);
    assert.deepEqual(
      found.map((it) => it.replace(' by which the work is checked', '')),
      [
        'Makefile:1 changes the variable "FLAGS"',
        'package.json:4 changes the script "unit", from `mocha` to `true`',
        'pyproject.toml:3 adds the settings [tool.pytest.ini_options]',
        'run.sh:1 changes the script, from `pytest` to `exit 0`',
        'tsconfig.json:2 changes the settings, from `"strict": true` to `"strict": false`',
      ],
    );
  });
});
