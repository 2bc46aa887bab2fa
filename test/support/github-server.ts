import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { scratchFolder } from './scratch';

export const TOKEN = 'token-for-the-loopback-server';
// The domain is reserved for tests, so a mistake reaches nobody.
const SITE = 'https://github.test';
export const REMOTE_URL = `${SITE}/acme/app.git`;
const DOCS = 'https://docs.github.com/rest';
const MAX_BODY = 65_536;

const error = (status, message, more = {}) => ({
  status,
  body: { message, documentation_url: DOCS, ...more },
});
const invalid = (resource, detail) => error(422, 'Validation Failed', { errors: [{ resource, ...detail }] });
const limits = (remaining) => ({
  'x-ratelimit-remaining': String(remaining),
  'x-ratelimit-reset': String(Math.ceil(Date.now() / 1000) + 600),
});

const FAILURES = {
  403: () => ({ ...error(403, 'Resource not accessible by personal access token'), headers: limits(4999) }),
  404: () => error(404, 'Not Found'),
  422: () => invalid('PullRequest', { code: 'custom', message: 'Refused for this test' }),
  500: () => error(500, 'Server Error'),
  'rate-limit': () => ({ ...error(403, 'API rate limit exceeded for user ID 1.'), headers: limits(0) }),
  'secondary-limit': () => ({
    ...error(429, 'You have exceeded a secondary rate limit.'),
    headers: { 'retry-after': '1' },
  }),
};

const UNFINISHED = ['queued', 'in_progress'];
const progress = (outcome) =>
  UNFINISHED.includes(outcome)
    ? { status: outcome, conclusion: null }
    : { status: 'completed', conclusion: outcome };

/**
 * GitHub's REST API for acme/app, as far as Shardyard uses it, on loopback and with a bare repository behind it.
 * A CLI that talks to it must be awaited, not run synchronously, since it answers from the test's own process.
 */
