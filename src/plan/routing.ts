import type { Stance } from '../base/config';
import type { Job } from './manifest';
import { parseMarkdown } from './markdown/blocks';
import { isCommandBlock } from './markdown/shell';

const SENSITIVE = new RegExp(
  `\\b(${[
    'secur(e|ity)|vulnerab\\w+|xss|csrf|sql injection|crypto(graph\\w+)?|(en|de)crypt\\w*|secrets?|credentials?',
    'o?auth[nz2]?|authenticat\\w+|authori[sz]\\w+|log ?in|sign ?in|passwords?|jwt|sso|rbac|permissions?',
    'payments?|billing|invoices?|refunds?|stripe|credit cards?',
    'pii|gdpr|hipaa|privacy|personal (data|information)',
    'accessibility|a11y|wcag|aria|screen readers?',
  ].join('|')})\\b`,
  'i',
);

/** A mistake here costs more than the deepest model does, so one mention is enough. */
function isSensitive({ id, type, title, write_allowed, acceptance, body }: Job): boolean {
  // A job with no title has its id there, and no rule reads an id.
  const text = [type, title === id ? '' : title, ...write_allowed, ...acceptance, body].join('\n');
  return SENSITIVE.test(text.replace(/(?<=[a-z])(?=[A-Z])|[_-]/g, ' '));
}

const MIN_CODE_LINES = 10;
const NOT_CODE = ['untrusted', 'mermaid', 'output', 'txt', 'plaintext', 'log', 'pseudocode'];
const GAP =
  /\b(TODO|TBD|FIXME)\b|not ?(yet )?implemented|unimplemented!|todo!|^\W*(\.\.\.|…)(?![\w([{])|\{ ?(\.\.\.|…) ?\}|: \.\.\.$|^\s*pass$|(\/\/|#|\/\*) *(implement|fill in|your code)/im;

/** The task is to copy code: there is a whole block, with no gap in it, for each file that it writes. */
function spellsOutCode({ body, write_allowed }: Job): boolean {
  const isExact = write_allowed.length > 0 && !write_allowed.some((glob) => /[*?{]|\/$/.test(glob));
  if (!isExact || !body || !/```|~~~/.test(body)) return false;
  const code = parseMarkdown(body).blocks.filter(
    (block) => block.language && !isCommandBlock(block) && !NOT_CODE.includes(block.language),
  );
  const lines = code.flatMap(({ text }) => text.split('\n')).filter((line) => line.trim());
  const hasGap = lines.some((line) => GAP.test(line.slice(0, 500)));
  return code.length >= write_allowed.length && lines.length >= MIN_CODE_LINES && !hasGap;
}

interface Route {
  /** Absent for the user's default backend. */
  backend?: string;
  tier: string;
  effort: string;
  /** Present for every tier below deep, and whenever the job does not go where one would expect. */
  reason?: string;
}

type IsAvailable = (backend: string) => boolean;
type Choice = Omit<Route, 'effort'>;

/** The stances that each row of tiers is for. */
const COLUMNS = ['balanced', 'conservative', 'cost-aware'];
const TIERS_BY_TYPE = new Map([
  ['shared_foundation', ['deep', 'deep', 'deep']],
  ['interface_design', ['deep', 'deep', 'deep']],
  ['review', ['deep', 'deep', 'deep']],
  ['external_api', ['deep', 'deep', 'deep']],
  ['core_slice', ['deep', 'deep', 'standard']],
  ['tests_new', ['deep', 'deep', 'standard']],
  ['bounded_crud', ['light', 'deep', 'light']],
  ['large_isolated', ['standard', 'deep', 'standard']],
  ['mechanical_refactor', ['light', 'light', 'light']],
  ['docs', ['light', 'light', 'light']],
]);
const TIERS_WHEN_SPELLED_OUT = ['standard', 'deep', 'light'];

const EFFORTS = new Map([
  ['light', 'low'],
  ['standard', 'medium'],
]);

function byPolicy(job: Job, stance: Stance, isAvailable: IsAvailable): Choice {
  const type = job.type?.toLowerCase().replace(/[\s-]/g, '_') ?? '';
  const row = TIERS_BY_TYPE.get(type) ?? (spellsOutCode(job) ? TIERS_WHEN_SPELLED_OUT : undefined);
  const tier = row?.[COLUMNS.indexOf(stance === 'claude-only' ? 'balanced' : stance)] ?? 'deep';
  if (tier === 'deep') return { tier };
  if (isSensitive(job)) {
    const reason = 'it touches security, authentication, payments, personal data or accessibility';
    return { tier: 'deep', reason };
  }
  if (row === TIERS_WHEN_SPELLED_OUT) return { tier, reason: 'the plan spells out its code' };
  const reason = `its type is ${type}, under the ${stance} stance`;
  if (type !== 'large_isolated') return { tier, reason };

  // A model's name means something only to the backend that it was written for.
  if (job.backend ?? job.model) return job.backend === 'codex' ? { tier, reason } : { tier: 'deep' };
  if (stance !== 'claude-only' && isAvailable('codex')) return { backend: 'codex', tier, reason };
  const cause = stance === 'claude-only' ? 'the stance is claude-only' : 'codex is not available';
  return { tier: 'deep', reason: `it would go to codex, but ${cause}` };
}

function choose(job: Job, stance: Stance, isAvailable: IsAvailable): Choice {
  if (job.backend && !isAvailable(job.backend)) {
    // Work leaves Claude because it suits that other backend, so its tier does not carry over.
    const { tier, reason } =
      job.backend === 'claude' ? choose(job, stance, (name) => name === 'claude') : { tier: 'deep' };
    const fallback = `${job.backend} is not available, so the default backend runs it at tier ${tier}`;
    return { tier, reason: reason ? `${fallback}; ${reason}` : fallback };
  }
  const policy = byPolicy(job, stance, isAvailable);
  const usual = stance === 'claude-only' && isAvailable('claude') ? 'claude' : undefined;
  const backend = job.backend ?? policy.backend ?? usual;
  if (!job.tier || job.tier === policy.tier) {
    return { backend, tier: policy.tier, reason: (job.tier && job.routing_reason) ?? policy.reason };
  }
  const stated = EFFORTS.has(job.tier) ? `the plan sets tier ${job.tier}` : undefined;
  const reason = job.routing_reason ?? stated ?? (policy.backend && policy.reason);
  return { backend, tier: job.tier, reason };
}

/** Which backend runs a job, and how hard it thinks. What the job states wins over the policy. */
export function routeJob(job: Job, stance: Stance | undefined, isAvailable: IsAvailable): Route {
  const { backend, tier, reason } = choose(job, stance ?? 'balanced', isAvailable);
  const isRaised = job.backend !== undefined && backend === undefined && tier !== (job.tier ?? tier);
  const effort = (isRaised ? undefined : job.effort) ?? EFFORTS.get(tier) ?? 'high';
  return {
    ...(backend && { backend }),
    tier,
    effort: effort === 'xhigh' && backend !== 'codex' ? 'high' : effort,
    ...(reason && { reason }),
  };
}
