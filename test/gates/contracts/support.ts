import path from 'node:path';
import { contractsSchema } from '../../../src/base/config-sections/contracts';
import { checkContracts } from '../../../src/gates/contracts/contracts';
import { changedFiles } from '../../../src/git/objects';
import { scratchRepo } from '../../support/scratch';

export const lines = (...texts) => `${texts.join('\n')}\n`;
export const placeOf = (repo) => ({ gitDir: path.join(repo.dir, '.git'), workTree: repo.dir });

/** A repository with these files, and a way to gate a change on top of what it has. */
export function gated(files) {
  const repo = scratchRepo(files);
  const place = placeOf(repo);
  const start = repo.git('rev-parse', 'HEAD');
  let base = start;
  return async (changes, { rules = {}, ...terms } = {}) => {
    const tree = repo.commit(changes);
    const change = { place, base, tree, files: await changedFiles(place, base, tree) };
    const all = {
      rules: contractsSchema.parse(rules),
      isPromised: () => false,
      start,
      tip: () => change.base,
      ...terms,
    };
    base = tree;
    return checkContracts(change, all);
  };
}

/** Where the problems are, and where the lines that end in "BAD" say they should be. */
export const places = ({ problems }) => problems.map(({ path, line }) => `${path}:${line}`).sort();
export const marked = (files) =>
  Object.entries(files)
    .flatMap(([file, text]) =>
      text.split('\n').flatMap((it, n) => (it.endsWith('BAD') ? `${file}:${n + 1}` : [])),
    )
    .sort();
