import { defaultConfig } from '../../src/base/config';

const backend = (name) => ({ name, kind: 'command', vendor: name, command: [name] });

/** A frozen dispatch, for tests that drive the scheduler and the fold with no repository. */
export function specOf(jobs, more = {}, reviewers = 0) {
  const { timeouts, retryDelaySeconds, breaker, retries, onViolation } = defaultConfig().config;
  const whole = (job) => ({ title: job.id, depends_on: [], write_allowed: [job.id], deny: [], ...job });
  return {
    manifest: {
      version: 1,
      feature: 'Demo',
      acceptance_criteria: [],
      global_constraints: [],
      jobs: jobs.map(whole),
    },
    backends: [backend('main'), backend('spare')],
    assignments: jobs.map(({ id }) => ({ job: id, backend: 'main', tier: 'deep', effort: 'high' })),
    fallbacks: [],
    reviewers: Array.from({ length: reviewers }, (_, at) => backend(`reviewer${at}`)),
    maxParallel: 4,
    retries,
    onViolation,
    options: {},
    budget: {},
    supervision: { timeouts, retryDelaySeconds, breaker },
    ...more,
  };
}
