import fc from 'fast-check';
import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../../src/base/errors';
import { findProgram } from '../../src/base/programs';
import { json } from '../../src/gates/parsers/json';
import { checkSyntax } from '../../src/gates/syntax';
import { scratchFolder, scratchRepo, writeFiles } from '../support/scratch';
import { asText, lastChange, withPath } from './changes';

function changeOf(files, before = {}) {
  const scratch = scratchRepo({ README: '', ...before });
  scratch.commit(files);
  return lastChange(scratch);
}
const check = async (files, before = {}) => checkSyntax(await changeOf(files, before));
const places = ({ problems }) => Object.fromEntries(problems.map((it) => [it.path, it.line]));
const mapValues = (object, map) => Object.fromEntries(Object.entries(object).map(([k, v]) => [k, map(v)]));
const fromWindows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

const SOUND = {
  'view.js': 'export const a = <p>{await b}</p>;\n',
  'script.cjs': 'with (a) b = 010;\nreturn;\n',
  'bin.mjs': '#!/usr/bin/env node\nimport a from "./a.json" with { type: "json" };\nusing b = a();\n',
  'flow.js': '// @flow\nexport type A = {| a: ?string |};\n',
  'cast.ts': 'const a = <string>b;\nexport type * from "c";\n',
  'generic.tsx': 'const a = <T,>(b: T) => <p>{b}</p>;\n',
  'legacy.ts': '@A() export class B { constructor(@C() private d: E) {} }\n',
  'standard.mts': 'export @a class B { @c accessor d = 1 }\n',
  'types.d.ts': 'export const a: number;\nexport function b(): void;\n',
  'UPPER.JS': 'a();\n',
  'app.py': 'import not_installed\nraise SystemExit("\\d é")\n',
  'stub.pyi': 'def a(b: int) -> str: ...\n',
  'package.json': '{ "a": "// text", "b": [1e3, null] }\n',
  'tsconfig.build.json': '{ // why\n "a": ["/*"], /* and */ }\n',
  'tsdoc-metadata.json': '// generated\n{}\n',
  '.vscode/settings.json': '// nothing yet\n',
  'many.yaml': 'a: &x { b: 1 }\nc:\n  <<: *x\n  <<: *x\n---\nd: !Ref e\nf: !!python/name:g ""\n',
  'workflow.yml': 'if: ${{ a }}\n',
  'empty.yml': '',
};

/** Each with the line of its fault. */
const BROKEN = {
  'open.js': ['a();\nb(;\n', 2],
  'twice.js': ['const a = 1;\nconst a = 2;\n', 2],
  'typed.js': ['\nfunction a(b: string) {}\n', 2],
  'import.cjs': ['\nimport a from "a";\n', 2],
  'export.mjs': ['\nexport { missing };\n', 2],
  'decorated.ts': ['export @a class B {}\n\nlet c = ;\n', 3],
  'tag.tsx': ['\nconst a = <p></b>;\n', 2],
  'indent.py': ['if a:\n    b\n  c\n', 3],
  'return.py': ['a = 1\nreturn a\n', 2],
  'package.json': ['{\n  "a": 1,\n}\n', 2],
  'lib/package.json': ['{\n  // why\n}\n', 2],
  'tsconfig.json': ['{\n  "a": 1\n  "b": 2\n}\n', 3],
  'cut.json': ['{\n  "a": [\n', 2],
  'second.yaml': ['a: 1\n---\nb: c: d\n', 3],
  'keys.yml': ['a: ${{ b }}\nc: "{{ d }}"\na: 2\n', 3],
  'glob.yml': ['files:\n  - *.js\n', 2],
  'fenced.ts': ['\n```ts\nconst a = 1;\n```\n', 2],
  'fenced.go': ['```go\npackage a\n```\n', 1],
  'comment.js': ['/*\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n*/\n', 2],
  'notes.md': ['# A\n>>>>>>> other\n', 2],
};

