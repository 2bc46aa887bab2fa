import MarkdownIt from 'markdown-it';
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { inertText } from '../../src/base/markdown';
import { connect, githubRepoOf } from '../../src/github/client';
import { addComments, MAX_BODY } from '../../src/github/pulls';
import { commentOnce } from '../../src/run/actions/pull-request/comments';
import { createPullRequest } from '../../src/run/actions/pull-request/create';
import { describePullRequest, figuresOf, renewBody } from '../../src/run/actions/pull-request/description';
import { placeFindings } from '../../src/run/actions/pull-request/placement';
import { planPush } from '../../src/run/actions/pull-request/push';
import { runFindings } from '../../src/run/model/findings';
import { requireState } from '../../src/run/store/requests';
import { copyOf } from '../run/copies';
import { CODE, division } from '../run/reviews';
import { githubServer, REMOTE_URL, TOKEN } from '../support/github-server';
import { manifestOf, project } from '../support/project';
import { itFitsTheApiDescription } from './api-description';

const LOUD = 'Fixes #1, closes acme/app#2 and GH-3 for @octocat <b>\n<!-- shardyard:end -->';
const OLD = Array.from({ length: 20 }, (_, n) => `export const old${n} = ${n};\n`).join('');
const ALIVE = /@\w|#\d|gh-\d/i;

/** What GitHub would look for mentions and issues in. */
const outsideCode = (markdown) =>
  new MarkdownIt({ html: true }).render(markdown).replace(/<code>[^]*?<\/code>/g, '');

