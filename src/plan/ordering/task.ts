import type { Job } from '../manifest';
import type { Block } from '../markdown/blocks';

/** A job with the text it came from, which is the evidence for its place in the order. */
export interface Task {
  job: Job;
  /** What the plan calls it, in lower case and without "Task". */
  label: string;
  /** The task's steps, without those that commit. */
  blocks: Block[];
  /** As the plan spells them, not escaped. */
  writes: string[];
  reads: string[];
  /** Globs that the plan forbids it to write, whatever scope it is given. */
  readOnly?: string[];
  /** What a table of tasks says beside it. */
  notes: string;
  /** The task's cell in a "Depends on" column. */
  needs?: string;
  /** Batches run one after another. */
  batch?: string;
}

/** Finds the earlier tasks that a task needs. It is given every task once, in order. */
export type Cue = (task: Task) => [needed: Task, reason: string][];

export const isDocument = (path: string) =>
  /\.(mdx?|rst|txt|adoc|example)$|^docs?\//i.test(path) &&
  !/(requirements[\w-]*|CMakeLists)\.txt$/.test(path);

export const writesOnlyDocuments = ({ writes }: Task): boolean => writes.every(isDocument);

export const isTestFile = (path: string): boolean =>
  /(^|\/)(tests?|__tests__|spec|e2e)\/|[._-](test|spec)\.\w+$|(^|\/)test_[^/]*$/i.test(path) ||
  /[a-z.]Tests?(\/|\.\w+$)/.test(path);

export const isTestCode = (code: string): boolean =>
  /^[ \t]*(describe|it|test)\(|^[ \t]*(async )?def test_|^func Test|#\[test\]|@Test/m.test(code);

/** The text that can show what a task uses. Text that a document is to quote shows nothing. */
export function evidenceOf(task: Task): string {
  const quotesOnly = writesOnlyDocuments(task);
  const blocks = task.blocks.filter(({ kind, language }) => {
    return kind !== 'code' || !quotesOnly || /^(ba|z)?sh$/.test(language ?? '');
  });
  return [task.job.title, ...blocks.map((block) => block.text)].join('\n');
}

/** Tasks by what they provide. Under each key it keeps the first and the latest few, which imply the rest. */
export class Providers<T = Task> {
  private readonly byKey = new Map<string, T[]>();

  add(key: string, provider: T): void {
    const providers = this.byKey.get(key) ?? [];
    if (providers.at(-1) !== provider) providers.push(provider);
    if (providers.length > 20) providers.splice(1, 1);
    this.byKey.set(key, providers);
  }

  get(key: string): readonly T[] {
    return this.byKey.get(key) ?? [];
  }
}
