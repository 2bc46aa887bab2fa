import assert from 'node:assert/strict';
import path from 'node:path';
import * as vscode from 'vscode';
import { contributes } from '../../../package.json';
import { manifestOf, project, until } from '../../support/project';
import { cli, openDuringSuite } from './window';

const { executeCommand } = vscode.commands;
const diagnostics = () =>
  vscode.languages.getDiagnostics().flatMap(([uri, list]) => list.map((it) => ({ uri, ...it })));
const withCode = (code) => until(() => diagnostics().find((it) => it.code === code));
const placeOf = ({ uri, range }) => `${uri.scheme} ${path.basename(uri.path)}:${range.start.line + 1}`;
const related = ({ relatedInformation }) => relatedInformation.map((it) => it.message);
/** Waits until the diagnostic with this code is at this place. */
const reaches = (code, place) =>
  until(
    () => diagnostics().find((it) => it.code === code && placeOf(it) === place),
    () => `${code} at ${place}, among ${diagnostics().map((it) => `${it.code} at ${placeOf(it)}`)}`,
  );

async function lensesOf(uri) {
  await vscode.workspace.openTextDocument(uri);
  const lenses = await executeCommand('vscode.executeCodeLensProvider', uri);
  return lenses.map((it) => it.command);
}

const twice = 'const total = 1;\nretry();\nsend();\nretry();\n';
const unbounded = {
  description: 'The retry after send has no limit, so it can loop for ever.',
  file_path: 'src/a.js',
  line_range: { start: 4, end: 4 },
  criticality: 'high',
  disposition: 'fix',
};
const placeless = {
  description: 'Nothing documents this module.',
  criticality: 'low',
  disposition: 'accept',
};

