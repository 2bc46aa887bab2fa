import { existsSync } from 'node:fs';
import path from 'node:path';
import { projectRoot } from './scratch';

/** Real plans, manifests and findings from public projects. They are kept outside the repository. */
export const corpusFolder = process.env.SHARDYARD_CORPUS ?? path.resolve(projectRoot, '../shared/corpus');

/** A suite that needs the corpus. Without it, the suite is left out and says so. */
export function describeWithCorpus(title, suite) {
  if (existsSync(corpusFolder)) describe(title, suite);
  else console.log(`Left out "${title}": there is no corpus at ${corpusFolder} (set SHARDYARD_CORPUS).`);
}
