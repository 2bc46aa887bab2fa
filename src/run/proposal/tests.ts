import type { Config } from '../../base/config';
import { listFiles } from '../../git/objects';
import type { Repository } from '../../git/repository';
import type { DispatchOptions, RunSpec } from '../model/spec';
import { detectTests } from './detect/tests';

/** What is to run on the merged result. Scripts are read at the run's base, so a resume proposes the same ones. */
export async function testsOf(
  repo: Repository,
  base: string,
  { gates }: Config,
  options: DispatchOptions,
): Promise<Pick<RunSpec, 'test' | 'detectedTests'>> {
  if (options.tests === false || gates.test === false) return {};
  if (gates.test) return { test: gates.test };
  const found = await detectTests(repo, base, await listFiles(repo, base));
  return found.length > 0 ? { detectedTests: found } : {};
}
