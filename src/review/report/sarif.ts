import { createHash } from 'node:crypto';
import { version } from '../../../package.json';
import { blocksApply } from '../../base/finding';
import { paragraphs, printable } from '../../base/text';
import { describeSupport, type ReportedFinding, type ReviewReport } from './report';

const MAX_RULE_CHARS = 60;
/** GitHub shows no result without a location, so one that has no file is put on the repository's root. */
const ROOT = '.';

/** A type is any word of a reviewer's, and GitHub puts a rule's id into addresses. */
function ruleIdOf({ type, criterion }: ReportedFinding): string {
  if (criterion !== undefined) return 'unmet-criterion';
  return (
    type
      .toLowerCase()
      .match(/[a-z\d]+/g)
      ?.join('-')
      .slice(0, MAX_RULE_CHARS) ?? 'other'
  );
}

function ruleOf(id: string) {
  const words = id.replaceAll('-', ' ');
  return {
    id,
    shortDescription: { text: `Review finding: ${words}` },
    fullDescription: { text: `A reviewing model reported a defect of the kind "${words}".` },
    help: {
      text: 'The message says which vendors reported it and what they propose. Check it, then fix or dismiss it.',
    },
    properties: { tags: [id] },
  };
}

/** In SARIF's plain text, "{0}" is a placeholder and "[words](target)" is a link. */
function messageOf(words: string) {
  const text = printable(words).replace(/[{}]/g, '$&$&');
  return { text: text.includes('](') ? text.replace(/[\\[\]]/g, '\\$&') : text };
}

function artifactAt(file: string) {
  // The trip through bytes replaces half a surrogate pair, which cannot be encoded.
  const uri = Buffer.from(file).toString().split('/').map(encodeURIComponent).join('/');
  return file.startsWith('/') ? { uri: `file://${uri}` } : { uri, uriBaseId: '%SRCROOT%' };
}

const locationOf = ({ file_path, line_range }: ReportedFinding) => ({
  physicalLocation: {
    artifactLocation: artifactAt(file_path ?? ROOT),
    region: { startLine: line_range?.start ?? 1, endLine: line_range?.end ?? 1 },
  },
});

function levelOf(finding: ReportedFinding) {
  if (blocksApply(finding)) return 'error';
  const notable = finding.status === 'confirmed' || ['high', 'critical'].includes(finding.criticality);
  return notable ? 'warning' : 'note';
}

/** Lines are no part of it, so an alert outlives edits above it. Repeats are numbered. */
function fingerprinter(): (finding: ReportedFinding) => string {
  const seen = new Map<string, number>();
  return ({ file_path, criterion, description }) => {
    const identity = JSON.stringify([file_path, criterion ?? description]);
    const occurrence = (seen.get(identity) ?? 0) + 1;
    seen.set(identity, occurrence);
    return `${createHash('sha256').update(identity).digest('hex').slice(0, 16)}:${occurrence}`;
  };
}

function resultOf(finding: ReportedFinding, ruleIds: readonly string[], fingerprint: string) {
  const { description, criterion, reported_path, resolution, dismissal } = finding;
  const { id, job, status, criticality, disposition, members, votes } = finding;
  const ruleId = ruleIdOf(finding);
  return {
    ruleId,
    ruleIndex: ruleIds.indexOf(ruleId),
    level: levelOf(finding),
    message: messageOf(
      paragraphs(
        description,
        criterion && `Criterion: ${criterion}`,
        reported_path && `It names ${reported_path}, which the reviewed commit lacks.`,
        resolution && `Proposed fix: ${resolution}`,
        `${describeSupport(finding)}.`,
      ),
    ),
    locations: [locationOf(finding)],
    partialFingerprints: { primaryLocationLineHash: fingerprint },
    suppressions: dismissal === undefined ? [] : [{ kind: 'external', justification: dismissal }],
    properties: { id, job, status, criticality, disposition, members, votes },
  };
}

/** SARIF 2.1.0. A dismissed finding is a suppressed result, and a fixed one is gone. */
export function toSarif(report: ReviewReport): object {
  const { target, verdict, passes, quorum, reviewers, closed = [] } = report;
  const findings = [...report.findings, ...closed.filter((it) => it.dismissal !== undefined)];
  const ruleIds = [...new Set(findings.map(ruleIdOf))].sort();
  const fingerprintOf = fingerprinter();
  const failures = reviewers
    .filter((it) => !it.success)
    .map(({ vendor, job, error }) => ({
      level: 'error',
      message: messageOf(`${vendor} failed${job ? ` on ${job}` : ''}: ${error ?? 'no reason was given'}`),
    }));
  const run = {
    tool: { driver: { name: 'Shardyard', semanticVersion: version, rules: ruleIds.map(ruleOf) } },
    // Without this, a review that nobody answered would read as a clean one.
    invocations: [{ executionSuccessful: quorum.met, toolExecutionNotifications: failures }],
    results: findings.map((finding) => resultOf(finding, ruleIds, fingerprintOf(finding))),
    properties: { target, verdict, passes, quorum },
  };
  return { $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] };
}
