import { readFileSync } from 'node:fs';
import path from 'node:path';
import { isError } from '../../src/base/errors';
import { checkPlan } from '../../src/plan/check';
import { corpusFolder } from '../support/corpus';

const read = (file) => readFileSync(path.join(corpusFolder, file), 'utf8');

/** Each manifest or work-packages file of the corpus, checked and with its key. */
export const checkYamlCorpus = (folder) =>
  Object.entries(JSON.parse(read('keys/manifests.json')))
    .filter(([file]) => file.startsWith(`${folder}/`))
    .map(([file, key]) => {
      const text = read(file);
      const checked = checkPlan(text, file, { trackedFiles: [] });
      const isCounted = checked.manifest.jobs.length === key.jobs;
      return { file, key, text, checked, isCounted, isValid: !checked.problems.some(isError) };
    });
