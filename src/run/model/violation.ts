import type { OutOfScope } from '../../gates/scope';

/** A change, or a request for a file, that the user must decide on. */
export interface Violation extends OutOfScope {
  /** `requested` is a file that the agent asks for, and has not written. */
  change: 'added' | 'modified' | 'deleted' | 'requested';
  /** Mode and object id. An approval holds only while the path has this content. */
  content: string;
  /** Only when the content gate holds it: each fault, as `rule` or `rule:which`. An approval holds for these alone. */
  marks?: string[];
}
