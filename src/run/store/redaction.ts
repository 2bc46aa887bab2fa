import { redactWith } from '../../base/secrets';
import type { RunEvent } from '../model/events';

/** Fields that are looked up, compared or run again, so one changed letter would break the run. */
const EXACT = new Set(
  [
    // Names
    'at until since id job jobs after parent owner holders depends_on request account backend reviewer vendor model tier',
    'locks member members mends amends restores packet name workflow branch into remote worker ref after_fix marks',
    // Kinds
    'type kind gate cause class choice control change subject verdict status state outcome test_scope',
    'criticality disposition line_resolution ground source',
    // Objects
    'base commit tree content sha256 marks',
    // Paths
    'path paths file files file_path folder twins ignored requests undone unchecked reviewed ineligible',
    'write_allowed read_allowed deny pattern workflowFile',
    // Commands
    'command failed cwd',
    // Quoted from the spec
    'criterion criteria',
  ].flatMap((names) => names.split(' ')),
);
/** What the user confirmed stays as it was confirmed, whatever is inside. */
const CONFIRMED = new Set(['spec', 'author', 'verify']);

function withoutSecrets(value: unknown, field: string, redact: (text: string) => string): unknown {
  if (typeof value === 'string') return EXACT.has(field) ? value : redact(value);
  if (typeof value !== 'object' || value === null || CONFIRMED.has(field)) return value;
  if (Array.isArray(value)) return value.map((item) => withoutSecrets(item, field, redact));
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, withoutSecrets(item, key, redact)]),
  );
}

/** Hides secrets in an event's prose. A field that is not listed counts as prose, so a new one cannot leak. */
export const redactEvent = (event: RunEvent) =>
  withoutSecrets(event, '', redactWith(process.env)) as RunEvent;
