import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Problem } from '../base/errors';
import { readInput } from '../base/files';
import type { Repository } from '../git/repository';
import type { Job } from '../plan/manifest';
import { parseMarkdown } from '../plan/markdown/blocks';
import { separateDirections } from '../plan/markdown/directions';
import { nameOf } from './reading';
import type { FrozenDocument } from './spec';
import type { Target } from './target';

/** A task cut from a plan stands alone, and the rest of the plan would tempt its agent to do more. */
export const needsPlan = (job: Job, planPath: string): boolean =>
  job.body === undefined || job.body.includes(path.posix.basename(planPath));

function withoutDirections(plan: string): string {
  const document = parseMarkdown(plan);
  return separateDirections(document, document.blocks).body;
}

/** Reads the plan, spec and audits from disk, where they are often uncommitted. */
export function freezeDocuments(repo: Repository, { manifest, file }: Target) {
  const { plan_path: plan, spec_path: spec, audits, jobs } = manifest;
  const wanted = [plan && jobs.some((job) => needsPlan(job, plan)) && plan, spec, ...Object.values(audits)];
  const documents: FrozenDocument[] = [];
  const warnings: Problem[] = [];
  for (const name of new Set(wanted)) {
    if (!name) continue;
    const absolute = path.resolve(repo.workTree, name);
    // A manifest must not be able to send a file from elsewhere on this machine to a model.
    const outside = path.isAbsolute(nameOf(repo, absolute)) || /^\.git(\/|$)/i.test(nameOf(repo, absolute));
    if (!outside && existsSync(absolute)) {
      const text = readInput(absolute, name);
      documents.push({ path: name, text: name === plan ? withoutDirections(text) : text });
      continue;
    }
    const message = `${name} ${outside ? 'is outside the repository' : 'does not exist'}, so the prompts go without it.`;
    warnings.push({ severity: 'warning', file, message });
  }
  return { documents, warnings };
}
