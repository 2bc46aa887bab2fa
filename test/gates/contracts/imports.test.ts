import assert from 'node:assert/strict';
import { gated, lines, marked, places } from './support';

async function assertBlamesMarked(base, changes) {
  const result = await gated(base)(changes);
  assert.deepEqual(places(result), marked(changes));
  return result.problems.map((it) => it.message).join('\n');
}

describe('contracts: imports', () => {
  it('fails a removed export for the unchanged callers that it breaks', async () => {
    const base = {
      'src/user.ts': 'export const load = 1, save = 2;\nexport default 3;',
      'src/index.ts': "export * from './user';",
      'src/gone.ts': 'export {};',
      'src/page.ts': lines(
        "import { save, never } from './user';",
        "import { load } from './index'; // BAD",
        "import user from './user'; // BAD",
        "import './gone'; // BAD",
      ),
      'src/later.ts': "import { load } from './user';",
      'src/fixtures/old.ts': "import { load } from '../user';",
      'app/__init__.py': '',
      'app/tax.py': 'def rate(): pass\n',
      'app/cart.py': 'from .tax import rate  # BAD',
    };
    const changes = {
      'src/user.ts': 'export const fetch = 1, save = 2;',
      'src/gone.ts': null,
      'app/tax.py': 'def rate_for(): pass\n',
    };
    const result = await gated(base)(changes, { mayBeFixed: (file) => file === 'src/later.ts' });
    assert.deepEqual(places(result), marked(base));
    assert.deepEqual(places(await gated(base)({ 'src/gone.ts': null })), ['src/page.ts:4']);
  });

  it('knows every form of ES and TypeScript export', async () => {
    const said = await assertBlamesMarked(
      {
        'src/user.ts': lines(
          'export function loadUser(id: string) {}',
          'export const { a, b: [c] } = make(), d = 1;',
          'export interface User {}',
          'export type Id = string;',
          'export enum Role {}',
          'export namespace Inner {}',
          'const hidden = 1, shown = 2;',
          'export { shown as renamed };',
          'export default class Store {}',
        ),
        'src/lib/index.ts':
          "export * from '../user.js';\nexport * as all from '../user';\nexport * from '.';",
        'src/wide.ts': "export * from 'zod';",
        'src/shapes.d.ts': 'export interface A {}\ninterface B {}',
        'src/doc.js': '/** @typedef {{ a: 1 }} Options */\nexport const x = 1;',
        'src/augment.d.ts': "export {};\ndeclare module './user' { export const added: 1 }",
      },
      {
        'src/app.tsx': lines(
          "import Store, { loadUser, a, c, d, type User, Id, Role, Inner, renamed, added } from './user.js';",
          "import { all, loadUser as again } from './lib';",
          "import { anything } from './wide';",
          "import type { A, B } from './shapes';",
          "import type { Options } from './doc.js';",
          "import { loadUsers } from './user'; // BAD",
          "import { hidden } from './user'; // BAD",
          "import viaStar from './lib/'; // BAD",
          "export { gone } from './lib/index.js'; // BAD",
          "import './users'; // BAD",
          "const { absent } = await import('./user'); // BAD",
          "import { x } from './user.service'; // BAD",
          '// @ts-expect-error',
          "import { secret } from './user';",
        ),
      },
    );
    assert.match(
      said,
      /"\.\/user" does not export loadUsers, and no job promises it\. Did you mean loadUser\b/,
    );
    assert.match(said, /no module "\.\/users".* Did you mean user\?/);
    assert.match(said, /"\.\/lib\/" has no default export/);
  });

  it('reads CommonJS where it is plain, and trusts it where it is not', () =>
    assertBlamesMarked(
      {
        'plain.js': "exports.a = 1;\nmodule.exports.b = 2;\nObject.defineProperty(exports, 'c', {});",
        'object.cjs':
          "module.exports = { a, b() {}, ...require('./plain') };\nif (require.main === module) a();",
        'relay.js': "module.exports = require('./plain');",
        'loop.js': 'for (const key of keys) exports[key] = key;',
        'assigned.js': 'Object.assign(module.exports, more);',
        'alias.js': 'const api = (module.exports = {});\napi.a = 1;',
        'value.js': 'module.exports = make();',
        'broken.js': 'export const = ;',
      },
      {
        'use.js': lines(
          "const { a, b, c, d = 1 } = require('./plain');",
          "const { c: viaSpread } = require('./object.cjs');",
          ...['loop', 'assigned', 'alias', 'value', 'broken'].map((it) => `var { z } = require('./${it}');`),
          "try { require('./local'); } catch {}",
          "var { z } = require('./plain'); // BAD",
          "var { z } = require('./object.cjs'); // BAD",
          "var { z } = require('./relay'); // BAD",
        ),
        'use.mjs': "import whole, { a } from './plain.js';",
      },
    ));

  it('follows paths and baseUrl, and leaves packages, assets and built files alone', () =>
    assertBlamesMarked(
      {
        '.gitignore': '*.js\n/web/src/secrets.ts\nclient/\n',
        'base.json':
          '\uFEFF{ // shared\r\n"compilerOptions": { "baseUrl": "web/src", "paths": { "@/*": ["*"], "@acme/*": ["acme/*"], }, } }',
        'web/tsconfig.json': '{ "references": [] }',
        'web/tsconfig.app.json': '{ "extends": "../base" }',
        'web/package.json': '{ "dependencies": { "@acme/ui": "1", "redux": "1" } }',
        'web/src/util/text.ts': 'export const trim = 1;',
        'web/src/redux/index.ts': 'export const mine = 1;',
        'web/src/Button.ios.tsx': 'export default 1;',
        'web/src/data.json': '{}',
        'web/src/api.ts': '// Code generated by a tool. DO NOT EDIT.\nexport const old = 1;',
      },
      {
        'web/src/page.ts': lines(
          "import { trim } from '@/util/text';",
          "import { trim as same } from 'util/text';",
          "import { pad } from '@/util/text'; // BAD",
          "import '@/util/dates'; // BAD",
          "import './nothing'; // BAD",
          ...['react', 'node:fs', '@acme/ui', 'redux', './logo.svg', './a.module.css', './x?raw', './data']
            .concat([
              './Button',
              './secrets',
              './client/index',
              './api',
              './$types',
              '../dist/a',
              '../../../up',
            ])
            .map((it, n) => `import { thing as t${n} } from '${it}';`),
        ),
        'web/fixtures/broken.ts': "import './nothing';",
      },
    ));

  it('follows ${configDir} and paths with no baseUrl, past a parent that is not in the tree', () =>
    assertBlamesMarked(
      {
        'shared/base.json': JSON.stringify({
          extends: ['@tsconfig/node20', '../app/tsconfig.json'],
          compilerOptions: {
            paths: { '~/*': ['${configDir}/src/*'], 'lib/*': ['lib/*'], db: ['./db'], '*': ['./types/*'] },
          },
        }),
        'shared/lib/text.ts': 'export const trim = 1;',
        'app/tsconfig.json': '{ "extends": "../shared/base.json" }',
        'app/src/cart.ts': 'export const cart = 1;',
        'odd/tsconfig.json': '{ "compilerOptions": { "paths": { "*/*": ["*/*"] } } }',
      },
      {
        'app/src/page.ts': lines(
          "import { cart } from '~/cart';",
          "import { card } from '~/cart'; // BAD",
          "import { trim } from 'lib/text';",
          "import 'lib/dates'; // BAD",
          "import 'db'; // BAD",
          "import 'react-dom/client';",
        ),
        'odd/page.ts': "import 'a/b';",
      },
    ));

  it('knows Python packages, submodules, stars and conditional definitions', async () => {
    const said = await assertBlamesMarked(
      {
        'requirements.txt': 'celery==5.3\n',
        'celery.py': 'app = 1\n',
        'alembic/env.py': '',
        'src/shop/__init__.py': 'from .models import *\n',
        'src/shop/models.py': lines(
          'import os.path, json as codec',
          'class Order: ...',
          'try:\n    from fast import speed\nexcept ImportError:\n    slow = True',
          'if os.name:\n    def either(): local = 1',
          'a, (b, *c) = 1, (2, 3)',
          'def setup():\n    global late\n    late = 1',
        ),
        'src/shop/lazy.py': 'def __getattr__(name): ...\n',
        'src/shop/filled.py': 'globals().update(a=1)\n',
        'src/shop/wide.py': 'from numpy import *\n',
        'src/shop/fast.pyx': '',
        'src/shop/plugins/one.py': 'x = 1\n',
      },
      {
        'src/shop/cart.py': lines(
          'from . import models, Order, plugins, fast, _native',
          'from .models import os, codec, speed, slow, either, a, b, c, late, __name__',
          ...['lazy', 'filled', 'wide', 'fast', 'order_pb2', '_version'].map((it) => `from .${it} import z`),
          'from .plugins import one',
          'from .models import Orders  # BAD',
          'from .models import local  # BAD',
          'from .plugins import two  # BAD',
          'from .model import Order  # BAD',
          'try:\n    from .extra import z\nexcept (OSError, ImportError):\n    z = None',
        ),
        'tests/test_cart.py': lines(
          'import json, requests, shop.plugins.one',
          'from celery import shared_task',
          'from alembic import op',
          'from shop.cart import Order',
          'from shop import Basket  # BAD',
          'def test():\n    import shop.billing  # BAD',
        ),
      },
    );
    assert.match(said, /does not export Orders.* Did you mean Order\?/);
    assert.match(said, /no module "\.model".* Did you mean models\?/);
  });

  it('does not blame old faults, even when they move, but does blame a name that the job took away', async () => {
    const old = lines("import { lost } from './b';", "import './c';", ...Array(9).fill('run();'));
    const gate = gated({
      'a.ts': old,
      'b.ts': 'export const kept = 1;',
      'd.ts': "import { kept } from './b';",
    });
    assert.deepEqual(places(await gate({ 'a.ts': `\n${old}import { fresh } from './b';` })), ['a.ts:13']);
    assert.deepEqual(places(await gate({ 'a.ts': null, 'sub/a.ts': old.replaceAll('./', '../') })), []);
    const taken = await gate({ 'b.ts': 'export const other = 1;', 'd.ts': "import { kept } from './b';\n" });
    assert.deepEqual(places(taken), ['d.ts:1']);
    const off = await gate({ 'e.ts': "import './f';", 'e.go': '' }, { rules: { imports: false } });
    assert.deepEqual(off, { problems: [], unchecked: ['e.go', 'e.ts'] });
  });
});