describe('a pull request', () => {
  const traffic = [];
  let p, hub;
  before(async () => {
    const onLine = division('fix', { description: `mean divides by zero when xs is empty. ${LOUD}` })
      .findings[0];
    const offDiff = {
      ...onLine,
      type: 'style',
      description: 'The first constant is never used.',
      resolution: LOUD,
      existing_code: 'export const old0 = 0;',
    };
    const jobs = {
      a: { write_allowed: ['a.js'], title: LOUD, commit_message: 'Add mean' },
      b: { write_allowed: ['a.js', 'notes.xyz'], depends_on: ['a'] },
    };
    p = project({
      files: { 'a.js': OLD, 'plan.yaml': manifestOf(jobs, { feature: LOUD, acceptance_criteria: [LOUD] }) },
      script: {
        a: { write: { 'a.js': OLD + CODE } },
        b: { write: { 'a.js': `${OLD}// One\n// Two\n${CODE}`, 'notes.xyz': 'notes\n' } },
      },
      reviewers: { one: { a: { findings: [onLine, offDiff] } }, two: { a: { findings: [onLine] } } },
    });
    p.commit({}, 'My own work');
    await p.dispatch(1);
  });
  beforeEach(async () => Object.assign(process.env, (hub = await githubServer()).env));
  afterEach(() => {
    for (const name of Object.keys(hub.env)) delete process.env[name];
    traffic.push(...hub.requests);
    hub.close();
  });

  async function attached() {
    const c = await copyOf(p);
    hub.attach(c);
    return c;
  }
  const remoteRefs = () => hub.git('for-each-ref', '--format=%(refname:short)');
  const github = () => connect(githubRepoOf(REMOTE_URL), TOKEN);

  it("is opened by the CLI, with the run's tip alone and a comment on the head's line", async () => {
    const c = await attached();
    const tip = c.git('rev-parse', 'shardyard/demo');
    c.git(
      'branch',
      '--force',
      'shardyard/demo',
      c.git('commit-tree', '-p', tip, '-m', 'Not gated', `${tip}^{tree}`),
    );
    c.git('tag', '--annotate', '--message', 'Private', 'private', tip);
    c.git('config', 'push.followTags', 'true');
    const start = (env) => p.start(['pr', 'demo', '--draft'], { cwd: c.dir, env: { ...hub.env, ...env } });
    assert.match((await start({ SHARDYARD_JOB: 'a' })).stderr, /cannot be run from inside job a/);
    const { code, output } = await start();
    const url = 'https://github.test/acme/app/pull/1';
    assert.equal(
      output,
      `Pushed shardyard/demo to origin.\nOpened ${url} against main, with 1 new line comment.\n`,
    );
    assert.deepEqual(
      [code, remoteRefs(), hub.git('rev-parse', 'shardyard/demo')],
      [0, 'main\nshardyard/demo', tip],
    );
    assert.deepEqual(requireState(c.run).pushed, { commit: tip, remote: 'origin', pull: { number: 1, url } });

    const [{ title, body, draft }] = hub.pulls;
    assert.equal(draft, true);
    assert.deepEqual(
      hub.comments.map((it) => [it.path, it.line, it.commit_id]),
      [['a.js', 25, tip]],
    );
    for (const part of [
      /2 of 2 jobs done/,
      /## What changed\n\n- Fixes.*\n- Build b\n\n\*\*2 files changed, \+\d+ -0\*\*; \d+ seconds?; no cost reported/,
      /<details><summary>Jobs and gates<\/summary>\n\n- `a`/,
      /## Not ready to merge\n\n- 1 review finding must be fixed/,
      /`b` Build b: \*\*done\*\*; passed: scope, content, syntax, contracts; checked no file: lint$/m,
      /## Acceptance criteria\n\n- \*\*not judged\*\*: Fixes/,
      /## Other findings\n\n- \*\*high\*\* `a\.js:1`: The first constant/,
      /`notes\.xyz`: syntax/,
    ])
      assert.match(body, part);
    for (const text of [title, outsideCode(body), outsideCode(hub.comments[0].body)]) {
      assert.match(text, /Fixes/);
      assert.doesNotMatch(text, ALIVE);
    }
    assert.ok(!readFileSync(c.run.journal, 'utf8').includes(TOKEN));
  });

  it("holds only the run's work after a sync, and says how to push one that was rebased", async () => {
    const c = await attached();
    await createPullRequest(c.run);
    const sync = async () => {
      c.git('push', '--quiet', '--force', 'origin', 'main');
      await p.start(['sync', 'demo'], { cwd: c.dir });
    };
    const files = () => hub.git('diff', '--name-only', 'main...shardyard/demo');
    p.rescript({ agent: { 'sync-1': { write: { 'notes.xyz': 'notes and mine\n' } } } });
    c.commit({ 'mine.txt': 'mine\n', 'notes.xyz': 'mine\n' });
    await sync();
    assert.equal((await createPullRequest(c.run)).warning, undefined);
    assert.equal(files(), 'a.js\nnotes.xyz');
    assert.match(hub.pulls[0].body, /- Build b\n\n\*\*2 files changed/);

    c.git('rm', '--quiet', 'mine.txt');
    c.git('commit', '--quiet', '--amend', '--no-edit');
    await sync();
    const { message } = await createPullRequest(c.run).catch((error) => error);
    c.git(.../Run "git (.+)"/.exec(message)[1].split(' '));
    assert.equal((await createPullRequest(c.run)).outcome, 'updated');
    assert.equal(files(), 'a.js\nnotes.xyz');
  });

  it('is updated, keeps what people wrote, and repeats no comment', async () => {
    const c = await attached();
    await Promise.all([createPullRequest(c.run), createPullRequest(c.run)]);
    const [pull] = hub.pulls;
    const own = pull.body;
    Object.assign(pull, {
      title: 'Mine',
      body: `Above $&\r\n${own.replace('2 of 2', 'stale').replaceAll('\n', '\r\n')}\r\nBelow`,
    });
    hub.comments.unshift(...Array.from({ length: 120 }, (_, id) => ({ id, body: 'A remark', pull: 1 })));
    hub.git('branch', 'release', 'main');
    const { outcome, comments } = await createPullRequest(c.run, { base: 'release' });
    assert.deepEqual([outcome, comments, hub.pulls.length, hub.reviews.length], ['updated', 0, 1, 1]);
    assert.deepEqual(
      [pull.title, pull.base.ref, pull.body],
      ['Mine', 'release', `Above $&\r\n${own}\r\nBelow`],
    );

    // Another vendor's report now comes first, and gives the finding its id.
    const [finding] = runFindings(requireState(c.run)).filter((it) => it.members.length > 1);
    const members = [{ ...finding.members[0], file: 'third.json' }, finding.members[1]];
    const placed = [{ finding: { ...finding, id: 'another', members }, shown: { start: 25, end: 25 } }];
    assert.deepEqual(await commentOnce(github(), 1, pull.head.sha, placed), { added: 0, rest: [] });

    const on = (start, end) => ({ path: 'a.js', lines: { start, end }, body: `${start}` });
    assert.deepEqual(await addComments(github(), 1, pull.head.sha, [on(21, 23), on(2, 2), on(24, 24)]), [
      on(2, 2),
    ]);
    assert.deepEqual(
      hub.comments.slice(-2).map((it) => [it.start_line, it.line]),
      [
        [21, 23],
        [undefined, 24],
      ],
    );

    Object.assign(pull, { state: 'closed', merged_at: '2026-01-01T00:00:00Z' });
    await assert.rejects(createPullRequest(c.run), /has been merged/);
  });

  it('pushes nothing without a token that works, a base, or consent', async () => {
    const c = await attached();
    await assert.rejects(createPullRequest(c.run, { token: '' }), /needs a token/);
    await assert.rejects(createPullRequest(c.run, { token: 'expired' }), /401 \(Bad credentials\)\. Renew/);
    hub.fail(/pulls/, 404, 1);
    await assert.rejects(createPullRequest(c.run), /404.*Check that acme\/app exists/);
    await assert.rejects(createPullRequest(c.run, { base: 'mian' }), /origin has no branch mian/);
    hub.git('branch', 'behind', 'main^');
    assert.equal(
      (await createPullRequest(c.run, { base: 'behind', accepts: () => false })).outcome,
      'declined',
    );
    c.write({ '.git/hooks/pre-push': '#!/bin/sh\necho "Not on Fridays" >&2; exit 1\n' });
    await assert.rejects(createPullRequest(c.run), /did not push to origin\.\nNot on Fridays/);
    assert.deepEqual([remoteRefs(), requireState(c.run).pushed], ['behind\nmain', undefined]);
  });

  it('says how far it came when GitHub refuses, and goes on from there', async () => {
    const c = await attached();
    for (const [route, failure, message] of [
      [/POST.*pulls$/, 403, /was pushed, but no pull request was opened.*403.*Give the token/],
      [/POST.*pulls$/, 422, /422 \(Validation Failed: Refused for this test\)/],
      [/reviews$/, 'rate-limit', /pull\/1 is not up to date.*Try again in 1[01] minutes/],
    ]) {
      hub.fail(route, failure, 1);
      await assert.rejects(createPullRequest(c.run), message);
      assert.equal(requireState(c.run).pushed.remote, 'origin');
    }
    assert.deepEqual([(await createPullRequest(c.run)).comments, hub.pulls.length], [1, 1]);
  });

  it("never overwrites others' commits, and fetches a base that has moved on", async () => {
    const c = await attached();
    const identity = ['-c', 'user.name=Other', '-c', 'user.email=other@example.com'];
    const theirs = hub.git(...identity, 'commit-tree', '-p', 'main', '-m', 'Theirs', 'main^{tree}');
    for (const branch of ['main', 'shardyard/demo']) hub.git('update-ref', `refs/heads/${branch}`, theirs);
    await assert.rejects(createPullRequest(c.run), /never forces a push/);
    assert.equal(hub.git('rev-parse', 'shardyard/demo'), theirs);
    hub.git('branch', '-D', 'shardyard/demo');
    const { outcome, warning } = await createPullRequest(c.run);
    assert.deepEqual([outcome, warning], ['opened', undefined]);
  });

  it("names the commits that are not the run's, and refuses a message that would close an issue", async () => {
    const c = await attached();
    const state = requireState(c.run);
    const on = (parent, message) => c.git('commit-tree', '-p', parent, '-m', message, 'HEAD^{tree}');
    const base = on('HEAD', 'My own work, which fixes #7');
    const plan = (message) =>
      planPush(c.run, { ...state, base, tip: on(base, message) }, { name: 'origin' }, ['local', 'main']);
    assert.match(
      (await plan(inertText(LOUD))).warning,
      /also hold 1 commit .* origin\/main lacks: \w+ My own work/,
    );
    assert.doesNotMatch(
      inertText(`${LOUD} https://github.test/acme/app/issues/4`),
      /@\w|#\d|gh-\d|issues\/\d/i,
    );
    assert.equal(inertText('Signed-off-by: a@example.com'), 'Signed-off-by: a@example.com');
  });

  it('does not push a secret that was approved, and goes on once the user has pushed it', async () => {
    const c = await attached();
    const state = requireState(c.run);
    state.jobs.get('a').excused.push({ path: 'a.js', marks: ['secret:0'] });
    const plan = () => planPush(c.run, state, { name: 'origin' }, ['main']);
    await assert.rejects(plan(), /approved a secret in a\.js.*"git push origin shardyard\/demo"/);
    c.git('push', '-q', 'origin', 'shardyard/demo');
    assert.equal((await plan()).isPushed, true);
  });

  it('is written locally when there is no remote on GitHub', async () => {
    const c = await copyOf(p);
    const local = await createPullRequest(c.run);
    assert.match(readFileSync(local.description_file, 'utf8'), /## Findings\n[^#]*`a\.js:25`/);
    assert.match(readFileSync(local.diff_file, 'utf8'), /^\+\/\/ Two$/m);
    c.git('remote', 'add', 'origin', 'https://elsewhere.test/acme/app.git');
    assert.match((await createPullRequest(c.run)).reason, /origin is not on github\.com/);
    assert.deepEqual(hub.requests, []);
  });

  it('gives no line to a finding whose lines were rewritten', async () => {
    const c = await copyOf(p);
    const lines = (text) => `${[...text].join('\n')}\n`;
    const commit = c.commit({ f: lines('abcdef') });
    const head = c.commit({ f: lines('xyabCdf') });
    const findings = [
      [1, 1],
      [3, 3],
      [3, 4],
      [4, 6],
      [5, 5],
    ].map(([start, end]) => ({ commit, file_path: 'f', line_range: { start, end } }));
    const placed = await placeFindings(c.run.repo, findings, `${commit}^`, head);
    assert.deepEqual(
      placed.map(({ shown }) => shown && [shown.start, shown.end]),
      [[3, 3], undefined, [6, 6], [6, 7], undefined],
    );
  });

  it("keeps every section of a huge run within GitHub's limits", async () => {
    const { run } = await copyOf(p);
    const state = requireState(run);
    const figures = await figuresOf(run, state);
    const many = (make) => Array.from({ length: 300 }, (_, n) => make(n));
    state.manifest = {
      ...state.manifest,
      feature: 'x'.repeat(999),
      checklist: many((n) => `Step ${n} ${'*'.repeat(999)}`),
    };
    const findings = many(() => runFindings(state)[0]);
    const body = renewBody('y'.repeat(30_000), state, figures, findings);
    assert.ok(body.length <= MAX_BODY && body.length > MAX_BODY - 3000, String(body.length));
    assert.equal(body.match(/^- and \d+ more$/gm).length, 2);
    assert.match(body, /`b` Build b/);
    assert.equal(describePullRequest(state, figures).title.length, 256);
  });

  it("opens with the plan's reason, however the plan gives it", async () => {
    const { run } = await copyOf(p);
    const state = requireState(run);
    const figures = await figuresOf(run, state);
    const opening = (context) => {
      state.manifest = { ...state.manifest, context };
      return describePullRequest(state, figures).body.split('\n\n')[0];
    };
    for (const context of [
      '**Spec:** docs/a.md\n**Goal:** Average\nthe `xs`.\n**Architecture:** One module.',
      '**Goal:**\n\n> Average the `xs`.\n\n**Revised:** Use cents.',
      'Written in May.\n\n## Goal\n\nAverage the `xs`.',
      '## Background\n\nAverage the `xs`.\n\nMore.',
    ])
      assert.equal(opening(context), 'Average the `xs`.');
    assert.equal(opening(undefined), '## What changed');
    assert.doesNotMatch(outsideCode(opening(LOUD)), ALIVE);
  });

  itFitsTheApiDescription(() => traffic);
});