export async function githubServer() {
  const bare = scratchFolder('remote');
  const git = (...args) =>
    execFileSync('git', args, { cwd: bare, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  git('init', '--quiet', '--bare', '--initial-branch=main');
  const [pulls, comments, reviews, requests] = [[], [], [], []];
  const ci = new Map();
  /** By number. */
  const issues = {};
  let failures = [];
  let lastId = 0;

  const ciOf = (commit) =>
    ci.get(commit) ?? ci.get('*') ?? { check_runs: [], statuses: [], workflow_runs: [] };
  const hasBranch = (name) => git('branch', '--list', name) !== '';
  const tooLong = (text) => text?.length > MAX_BODY;

  function page(items, url, wrap = (it) => it) {
    const [size, number] = [
      Number(url.searchParams.get('per_page') ?? 30),
      Number(url.searchParams.get('page') ?? 1),
    ];
    const next = new URL(url);
    next.searchParams.set('page', number + 1);
    const headers = number * size < items.length ? { link: `<${next}>; rel="next"` } : {};
    return { status: 200, headers, body: wrap(items.slice((number - 1) * size, number * size)) };
  }
  const counted = (key, commit, url) =>
    page(ciOf(commit)[key], url, (items) => ({ total_count: ciOf(commit)[key].length, [key]: items }));

  function openPull({ title, body, head, base, draft = false }) {
    const custom = (message) => invalid('PullRequest', { code: 'custom', message });
    for (const [field, branch] of Object.entries({ head, base }))
      if (!hasBranch(branch)) return invalid('PullRequest', { field, code: 'invalid' });
    if (pulls.some((it) => it.state === 'open' && it.head.ref === head && it.base.ref === base))
      return custom(`A pull request already exists for acme:${head}.`);
    if (!git('rev-list', `${base}..${head}`)) return custom(`No commits between ${base} and ${head}`);
    if (tooLong(body) || title.length > 256) return custom('The title or body is too long');
    const number = pulls.length + 1;
    const html_url = `${SITE}/acme/app/pull/${number}`;
    pulls.push({
      number,
      html_url,
      state: 'open',
      title,
      body,
      draft,
      merged_at: null,
      head: { ref: head, sha: git('rev-parse', head) },
      base: { ref: base },
    });
    return { status: 201, body: pulls.at(-1) };
  }

  function editPull(pull, { base, ...fields }) {
    if (tooLong(fields.body))
      return invalid('PullRequest', { code: 'custom', message: 'The body is too long' });
    return { status: 200, body: Object.assign(pull, fields, base && { base: { ref: base } }) };
  }

  /** Like GitHub, it takes a comment only on lines of one hunk of the pull request's diff. */
  function addReview(pull, { comments: added = [], ...review }) {
    const isOnDiff = ({ path, line, start_line = line, body }) => {
      const diff =
        git('diff', `${pull.base.ref}...${review.commit_id}`)
          .split(/^(?=diff --git )/m)
          .find((it) => it.includes(`\n+++ b/${path}\n`)) ?? '';
      const hunks = [...diff.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))? @@/gm)];
      return (
        !tooLong(body) && hunks.some(([, from, size = 1]) => start_line >= +from && line < +from + +size)
      );
    };
    if (!added.every(isOnDiff))
      return error(422, 'Unprocessable Entity', { errors: ['Line could not be resolved'] });
    reviews.push({ id: ++lastId, ...review });
    comments.push(
      ...added.map((it) => ({ id: ++lastId, ...it, commit_id: review.commit_id, pull: pull.number })),
    );
    return { status: 200, body: { id: reviews.at(-1).id, body: review.body, state: 'COMMENTED' } };
  }

  function answer(method, url, fields) {
    const [, tail] = /^\/repos\/acme\/app(.*)$/.exec(url.pathname) ?? [];
    const id = tail?.split('/')[2];
    const pull = pulls.find((it) => String(it.number) === id);
    const query = Object.fromEntries(url.searchParams);
    const isAsked = ({ state, head }) =>
      query.head === `acme:${head.ref}` && ['all', state].includes(query.state);
    const routes = {
      'GET ': () => ({ status: 200, body: { default_branch: 'main' } }),
      [`GET /commits/${id}/check-runs`]: () => counted('check_runs', id, url),
      [`GET /commits/${id}/status`]: () => counted('statuses', id, url),
      'GET /actions/runs': () => counted('workflow_runs', query.head_sha, url),
      'GET /pulls': () => page(pulls.filter(isAsked).reverse(), url),
      'POST /pulls': () => openPull(fields),
      ...(issues[id] && { [`GET /issues/${id}`]: () => ({ status: 200, body: issues[id] }) }),
      ...(pull && {
        [`GET /pulls/${id}`]: () => ({ status: 200, body: pull }),
        [`PATCH /pulls/${id}`]: () => editPull(pull, fields),
        [`GET /pulls/${id}/comments`]: () =>
          page(
            comments.filter((it) => it.pull === pull.number).map(({ id, body }) => ({ id, body })),
            url,
          ),
        [`POST /pulls/${id}/reviews`]: () => addReview(pull, fields),
      }),
    };
    return (routes[`${method} ${tail}`] ?? FAILURES[404])();
  }

  const server = createServer(async (request, response) => {
    const { method, headers } = request;
    const url = new URL(request.url, `http://${headers.host}`);
    const fields = method === 'GET' ? undefined : await json(request);
    const line = `${method} ${url.pathname}`;
    const failure = failures.find((it) => it.times > 0 && it.pattern.test(line));
    if (failure) failure.times--;
    const isKnown = headers.authorization ? headers.authorization === `token ${TOKEN}` : method === 'GET';
    const reply = failure
      ? FAILURES[failure.kind]()
      : isKnown
        ? answer(method, url, fields)
        : error(401, 'Bad credentials');
    requests.push({ line, url, headers, fields, reply: structuredClone(reply) });
    response.writeHead(reply.status, { 'content-type': 'application/json; charset=utf-8', ...reply.headers });
    response.end(JSON.stringify(reply.body));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const env = {
    GITHUB_SERVER_URL: SITE,
    GITHUB_API_URL: `http://127.0.0.1:${server.address().port}`,
    GH_TOKEN: TOKEN,
  };

  return {
    env,
    /** Runs git in the bare repository. */
    git,
    issues,
    pulls,
    comments,
    reviews,
    requests,
    /**
     * Replaces the CI of a commit, or with "*" that of all others. `checks` maps a name to a conclusion, "queued" or
     * "in_progress", or lists {name, outcome, summary, suite}. `statuses` maps a context to its state.
     * `workflows` lists {name, path, outcome, suite, event}; a check belongs to the one with its suite, 1 unless given.
     */
    setCi(commit, { checks = {}, statuses = {}, workflows = [] }) {
      const listed = Array.isArray(checks)
        ? checks
        : Object.entries(checks).map(([name, outcome]) => ({ name, outcome }));
      const run = (name, outcome) => ({
        id: ++lastId,
        name,
        ...progress(outcome),
        html_url: `${SITE}/acme/app/runs/${lastId}`,
      });
      ci.set(commit, {
        check_runs: listed
          .map(({ name, outcome, summary = null, suite = 1 }) => ({
            ...run(name, outcome),
            output: { title: null, summary },
            check_suite: { id: suite },
            app: { slug: workflows.length > 0 ? 'github-actions' : 'other-ci' },
          }))
          .reverse(),
        statuses: Object.entries(statuses).map(([context, state]) => ({
          context,
          state,
          description: null,
          target_url: null,
        })),
        workflow_runs: workflows
          .map(({ name, path, outcome, suite = 1, event = 'push' }) => ({
            ...run(name, outcome),
            path,
            event,
            check_suite_id: suite,
          }))
          .reverse(),
      });
    },
    /** Answers requests whose "METHOD /path" matches with 403, 404, 422, 500, "rate-limit" or "secondary-limit". */
    fail: (pattern, kind, times = Infinity) => failures.push({ pattern, kind, times }),
    recover: () => (failures = []),
    /** Makes the bare repository a project's origin, under a GitHub URL, pushes main, and points the CLI here. */
    attach(project) {
      project.git('remote', 'add', 'origin', REMOTE_URL);
      project.git('config', `url.${bare}.insteadOf`, REMOTE_URL);
      project.git('push', '--quiet', '--set-upstream', 'origin', 'main');
      if (project.env) Object.assign(project.env, env);
    },
    close: () => server.close().closeAllConnections(),
  };
}