describe('findings in the extension host', () => {
  const HIGH = 'confirmed, high';
  const lineless = {
    description: 'Its exports should be sorted by name.',
    file_path: 'src/a.js',
    criticality: 'medium',
    disposition: 'accept',
  };
  const repo = project({
    jobs: { a: 'src/a.js', broken: 'broken.js' },
    script: {
      a: { write: { 'src/a.js': twice } },
      broken: { write: { 'broken.js': 'ok();\nlet = = 1;\n' } },
    },
    reviewers: {
      quick: { a: { findings: [unbounded, placeless, lineless] } },
      slow: { a: { wait: 'second opinion', findings: [unbounded] } },
    },
    config: { retries: 0 },
  });
  let dispatched;

  openDuringSuite(repo.dir);
  before(() => void (dispatched = cli(repo, 'dispatch', 'plan.yaml')));

  it('registers every command that package.json offers', async () => {
    const registered = await vscode.commands.getCommands();
    const offered = contributes.commands.map(({ command }) => command);
    assert.deepEqual(
      offered.filter((command) => !registered.includes(command)),
      [],
    );
  });

  it('shows a finding as unconfirmed, and upgrades it when a second vendor agrees', async () => {
    assert.equal((await withCode('unconfirmed, high')).severity, vscode.DiagnosticSeverity.Warning);
    repo.signal('second opinion');
    const confirmed = await withCode(HIGH);
    assert.equal(confirmed.severity, vscode.DiagnosticSeverity.Error);
    assert.equal(confirmed.source, 'quick, slow');
    assert.deepEqual(related(confirmed), ['quick wants a fix', 'slow wants a fix']);
    assert.equal(diagnostics().filter((it) => it.message === unbounded.description).length, 1);
    assert.equal((await dispatched).code, 1);
  });

  it('puts it on the line of the reviewed version, which cannot be written', async () => {
    const { uri, range } = await withCode(HIGH);
    assert.equal(range.start.line, 3);
    assert.equal((await vscode.workspace.openTextDocument(uri)).getText(), twice);
    await assert.rejects(async () => vscode.workspace.fs.writeFile(uri, Buffer.from('other')));
  });

  it('lists a finding with no line on its file, and one with no file on the manifest', async () => {
    await reaches('unconfirmed, medium', "shardyard a (run's copy).js:1");
    const { message } = await reaches('unconfirmed, low', 'file manifest.yaml:1');
    assert.equal(message, 'a: Nothing documents this module.');
  });

  it('shows what failed a gate on the snapshot of that attempt, with a retry', async () => {
    const problem = await until(() => diagnostics().find((it) => it.source === 'syntax gate'));
    assert.equal(placeOf(problem), "shardyard broken (run's copy).js:2");
    assert.equal(problem.severity, vscode.DiagnosticSeverity.Error);
    assert.deepEqual(
      (await lensesOf(problem.uri)).map((it) => it.title),
      ['Retry the job'],
    );
  });

  it('moves to the user’s file at Apply, and follows typing, undo and rewriting', async () => {
    await cli(repo, 'apply', 'demo', '--override', 'It is a test.');
    const { uri } = await reaches(HIGH, 'file a.js:4');
    const editor = await vscode.window.showTextDocument(uri);
    await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), 'retry();\n\n'));
    await reaches(HIGH, 'file a.js:6');
    await editor.edit((edit) => edit.replace(new vscode.Range(5, 0, 5, 8), 'retry(3);'));
    const moved = await until(() => diagnostics().find((it) => /have changed/.test(related(it).at(-1))));
    assert.equal(placeOf(moved), 'file a.js:6');
    assert.equal(placeOf(moved.relatedInformation.at(-1).location), "shardyard a (run's copy).js:4");
    await executeCommand('workbench.action.revertAndCloseActiveEditor');
    assert.equal(related(await reaches(HIGH, 'file a.js:4')).length, 2);
  });

  it('follows a rename, a commit and a change of branch made outside the editor', async () => {
    repo.write({ 'src/b.js': `// Sends.\n${twice}`, 'src/a.js': null });
    await reaches(HIGH, 'file b.js:5');
    repo.commit({ 'src/b.js': `// Sends.\n\n${twice}`.replaceAll('\n', '\r\n') });
    await reaches(HIGH, 'file b.js:6');
    repo.git('switch', '--quiet', '--create', 'earlier', repo.journal()[0].base);
    await reaches(HIGH, "shardyard a (run's copy).js:4");
    repo.git('switch', '--quiet', 'main');
    await reaches(HIGH, 'file b.js:6');
  });

  it('offers the same as quick fixes and as lenses, and marks a finding whose fix is not applied yet', async () => {
    const { uri, range } = await withCode(HIGH);
    const lenses = (await lensesOf(uri)).map((it) => it.title);
    const fixes = await executeCommand('vscode.executeCodeActionProvider', uri, range, 'quickfix');
    const titles = ['Fix with an agent', 'Dismiss'];
    assert.deepEqual(lenses, [...titles, ...titles]);
    assert.deepEqual(
      fixes.map((it) => it.title),
      titles,
    );
    await executeCommand(fixes[0].command.command, ...fixes[0].command.arguments);
    const fixed = await until(() =>
      diagnostics().find((it) => it.message.startsWith('[Fix ready to apply] ')),
    );
    assert.equal(placeOf(fixed), 'file b.js:6');
    assert.match(repo.calls({ job: 'fix-1', role: 'implement' })[0].prompt, /can loop for ever/);
    await until(() => repo.journal().at(-1).type === 'runner-stopped');
  });
});

describe('the findings of a review with no plan', () => {
  const review = { change: { findings: [unbounded, placeless] } };
  const repo = project({ reviewers: { first: review, second: review } });

  before(async () => {
    repo.write({ 'src/a.js': twice });
    await cli(repo, 'review');
    repo.write({ 'src/a.js': `// Written while no window was open.\n${twice}` });
  });
  openDuringSuite(repo.dir);

  it('sit on the user’s file from the start, or on a page of their own', async () => {
    await reaches('confirmed, high', 'file a.js:5');
    const { uri } = await withCode('confirmed, low');
    const page = await vscode.workspace.openTextDocument(uri);
    assert.equal(page.getText(), 'Review main: findings that name no file\n\nChanged files:\n  src/a.js');
    assert.equal(diagnostics().length, 2);
  });

  it('keep those that block beside a newer run, until a later review of the branch replaces them', async () => {
    const messages = () => String(diagnostics().map((it) => it.message));
    const lists = (...texts) => until(() => messages() === String(texts), messages);
    repo.write({ 'plan.yaml': manifestOf({ notes: 'notes.js' }) });
    await cli(repo, 'dispatch', 'plan.yaml');
    await lists(unbounded.description);

    const other = { ...unbounded, description: 'The total is a constant.', line_range: { start: 2, end: 2 } };
    repo.rescript({ first: { change: { findings: [other] } }, second: { change: { findings: [other] } } });
    await cli(repo, 'review');
    await lists(other.description);
  });
});
