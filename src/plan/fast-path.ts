import { posix } from 'node:path';
import * as z from 'zod';
import { messageOf } from '../base/errors';
import { globMatcher } from '../base/glob';
import { isMap } from '../base/schemas';
import { parseYaml } from '../base/yaml-file';
import { checkReceipt, digestOf, sealOf, type ReceiptFacts } from './fast-path-receipt';
import { isLockfile, isPackageManifest } from './lockfiles';
import type { FastPath, Manifest } from './manifest';
import { faultOfPath } from './patterns';
import { block, listOrNone, text } from './readers/yaml-values';
import { quote, type Fault } from './validate';

type FastPathEvidence = {
  /** A regular file at the base commit. */
  readCommitted(path: string): Promise<Buffer | undefined>;
} & (
  | { mode: 'pre-dispatch'; receiptExists: boolean }
  | { mode: 'post-review'; receipt: unknown; expected: ReceiptFacts }
);

const REFS = ['pre_eval_ref', 'localization_ref', 'taxonomy_ref'] as const;
const WAY_OUT = 'Correct it, or remove fast_path to run this as an ordinary job.';

const isGeneratedOrConfig = globMatcher([
  '**/{migrations,migrate,generated,__generated__,node_modules,vendor}/',
  '**/*.{generated.*,gen.*,pb.go,min.js,min.css,config.*}',
  '**/{tsconfig*.json,.env,.env.*}',
  '.github/workflows/',
]);

const isNormal = (path: string) => !faultOfPath(path) && !path.includes('\\');

