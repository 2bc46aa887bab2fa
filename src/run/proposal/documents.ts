import type { Problem } from '../../base/errors';
import type { Repository } from '../../git/repository';
import { parseMarkdown } from '../../plan/markdown/blocks';
import { separateDirections } from '../../plan/markdown/directions';
import { needsPlan, type FrozenDocument } from '../model/spec';
import { isInside, readNeighbour } from '../store/plan-files';
import type { Target } from './target';

function withoutDirections(plan: string): string {
  const document = parseMarkdown(plan);
  return separateDirections(document, document.blocks).body;
}

/** Reads the plan, spec and audits from disk, where they are often uncommitted. Committed references stay pointers. */
export function freezeDocuments(repo: Repository, { manifest, file }: Target, tracked: readonly string[]) {
  const { plan_path: plan, spec_path: spec, audits, jobs, references = [] } = manifest;
  const unseen = references.filter((it) => !it.endsWith('/') && !tracked.includes(it));
  const wanted = [
    plan && jobs.some((job) => needsPlan(job, plan)) && plan,
    spec,
    ...Object.values(audits),
    ...unseen,
  ];
  const documents: FrozenDocument[] = [];
  const warnings: Problem[] = [];
  for (const name of new Set(wanted)) {
    if (!name) continue;
    const text = readNeighbour(repo, name);
    if (text !== undefined) {
      documents.push({ path: name, text: name === plan ? withoutDirections(text) : text });
      continue;
    }
    const message = `${name} ${isInside(repo, name) ? 'does not exist' : 'is outside the repository'}, so the prompts go without it.`;
    warnings.push({ severity: 'warning', file, message });
  }
  return { documents, warnings };
}
