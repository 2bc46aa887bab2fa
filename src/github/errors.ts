import * as z from 'zod';
import { messageOf, SetupError } from '../base/errors';
import { redact } from '../base/secrets';
import { clip, count, oneLine } from '../base/text';

/** `status` is absent when no answer came, and `retryAfterMs` is present only for a rate limit. */
export class GitHubError extends SetupError {
  constructor(
    message: string,
    readonly status?: number,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

const MINUTE_MS = 60_000;

const failure = z.object({
  response: z.object({
    status: z.number(),
    headers: z.record(z.string(), z.coerce.string()),
    data: z.unknown(),
  }),
});

const detail = z.union([
  z.string(),
  z.object({ message: z.string() }).transform((it) => it.message),
  z.object({ field: z.string(), code: z.string() }).transform((it) => `${it.field} is ${it.code}`),
]);
const explanation = z
  .object({ message: z.string(), errors: z.array(detail).catch([]) })
  .transform(({ message, errors }) => [message, ...errors].join(': '))
  .catch('no reason given');

/** In the order that GitHub's documentation of rate limits gives. */
function waitAfter(status: number, headers: Record<string, string>, said: string): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  if (Number(headers['retry-after']) > 0) return Number(headers['retry-after']) * 1000;
  const reset = Number(headers['x-ratelimit-reset']) * 1000;
  if (headers['x-ratelimit-remaining'] === '0' && reset) return Math.max(1000, reset - Date.now());
  return status === 429 || /rate limit/i.test(said) ? MINUTE_MS : undefined;
}

function adviceFor(status: number, repository: string, hasToken: boolean): string {
  if (status >= 500) return ' Try again later.';
  if (![401, 403, 404].includes(status)) return '';
  if (!hasToken) return ' Run "gh auth login", set GH_TOKEN, or sign in to GitHub in the editor.';
  if (status === 401) return ' Renew the token.';
  return status === 404
    ? ` Check that ${repository} exists and that the token can see it.`
    : ` Give the token this permission for ${repository}.`;
}

export function explain(error: unknown, apiUrl: string, repository: string, hasToken: boolean): GitHubError {
  const plain = (text: string) => clip(oneLine(redact(text)), 300).replace(/\.$/, '');
  const response = failure.safeParse(error).data?.response;
  if (!response) return new GitHubError(`${apiUrl} did not answer (${plain(messageOf(error))}).`);
  const { status, headers, data } = response;
  const said = plain(explanation.parse(data));
  const wait = waitAfter(status, headers, said);
  const message =
    wait === undefined
      ? `GitHub answered ${status} (${said}).${adviceFor(status, repository, hasToken)}`
      : `GitHub's rate limit is reached. Try again in ${count(Math.ceil(wait / MINUTE_MS), 'minute')}.`;
  return new GitHubError(message, status, wait);
}
