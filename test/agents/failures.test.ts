import assert from 'node:assert/strict';
import { classifyFailure } from '../../src/agents/failures';

const NOW = Date.parse('2026-03-02T12:00:00Z');
const [MINUTE, HOUR] = [60_000, 3_600_000];

describe('classing a failure', () => {
  for (const [message, expected, retryAfterMs, status] of [
    ['HTTP 429\r\nRetry-After: 30', 'rate_limited', 30_000],
    ['Rate limit reached. Please try again in 1m30.5s.', 'rate_limited', 90_500],
    ['RESOURCE_EXHAUSTED "retryDelay": "7s"', 'rate_limited', 7000],
    ['Too Many Requests, retry-after: Mon, 02 Mar 2026 12:01:00 GMT', 'rate_limited', MINUTE],
    ['Claude AI usage limit reached|1772456400', 'usage_limit', HOUR],
    ["You've hit your limit · resets 3pm (Europe/Paris)", 'usage_limit', 2 * HOUR, 429],
    ['Weekly limit reached, resets Mar 4, 9:30am (UTC)', 'usage_limit', 45.5 * HOUR],
    ['5-hour limit reached, resets 1am (UTC)', 'usage_limit', 13 * HOUR],
    ['usage limit; try again in 2 hours and 5 minutes', 'usage_limit', 125 * MINUTE],
    ['usage limit, resets at 2026-03-02T12:10:00Z', 'usage_limit', 10 * MINUTE],
    ['usage limit, resets 3pm (Nowhere/Known)', 'usage_limit'],
    ['Your credit balance is too low', 'out_of_credits', undefined, 400],
    ['429 {"code":"insufficient_quota"}', 'out_of_credits'],
    ['Prompt is too long', 'context_length', undefined, 400],
    ['API Error: 401 nope', 'auth'],
    ['invalid x-api-key', 'auth'],
    ['Down', 'overloaded', undefined, 529],
    ['connect ECONNREFUSED 127.0.0.1:9', 'network'],
    ['Request timed out', 'network'],
    ['Deadline exceeded', 'timeout'],
    ['Server is temporarily limiting requests (not your usage limit)', 'rate_limited', undefined, 429],
    ['Selected model is at capacity. Please try a different model.', 'overloaded'],
    ['Your refresh token was already used. Please log out and sign in again.', 'auth', undefined, 400],
    ['Login expired', 'auth'],
    ['OAuth session expired', 'auth'],
    ['IneligibleTierError: This client is no longer supported', 'auth'],
    ['Quota exceeded. Check your plan and billing details.', 'out_of_credits', undefined, 429],
    ["Quota exceeded for quota metric 'Requests per minute'", 'rate_limited'],
    ["You're out of usage credits", 'out_of_credits', undefined, 429],
    ['TypeError at main.js:401:5, 429 tests failed', 'other'],
  ]) {
    it(`reads ${JSON.stringify(message)} as ${expected}`, () => {
      const failure = classifyFailure(message, status, NOW);
      assert.deepEqual([failure.class, failure.retryAfterMs], [expected, retryAfterMs]);
    });
  }
});
