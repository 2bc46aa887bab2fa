import assert from 'node:assert/strict';
import path from 'node:path';
import { SetupError } from '../../src/base/errors';
import { scratchFolder, scratchRepo } from '../support/scratch';
import { goPath } from '../support/tools';
import { lintJob, tryLinters } from './changes';

// No fixture imports the standard library, which would have to be compiled first.
const module = (name = 'm') => `module example.test/${name}\n\ngo 1.21\n`;
const selfAssigning = (name) => `func ${name}(x int) int {\n\tx = x\n\treturn x\n}\n`;
const places = ({ problems }) => problems.map((it) => /^[^:]+(:\d+)?/.exec(it)[0]).sort();
const isSetupError = (text) => (error) => error instanceof SetupError && text.test(error.message);

describe('the lint gate with go vet', () => {
  const outer = { ...process.env };
  const offline = { GOPROXY: 'off', GOSUMDB: 'off', GOTOOLCHAIN: 'local', GOENV: 'off', GOFLAGS: '' };
  before(() => {
    const PATH = `${path.dirname(goPath())}${path.delimiter}${outer.PATH}`;
    Object.assign(process.env, offline, { PATH, GOCACHE: scratchFolder(), GOPATH: scratchFolder() });
  });
  after(() => {
    for (const name of [...Object.keys(offline), 'GOCACHE', 'GOPATH'])
      Reflect.deleteProperty(process.env, name);
    Object.assign(process.env, outer);
  });

  it('counts only new problems, through a renamed package and in a nested module', async () => {
    const locking =
      'type T struct{}\n\nfunc (*T) Lock()   {}\nfunc (*T) Unlock() {}\nfunc Copy(T)       {}\n';
    const scratch = scratchRepo({
      'go.mod': module(),
      'go.work': 'go 1.21\nuse .\n',
      'a/old.go': `package a\n${selfAssigning('Old')}`,
      'b/b.go': `package b\n${locking}`,
      'tools/go.mod': module('tools'),
    });
    const result = await lintJob(scratch, {
      'a/new.go': `package a\n${selfAssigning('New')}`,
      'a/never.go': '//go:build never\n\npackage a\n',
      'a/testdata/a.go': 'not Go',
      'b/b.go': null,
      'c/b.go': `package b\n\n${locking}`,
      'tagged/a.go': '//go:build never\n\npackage a\n',
      'tools/t.go': `package tools\n${selfAssigning('T')}`,
    });
    assert.deepEqual(places(result), ['a/new.go:3', 'tools/t.go:3']);
    assert.deepEqual(result.unchecked, ['a/never.go', 'a/testdata/a.go', 'tagged/a.go']);
  });

  it('blames the job for every way in which its packages do not compile', async () => {
    const scratch = scratchRepo({
      'go.mod': module(),
      'gone/f.go': 'package gone\nfunc f() {}\n',
      'gone/g.go': 'package gone\nfunc G() { f() }\n',
    });
    const result = await lintJob(scratch, {
      'gone/f.go': null,
      'types/a.go': 'package types\nvar A = b\nvar C int = ""\n',
      'tests/a_test.go': 'package tests\nvar A = b\n',
      'imports/a.go': 'package imports\nimport _ "example.test/m/absent"\n',
      'mixed/a.go': 'package a\n',
      'mixed/b.go': 'package b\n',
      'cycle/a.go': 'package cycle\nimport _ "example.test/m/cycle"\n',
      'clause/a.go': 'pakage clause\n',
    });
    const expected =
      'clause/a.go:1 cycle/a.go gone/g.go:2 imports/a.go:2 mixed/a.go tests/a_test.go:2 types/a.go:2 types/a.go:3';
    assert.deepEqual(places(result), expected.split(' '));
    assert.deepEqual(places(await lintJob(scratch, { 'go.mod': `${module()}oops 1\n` })), ['go.mod:4']);
  });

  it('blames it neither for code that was broken nor for what mending it uncovers', async () => {
    const scratch = scratchRepo({
      'go.mod': module(),
      'broken/a.go': 'package broken\nvar A = b\n',
      'mended/a.go': 'package mended\nvar A = b\n',
      'mended/old.go': `package mended\n${selfAssigning('Old')}`,
    });
    const result = await lintJob(scratch, {
      'broken/b.go': 'package broken\n',
      'user/a.go': 'package user\nimport _ "example.test/m/broken"\n',
      'mended/a.go': 'package mended\nvar A = 1\n',
    });
    assert.deepEqual(result, { problems: [], unchecked: ['broken/b.go', 'user/a.go'] });
  });

  it('takes a module or a toolchain that cannot be had for a fault of the set-up, before any job', async () => {
    const sum = `h1:${'A'.repeat(43)}=`;
    const scratch = scratchRepo({
      'go.mod': `${module()}require example.test/other v1.0.0\n`,
      'go.sum': `example.test/other v1.0.0 ${sum}\nexample.test/other v1.0.0/go.mod ${sum}\n`,
      'a/a.go': 'package a\nimport _ "example.test/other"\n',
    });
    const notDownloaded = isSetupError(/cannot download a module.*example\.test\/other/s);
    await assert.rejects(tryLinters(scratch), notDownloaded);
    await assert.rejects(lintJob(scratch, { 'a/b.go': 'package a\n' }), notDownloaded);
    const future = scratchRepo({ 'api/go.mod': 'module example.test/m\n\ngo 1.999\n' });
    await assert.rejects(tryLinters(future), isSetupError(/requires go >= 1\.999/));
  });
});
