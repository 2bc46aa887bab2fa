import assert from 'node:assert/strict';
import { skeletonNames } from '../../../src/gates/contracts/interfaces';
import { readModules } from '../../../src/gates/contracts/snapshot';
import { gated, lines, marked, places } from './support';

async function skeletonOf(path, text) {
  const modules = await readModules([{ path, bytes: Buffer.from(text) }]);
  return skeletonNames(modules)[0];
}
const messages = ({ problems }) => problems.map(({ message }) => message.replace(/\. .*/, ''));

const TYPESCRIPT = lines(
  'export function parse(text: string): Tree;',
  "export function parse(text: unknown): Tree { throw new Error('Not implemented'); }",
  'export const size = (): number => { /* TODO */ return 0; };',
  'export function noop() { /* Nothing to release. */ }',
  "export function refuse() { throw new Error('Read only'); }",
  'export interface Tree {}',
  'export abstract class Store {',
  '  constructor(private db: Db) {}',
  '  abstract load(): void;',
  '  save() {}',
  '}',
);
const PYTHON = lines(
  'from typing import Protocol, overload',
  'class Reader(Protocol):\n    def read(self): ...',
  'class Shape:\n    def area(self):\n        raise NotImplementedError',
  '    @abstractmethod\n    def name(self): pass',
  'class Square(Shape):\n    def area(self):\n        """The area."""',
  '@overload\ndef scale(x: int): ...',
  'def scale(x):\n    raise NotImplementedError("scale")',
  'def close():\n    pass  # Nothing is held.',
  'def count():\n    # TODO\n    return 0',
  '@click.group()\ndef cli():\n    pass',
);

describe('contracts: interfaces', () => {
  it('holds a TypeScript job to the names and stubs of its skeleton', async () => {
    const skeleton = await skeletonOf('a.ts', TYPESCRIPT);
    assert.deepEqual(skeleton.stubs, ['parse', 'size', 'Store.save']);
    const gate = gated({ 'a.ts': TYPESCRIPT });
    const half = TYPESCRIPT.replace('/* TODO */', '').replace('export interface', 'interface');
    assert.deepEqual(messages(await gate({ 'a.ts': half.replace('save', 'store') }, { skeleton })), [
      'The skeleton promises Tree, which is gone',
      'The skeleton promises Store.save, which is gone',
      'parse is still a placeholder',
    ]);
    const whole = TYPESCRIPT.replace(/throw.*Not.*;|\/\* TODO \*\//g, 'run();').replace(
      'save() {',
      '$& run();',
    );
    assert.deepEqual(messages(await gate({ 'a.ts': whole }, { skeleton })), []);
    assert.match(messages(await gate({ 'a.ts': null }, { skeleton }))[0], /it is missing/);
  });

  it('takes no abstract method, protocol or overload for a Python placeholder', async () => {
    const skeleton = await skeletonOf('a.py', `\uFEFF${PYTHON.replaceAll('\n', '\r\n')}`);
    assert.deepEqual(skeleton.stubs, ['Square.area', 'scale', 'count']);
    const done = PYTHON.replace('raise NotImplementedError("scale")', 'return x * 2').replace('# TODO', '');
    const gate = gated({ 'a.py': PYTHON });
    assert.deepEqual(messages(await gate({ 'a.py': done }, { skeleton })), [
      'Square.area is still a placeholder',
    ]);
    assert.deepEqual(
      messages(await gate({ 'a.py': PYTHON }, { skeleton, rules: { interfaces: false } })),
      [],
    );
  });

  it('wants a produced name defined, not merely mentioned', async () => {
    const result = await gated({
      'old.py': 'def existing(): ...\n',
      'plan.md': 'loadUser',
      'index.ts': "export { loadUser } from './a';",
    })(
      {
        'a.ts':
          "// loadUser\nexport class Users { find() {} }\nexport function loadUsers() { tool('search_docs'); }",
        'a.test.ts': "it('calls loadUser', () => loadUser());",
        'b.go': 'func ServeAll() {}',
      },
      { produces: ['Users.find', 'search_docs', 'existing', 'ServeAll', 'loadUser'] },
    );
    assert.equal(result.problems.length, 1);
    assert.match(result.problems[0].message, /must define loadUser, and does not\. It has loadUsers/);
  });

  it('refuses new forbidden imports, by name or by file', async () => {
    const changes = {
      'ui/old.ts': "\nimport 'lodash';",
      'ui/a.ts': lines(
        "import 'lodash/fp'; // BAD",
        "import 'lodash-es';",
        "require('node:fs'); // BAD",
        "import '../db/pool.js'; // BAD",
      ),
      'ui/a.py': lines('import os.path', 'from os import system  # BAD', 'from db import models  # BAD'),
      'server/a.ts': "import 'lodash';",
    };
    const base = {
      'ui/old.ts': "import 'lodash';",
      'db/pool.ts': '',
      'db/__init__.py': '',
      'db/models.py': '',
    };
    const forbidden = [
      { import: ['lodash', 'fs', 'db/**', 'os.system'], files: 'ui/', reason: 'Use the API.' },
    ];
    const result = await gated(base)(changes, { rules: { forbidden } });
    assert.deepEqual(places(result), marked(changes));
    assert.match(result.problems[0].message, /may not import ".*"\. Use the API\.$/);
  });

  it('wants a marker on each new public function and class', async () => {
    const changes = {
      'a.ts': lines(
        'export function old() {}',
        '/** @traces REQ-1 */\nexport function a(): void;\nexport function a() {}',
        'function inner() {}\nexport const limit = 1;',
        'export const b = () => 1; // BAD',
        'class C {} // BAD',
        'export { C };',
      ),
      'a.py': lines(
        'def a():\n    """@traces REQ-1"""',
        '# @traces REQ-2\n@cache\ndef b(): ...',
        'def _inner(): ...',
        'class C: ...  # BAD',
      ),
      'test_a.py': 'def test_a(): ...\n',
    };
    const result = await gated({ 'a.ts': 'export function old() {}' })(changes, { rules: { traces: true } });
    assert.deepEqual(places(result), marked(changes));
  });
});
