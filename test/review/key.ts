import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { mergeFindings } from '../../src/review/consensus/consensus';
import { readFindingsFile } from '../../src/review/answers/findings-file';
import { corpusFolder } from '../support/corpus';

export const findingsFolder = path.join(corpusFolder, 'findings');

/** The vendor files of one review in the corpus. */
export const readSet = (name) =>
  readdirSync(path.join(findingsFolder, name))
    .filter((file) => !file.startsWith('consensus'))
    .map((file) => readFindingsFile(readFileSync(path.join(findingsFolder, name, file), 'utf8'), file));

/** The reviews for which the key says which findings are one defect. */
export function keyedSets() {
  const { sets } = JSON.parse(readFileSync(path.join(corpusFolder, 'keys/findings.json'), 'utf8'));
  return Object.keys(sets).map((name) => ({ ...sets[name], sources: readSet(name) }));
}

/** In the key's reviews, each vendor has one file. */
function crossVendorPairs(groups) {
  const pairs = groups.flatMap((group) =>
    group.flatMap((a) => group.filter((b) => a.file < b.file).map((b) => [a.file, a.index, b.file, b.index])),
  );
  return new Set(pairs.map(String));
}

/** Counts the cross-vendor pairs of one review, leaving out those of which the key is unsure. */
export function countPairs({ sources, groups, unsure }, threshold?) {
  const skipped = crossVendorPairs(unsure);
  const sure = (all) => [...crossVendorPairs(all)].filter((pair) => !skipped.has(pair));
  const wanted = sure(groups);
  const found = sure(mergeFindings(sources, threshold).map((finding) => finding.members));
  return {
    right: found.filter((it) => wanted.includes(it)).length,
    found: found.length,
    wanted: wanted.length,
  };
}

export function score(counts) {
  const [right, found, wanted] = ['right', 'found', 'wanted'].map((name) =>
    counts.reduce((sum, count) => sum + count[name], 0),
  );
  return { precision: right / found, recall: right / wanted, f1: (2 * right) / (found + wanted), wanted };
}
