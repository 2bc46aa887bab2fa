import path from 'node:path';
import * as z from 'zod';
import { SetupError } from '../../base/errors';
import { toJson } from '../../base/files';
import type { VendorFinding } from '../../base/finding';
import { parseJson, unfenced } from '../../base/json';
import { unlessEmpty, withoutUndefined } from '../../base/values';
import type { VendorFindings } from '../consensus/consensus';
import { filesListed } from './coverage';
import { fieldsOf, reportedFailure, textOf } from './fields';
import { mentionsIn, tidyPath } from './locations';
import { findingEntries, readVendorFinding } from './vendor-finding';

const GENERATOR = 'shardyard';
const SCHEMA_VERSION = 1;
const COVERAGE_QUORUM = 0.8;

const MODEL_NAMES = [
  ['claude', /^(claude[-_ /](code|opus|sonnet|haiku|\d)|(opus|sonnet|haiku)\b)/],
  ['codex', /^(gpt[-_ ]?\d|codex[-_ /](cli|\d))/],
  ['gemini', /^gemini[-_ /](cli|pro|flash|\d)/],
  ['grok', /^grok[-_ /](code|\d)/],
] as const;

/** What Shardyard's own files add to the common form. */
const rulingsSchema = z.object({
  removed: z.array(z.int().nonnegative()).optional(),
  ineligible: z.array(z.string()).optional(),
});

export function formatFindingsFile(
  vendor: string,
  target: string,
  findings: readonly VendorFinding[],
  more: { error?: string; coverage?: unknown; removed?: number[]; ineligible?: string[] } = {},
): string {
  return toJson({
    schema_version: SCHEMA_VERSION,
    generator: GENERATOR,
    review_type: 'implementation',
    target,
    reviewer_vendor: vendor,
    error: more.error,
    findings: findings.map((finding, index) => ({ id: index + 1, ...finding })),
    coverage: more.coverage,
    removed: unlessEmpty(more.removed),
    ineligible: unlessEmpty(more.ineligible),
  });
}

/** Reads a file of Shardyard's or of another tool's. `file` is what members and errors call it. */
export function readFindingsFile(text: string, file: string): VendorFindings {
  const refuse = (message: string) => new SetupError([{ severity: 'error', file, message }]);
  const value = parseJson(unfenced(text), file, 'Correct it, or save the review again.');
  const fields = fieldsOf(value) ?? {};
  const entries = findingEntries(value);
  if (!entries) {
    const cause = fields.consensus_findings
      ? 'This is a consensus report'
      : 'There is no "findings" list here';
    throw refuse(`${cause}. Name a file with one reviewer's findings: {"findings": [...]}.`);
  }
  const ours = fields.generator === GENERATOR;
  if (ours && Number(fields.schema_version) > SCHEMA_VERSION) {
    throw refuse('A newer Shardyard wrote this file. Update Shardyard to read it.');
  }
  const findings = entries.map((entry, index) => {
    const finding = readVendorFinding(entry);
    if (!finding) throw refuse(`findings[${index}] has no description. Add one, or remove the entry.`);
    // Ours were placed against a commit, which has already ruled on the paths in their text.
    if (!ours) return withLocationFromText(finding);
    return withoutUndefined({ ...finding, criterion: textOf(fieldsOf(entry) ?? {}, 'criterion') });
  });
  const vendor = textOf(fields, 'reviewer_vendor', 'vendor', 'reviewer')?.trim() ?? vendorInName(file);
  const voter = ours ? undefined : voterOf(vendor);
  const rulings = ours ? rulingsSchema.safeParse(fields).data : { ineligible: skippedFiles(fields.coverage) };
  if (!rulings) throw refuse('"removed" must list indexes and "ineligible" paths. Save the review again.');
  const [target, error] = [textOf(fields, 'target'), reportedFailure(fields)];
  return withoutUndefined({ vendor, voter, file, target, findings, error, ...rulings });
}

/** What another tool's reviewer skipped, when it read too little of the change to have a vote there. */
function skippedFiles(coverage: unknown): string[] | undefined {
  const { reviewed, skipped, rate } = fieldsOf(coverage) ?? {};
  const paths = filesListed(skipped)?.map((it) => it.path) ?? [];
  const read = Array.isArray(reviewed) ? reviewed.length : 0;
  const share = typeof rate === 'number' ? rate : read / (read + paths.length);
  return share < COVERAGE_QUORUM ? unlessEmpty(paths) : undefined;
}

/** The whole path stands in when the name tells nothing, so that two such files are two votes. */
function vendorInName(file: string): string {
  const name = path.posix.basename(tidyPath(file));
  return /^findings-(.+?)(-(plan|impl|implementation))?\.json$/i.exec(name)?.[1] ?? file;
}

function voterOf(vendor: string): string | undefined {
  const name = vendor.toLowerCase();
  const voter = MODEL_NAMES.find(([, pattern]) => pattern.test(name))?.[0] ?? name;
  return voter === vendor ? undefined : voter;
}

function withLocationFromText(finding: VendorFinding): VendorFinding {
  if (finding.file_path !== undefined && finding.line_range) return finding;
  const name = (file: string) => path.posix.basename(tidyPath(file));
  const { file_path: own } = finding;
  const mentions = mentionsIn(finding.description).filter(
    (it) => own === undefined || name(it.path) === name(own),
  );
  const opens = (file: string) => file.includes('/') && finding.description.startsWith(file);
  const mention = mentions.find((it) => it.lines) ?? mentions.find((it) => opens(it.path));
  if (!mention) return finding;
  return withoutUndefined({
    ...finding,
    file_path: own ?? mention.path,
    line_range: mention.lines ?? finding.line_range,
  });
}
