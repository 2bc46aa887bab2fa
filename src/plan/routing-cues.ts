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
export function isSensitive({ id, type, title, write_allowed, acceptance, body }: Job): boolean {
  // A job with no title has its id there, and no rule reads an id.
  const text = [type, title === id ? '' : title, ...write_allowed, ...acceptance, body].join('\n');
  return SENSITIVE.test(text.replace(/(?<=[a-z])(?=[A-Z])|[_-]/g, ' '));
}

const MIN_CODE_LINES = 10;
const NOT_CODE = ['untrusted', 'mermaid', 'output', 'txt', 'plaintext', 'log', 'pseudocode'];
const GAP =
  /\b(TODO|TBD|FIXME)\b|not ?(yet )?implemented|unimplemented!|todo!|^\W*(\.\.\.|…)(?![\w([{])|\{ ?(\.\.\.|…) ?\}|: \.\.\.$|^\s*pass$|(\/\/|#|\/\*) *(implement|fill in|your code)/im;

/** The task is to copy code: there is a whole block, with no gap in it, for each file that it writes. */
export function spellsOutCode({ body, write_allowed }: Job): boolean {
  const isExact = write_allowed.length > 0 && !write_allowed.some((glob) => /[*?{]|\/$/.test(glob));
  if (!isExact || !body || !/```|~~~/.test(body)) return false;
  const code = parseMarkdown(body).blocks.filter(
    (block) => block.language && !isCommandBlock(block) && !NOT_CODE.includes(block.language),
  );
  const lines = code.flatMap(({ text }) => text.split('\n')).filter((line) => line.trim());
  const hasGap = lines.some((line) => GAP.test(line.slice(0, 500)));
  return code.length >= write_allowed.length && lines.length >= MIN_CODE_LINES && !hasGap;
}