describe('the syntax gate', () => {
  for (const [how, save] of [
    ['as typed', (text) => text],
    ['with a BOM and CRLF', fromWindows],
    ['with CR alone', (text) => text.replaceAll('\n', '\r')],
  ]) {
    it(`passes sound files ${how}`, async () => {
      assert.deepEqual(await check(mapValues(SOUND, save)), { problems: [], unchecked: [] });
    });

    it(`finds the line of each fault ${how}`, async () => {
      const result = await check(mapValues(BROKEN, ([text]) => save(text)));
      assert.deepEqual(
        places(result),
        mapValues(BROKEN, ([, line]) => line),
      );
      assert.deepEqual(result.unchecked, []);
    });
  }

  it('says what is wrong and where', async () => {
    assert.deepEqual(asText(await check({ 'a.js': 'b(;', 'a.json': "{ 'b': 1 }" })).problems, [
      'a.js:1:3: Unexpected token',
      "a.json:1:3: Expected double quotes but found 'b'",
    ]);
  });

  it('reads Flow with no pragma in a Flow project, and Python in its declared encoding', async () => {
    const files = { 'a.js': 'let a: ?b;', 'a.py': Buffer.from('# coding: latin-1\na = "é"\n', 'latin1') };
    assert.deepEqual(await check(files, { '.flowconfig': '' }), { problems: [], unchecked: [] });
  });

  it('leaves unchecked what it cannot judge', async () => {
    const files = {
      'chart.yaml': '{{- if .Values.a }}\nb: "{{ include "c" . }}"\n{{- end }}\n',
      'component.js': '// @flow\ncomponent A(b: string) { return <p>{b as C}</p>; }\n',
      'database.yml': '<% if a %>\nb: 1\n<% end %>\n',
      'deep.js': '['.repeat(50_000) + ']'.repeat(50_000),
      'guide.md': '```\n<<<<<<< HEAD\n=======\n>>>>>>> other\n```\n',
      'main.kt': 'package {',
      'qt.ts': '<?xml version="1.0"?>\n<TS/>\n',
      'templates/a.py': 'class {{ name }}: pass\n',
      'test/fixtures/bad.json': '{',
      'video.ts': Buffer.from([0x47, 0, 0xff, 0xfe]),
    };
    assert.deepEqual(await check(files), { problems: [], unchecked: Object.keys(files) });
  });

  it('does not blame the job for a file that was broken, even under a new name', async () => {
    const old = `print "a"\n${'b = 1\n'.repeat(9)}`;
    const before = { 'a.py': old, 'b.js': '(', 'c.js': '(', 'd.txt': '<<<<<<< x\n', 'e.js': 'fine();' };
    const result = await check(
      {
        'a.py': null,
        'z.py': old,
        'b.js': '((',
        'c.js': '(\n>>>>>>> x',
        'd.txt': '\n<<<<<<< x\n',
        'e.js': '[',
      },
      before,
    );
    assert.deepEqual(places(result), { 'c.js': 2, 'e.js': 1 });
    assert.deepEqual(result.unchecked, ['b.js', 'd.txt', 'z.py']);
  });

  it('parses neither links nor deleted files, and reads git and not the disk', async () => {
    const scratch = scratchRepo({ 'gone.js': '(' });
    symlinkSync('../(', path.join(scratch.dir, 'link.js'));
    scratch.commit({ 'gone.js': null, 'kept.js': 'a();' });
    scratch.write({ 'kept.js': '(' });
    assert.deepEqual(await checkSyntax(await lastChange(scratch)), { problems: [], unchecked: ['link.js'] });
  });

  it("imports nothing of the repository's into Python", async () => {
    const change = await changeOf({ 'json.py': 'raise SystemExit(9)\n', 'a.py': '(' });
    process.env.PYTHONPATH = change.place.workTree;
    const result = await checkSyntax(change).finally(() => delete process.env.PYTHONPATH);
    assert.deepEqual(places(result), { 'a.py': 1 });
  });

  it('fails closed when Python is missing, broken or too old for the project', async () => {
    const change = await changeOf({ 'a.py': '(' }, { 'pyproject.toml': 'requires-python = ">=3.99"\n' });
    const refuses = (text) =>
      assert.rejects(checkSyntax(change), (error) => error instanceof SetupError && text.test(error.message));
    await refuses(/cannot read a\.py, but this project is written for Python 3\.99/);
    const bin = scratchFolder();
    symlinkSync(findProgram('git', '.'), path.join(bin, 'git'));
    await withPath(bin, () => refuses(/None was found/));
    writeFiles(bin, { python3: '#!/bin/sh\necho ok\n' });
    await withPath(bin, () => refuses(/python3 exited with code 0 and gave no answer/));
  });

  it('agrees with JSON.parse on damaged JSON', async () => {
    const damage = fc.constantFrom('', ...'{}[]:,"\\/ \n\t0-.ex');
    const property = fc.asyncProperty(fc.json(), fc.nat(), fc.nat(2), damage, async (whole, n, cut, char) => {
      const text = whole.slice(0, n % whole.length) + char + whole.slice((n % whole.length) + cut);
      const [fault] = await json.parse([{ path: 'a.json', text }]);
      if (fault) assert.throws(() => JSON.parse(text));
      else JSON.parse(text);
      assert.deepEqual(await json.parse([{ path: 'a.jsonc', text: `/**/${whole}//` }]), [undefined]);
    });
    await fc.assert(property, { seed: 1, numRuns: 3000 });
  });
});