function faultOfTarget({ jobs }: Manifest): string | undefined {
  if (jobs.length !== 1) return `allows exactly one job, and there are ${jobs.length}`;
  const [path = '', ...others] = jobs[0]?.write_allowed ?? [];
  if (isPackageManifest(path) || isLockfile(path) || isGeneratedOrConfig(path)) {
    return `cannot change ${quote(path)}, which is shared, generated, configuration or a migration`;
  }
  const isOneFile = others.length === 0 && isNormal(path) && !/[*?[{]/.test(path);
  return isOneFile ? undefined : 'needs write_allowed to be one plain path, with no wildcard';
}

/** What can be checked without git. */
export function checkFastPathBlock(manifest: Manifest): Fault[] {
  const { fast_path: claim } = manifest;
  if (!claim) return [];
  const { backend, tier, model } = claim.review ?? {};
  const isReviewed = backend === 'claude' && (tier === 'deep' || model?.toLowerCase() === 'opus');
  const rules: [keyof FastPath, boolean, string][] = [
    ['eligible', claim.eligible === true, 'true'],
    ['pre_eval_id', !!claim.pre_eval_id, 'the id of the pre-evaluation'],
    ...REFS.map((key): (typeof rules)[number] => [
      key,
      isNormal(claim[key] ?? ''),
      'a path from the root of the repository, without "." or ".." parts',
    ]),
    [
      'taxonomy_digest',
      /^sha256:[\da-f]{64}$/i.test(claim.taxonomy_digest ?? ''),
      '"sha256:" and 64 hex digits',
    ],
    ['review', isReviewed, 'backend claude, with tier deep or model opus'],
  ];
  const target = faultOfTarget(manifest);
  return [
    ...rules
      .filter(([, holds]) => !holds)
      .map(([key, , form]) => ({
        at: ['fast_path', key],
        message: `fast_path.${key} must be ${form}. ${WAY_OUT}`,
      })),
    ...(target ? [{ at: ['fast_path'], message: `fast_path ${target}. ${WAY_OUT}` }] : []),
  ];
}

const jsonRecord = z.custom<Record<string, unknown>>(isMap, 'it is not a JSON object');
const taxonomySchema = block({
  sensitive_path_list: listOrNone(text),
  path_patterns: listOrNone(block({ glob: text.optional(), impact_band: text.optional() })),
  churn: block({ exclude_paths: listOrNone(text) }).optional(),
});

function checkPreEval(record: Record<string, unknown>, claim: FastPath, target: string): (string | false)[] {
  const isLow = (axis: unknown) => isMap(axis) && axis.band === 'low';
  const { localization } = record;
  return [
    record.decision !== 'FASTPATH_ELIGIBLE' && 'does not have the decision FASTPATH_ELIGIBLE',
    record.pre_eval_id !== claim.pre_eval_id && 'has another pre_eval_id',
    record.taxonomy_digest !== claim.taxonomy_digest && 'has another taxonomy_digest',
    'override_fired' in record &&
      record.override_fired !== null &&
      'has an override that rules out the fast path',
    ['difficulty', 'impact'].some((axis) => axis in record && !isLow(record[axis])) &&
      'rates difficulty or impact above low',
    isMap(localization) && faultOfLocation(localization, target),
  ];
}

function checkTaxonomy(content: Buffer, claim: FastPath, target: string): (string | false)[] {
  const taxonomy = taxonomySchema.parse(
    parseYaml(content.toString(), posix.basename(claim.taxonomy_ref ?? '')).value,
  );
  const barred = [
    ...taxonomy.sensitive_path_list,
    ...taxonomy.path_patterns.flatMap(({ glob, impact_band }) =>
      glob && impact_band === 'high' ? glob : [],
    ),
    ...(taxonomy.churn?.exclude_paths ?? []),
  ];
  return [
    digestOf(content) !== claim.taxonomy_digest?.toLowerCase() && 'does not match taxonomy_digest',
    globMatcher(barred)(target) && `marks ${quote(target)} as sensitive, generated or of high impact`,
  ];
}

const faultOfLocation = ({ resolved_paths: paths }: Record<string, unknown>, target: string) =>
  !(Array.isArray(paths) && paths[0] === target) && `does not have ${quote(target)} first in resolved_paths`;

function checkRecord(key: (typeof REFS)[number], content: Buffer, claim: FastPath, target: string): string[] {
  try {
    if (key === 'taxonomy_ref') return checkTaxonomy(content, claim, target).filter((it) => it !== false);
    const record = jsonRecord.parse(JSON.parse(content.toString()));
    const own =
      key === 'pre_eval_ref' ? checkPreEval(record, claim, target) : [faultOfLocation(record, target)];
    const isBroken = 'digest' in record && record.digest !== sealOf(record);
    return [...own, isBroken && 'does not match its own digest'].filter((it) => it !== false);
  } catch (error) {
    const cause = error instanceof z.ZodError ? error.issues[0]?.message : messageOf(error);
    return [`cannot be read: ${quote(cause ?? '')}`];
  }
}

/** Why the manifest's fast path does not hold. Empty when it does, or when it has none. */
export async function checkFastPath(manifest: Manifest, evidence: FastPathEvidence): Promise<string[]> {
  const { fast_path: claim } = manifest;
  const violations = checkFastPathBlock(manifest).map(({ message }) => message);
  if (!claim || violations.length > 0) return violations;

  const target = manifest.jobs[0]?.write_allowed[0] ?? '';
  const uncommitted = 'is not a committed regular file';
  if (!(await evidence.readCommitted(target))) {
    violations.push(`The fast path's file ${quote(target)} ${uncommitted}. ${WAY_OUT}`);
  }
  for (const key of REFS) {
    const path = claim[key] ?? '';
    const content = await evidence.readCommitted(path);
    const faults = content ? checkRecord(key, content, claim, target) : [uncommitted];
    violations.push(...faults.map((fault) => `fast_path.${key} ${quote(path)} ${fault}. ${WAY_OUT}`));
  }
  if (evidence.mode === 'post-review') {
    violations.push(...checkReceipt(manifest, evidence.receipt, evidence.expected));
  } else if (evidence.receiptExists) {
    violations.push('There is a review/receipt.json before any review. Remove it, or use another run_id.');
  }
  return violations;
}
