import assert from 'node:assert/strict';
import { existsSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { findProgram } from '../../src/base/programs';
import { parseWith } from '../../src/gates/parsers/tree-sitter';
import { checkSyntax } from '../../src/gates/syntax';
import { scratchFolder, scratchRepo } from '../support/scratch';
import { asText, lastChange, withPath } from './changes';

function changeOf(files, before = {}) {
  const scratch = scratchRepo({ README: '', ...before });
  scratch.commit(files);
  return lastChange(scratch);
}
const check = async (files, before = {}) => asText(await checkSyntax(await changeOf(files, before)));
const mapValues = (object, map) => Object.fromEntries(Object.entries(object).map(([k, v]) => [k, map(v)]));
const fromWindows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

/** Most use syntax that their grammar lacks. */
const SOUND = {
  'a.go':
    'package a\nvar b, c = new(1 + 2), new([]int)\nfunc (r R) M[T ~[]int](x T) {}\ntype T struct{ a int }',
  'a.rs': `unsafe extern "C" { pub safe fn a(); } struct E where F: G;
fn b<T>() where (): A { let S { #[cfg(c)] d } = try!(str![[""]]); m!(a ~ $); if let A(b) = c && d {} }\n`,
  'script.rs': '#!/usr/bin/env cargo\n---\n[dependencies]\na = "1"\n---\nfn main() {}\n',
  'A.java': `import module java.base;
class A { A(Object @N ... o) { int x = 1; super(x); switch (o) { case a.B(var y) -> {} case C _, D _ -> {} } } }\n`,
  'A.cs': `class A<T>(int a) where T : allows ref struct { int[] b = [1, ..c]; void F() {
#if LOCK
try {
#elif OTHER
using (a) {
#else
{
#endif
G(); }
#if LOCK
finally {}
#endif
} }
static class E { extension(string s) { public bool X => true; } }\n`,
  'a.rb': 'def a = puts "b"\ncase c\nin {d:} then e(d:)\nend\n',
  Gemfile: 'gem "a"\n',
  'a.php':
    '<p><?php class A { const VOID = 1; function __construct(final public private(set) int $a) {} }\n(void) clone($a, []); ?></p>\n',
  'a.css': 'a { b: url(c.png) "}"; &:hover { d: e } } /* ( */\n',
  'a.sh': 'for a in b; do c; done\n',
  'bin/tool': '#!/usr/bin/env bash\ncat <<A; cat <<B\n(\nA\nB\nexec 3<>c\n',
};

const BROKEN = {
  'A.cs': ['class A {\n  int b = 1\n}\n', '2:12: Missing ";"'],
  'A.java': ['class A {\n  String é = "😀" + b(1;\n}\n', '2:24: Missing ")"'],
  'B.cs': ['#if A\nusing B;\n#endif\nclass C {\n', '4:9: Missing "}" to close this "{"'],
  'a.css': ['a { b: c }\nd { e: f;\n', '2:3: Missing "}" to close this "{"'],
  'a.go': ['package a\n\nfunc b() {}\n}\n', '4:1: Unexpected "}", or something is missing beside it'],
  'a.php': ['<?php\n$a = 1\n$b = 2;\n', '2:6: Unexpected "1", or something is missing beside it'],
  'a.rb': ['def a\n  b\n', '1:1: Unexpected or unfinished code from "def a" to line 2'],
  'a.rs': ['fn a() {\n  try!(b);\n  let c = 1\n}\n', '3:12: Missing ";"'],
  'b.css': ['a { b: c) }\n', '1:9: Unexpected ")"'],
  'bin/tool': ['#!/bin/sh\nif a; then\n  b\ndone\n', "4:1: syntax error near unexpected token `done'"],
  'c.css': ['a {}\n/* b\n', '2:1: Missing "*/" to close this comment'],
};

describe('the syntax gate, with tree-sitter', () => {
  for (const [how, save] of [
    ['as typed', (text) => text],
    ['with a BOM and CRLF', fromWindows],
  ]) {
    it(`passes sound files ${how}`, async () => {
      assert.deepEqual(await check(mapValues(SOUND, save)), { problems: [], unchecked: [] });
    });

    it(`says what is wrong and where ${how}`, async () => {
      const problems = Object.entries(BROKEN).map(([name, [, message]]) => `${name}:${message}`);
      assert.deepEqual(await check(mapValues(BROKEN, ([text]) => save(text))), { problems, unchecked: [] });
    });
  }

  it('neither blocks nor passes what it cannot judge', async () => {
    const files = {
      'a.blade.php': '<?php (',
      'a.cs': '#if NEVER\nnot code\n#endif\nclass A {}\n',
      'a.fish': 'if a\nend\n',
      'a.less': 'a {',
      'a.scss': 'a {',
      'a.zsh': 'if (',
      'old.go': 'package {{',
      'tailwind.css': '@theme { --a-*: url(b{.png); }\n@media (width >= 40rem) { a { b: c } }\n',
      'tcl.sh': '#!/bin/sh\n# \\\nexec tclsh "$0" "$@"\nproc a {} { if {(} }\n',
      'zsh.sh': '#!/usr/bin/env zsh\nif (',
    };
    const result = await check(files, { 'old.go': 'package {' });
    assert.deepEqual(result, { problems: [], unchecked: Object.keys(files) });
  });

  it('runs nothing of a script, and leaves a doubtful one unchecked when there is no bash', async () => {
    const bin = scratchFolder();
    const trace = path.join(bin, 'ran');
    const change = await changeOf({ 'a.sh': `touch ${trace}\nif (\n`, 'b.sh': 'c\n' });
    assert.equal((await checkSyntax(change)).problems.length, 1);
    assert.equal(existsSync(trace), false);
    symlinkSync(findProgram('git', '.'), path.join(bin, 'git'));
    assert.deepEqual(await withPath(bin, () => checkSyntax(change)), { problems: [], unchecked: ['a.sh'] });
  });

  it('gives up a parse at its time limit, and still parses the next', async () => {
    const text = `package a\n${'var b = 1\n'.repeat(1000)}`;
    assert.deepEqual(await parseWith('go', text, 0), {
      message: 'Parsing took too long.',
      inconclusive: true,
    });
    assert.equal(await parseWith('go', text), undefined);
  });
});

describe('conflict markers and Markdown fences', () => {
  const CONFLICT = '<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n';
  const FENCED = '```sh\na\n```\n';
  const CODE = {
    'A.cs': 'class A { string b = @"\\"; }\n',
    'A.java': "class A { char b = '\"'; }\n",
    'a.c': 'int a = 1 << B;\n',
    'a.css': 'a { b: c }\n',
    'a.go': 'package a\nvar b = `\\`\n',
    'a.js': "a(/`/); // it's\n",
    'a.json': '{}\n',
    'a.kt': 'val a = 1\n',
    'a.php': '<?php a();\n',
    'a.py': '# """\n',
    'a.rb': "a << b # it's\n",
    'a.rs': "fn a<'b>(c: &'b str) { d('\"'); }\n",
    'a.yaml': "a: it's\n",
    tool: '#!/bin/sh\nls a/* "$#"\n',
  };
  const quoting = (text) => ({
    'A.cs': `class A { string b = @"\n${text}"; }\n`,
    'A.java': `class A { String b = """\n${text}"""; }\n`,
    'a.php': `<?php $a = <<<'TEXT'\n${text}TEXT;\n`,
    'a.py': `a = """\n${text}"""\n`,
    'a.rb': `a(<<~TEXT)\n${text}TEXT\n`,
    'a.rs': `const A: &str = r#""\n${text}"#;\n`,
    'a.sh': `cat << 'EOF'\n${text}EOF\n`,
  });

  for (const [debris, message] of [
    [CONFLICT, 'merge conflict marker'],
    [FENCED, 'Markdown code fence'],
    ['```\n', 'Markdown code fence'],
  ]) {
    it(`are found after code in any language: ${debris.split('\n')[0]}`, async () => {
      const { problems } = await check(mapValues(CODE, (text) => text + debris + text));
      assert.deepEqual(
        problems.map((problem) => problem.split(/[.,] /)[0]),
        Object.entries(CODE).map(
          ([name, text]) => `${name}:${text.split('\n').length}:1: This is a ${message}`,
        ),
      );
    });
  }

  it('allows a fence in a string, a heredoc, a comment or prose', async () => {
    const prose = { 'a.md': FENCED, NOTES: `Run:\n${FENCED}` };
    const files = { ...quoting(FENCED), ...prose, 'lib.rs': `/*!\n${FENCED}*/\n` };
    assert.deepEqual(await check(files), { problems: [], unchecked: ['NOTES', 'a.md'] });
  });

  it('leaves a file with markers in a string unchecked', async () => {
    const files = {
      ...quoting(CONFLICT),
      'b.go': `package a\nvar b = \`\n${CONFLICT}\`\n`,
      'b.ts': `a(\`\n${CONFLICT}\`);\n`,
    };
    assert.deepEqual(await check(files), { problems: [], unchecked: Object.keys(files) });
  });
});
